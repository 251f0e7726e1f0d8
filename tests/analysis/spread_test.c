#include "host/analysis/spread.h"
#include "tests/analysis/unit.h"

#include <math.h>

enum { LAUNCHES = 600, EVERY = 20, RUNS = 400 };

struct outcome {
    double covered;    /* the share of runs whose true total lay within the error */
    double mean_error; /* as stated */
};

/* Samples runs whose launches have the figure `trend` plus uniform noise. */
static struct outcome sample_runs(double (*trend)(int run, int launch), double noise)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct outcome outcome = {};
    for (int run = 0; run < RUNS; run++) {
        struct draws draws = {};
        struct spread spread = {};
        double truth = 0, estimate = 0;
        for (int launch = 0; launch < LAUNCHES; launch++) {
            double figure = trend(run, launch) + g_rand_double_range(random, -noise, noise);
            truth += figure;
            if (launch % EVERY != EVERY / 2)
                continue;
            struct draw draw = {(uint64_t)launch, EVERY, EVERY * (EVERY - 1), 1, 1, 1, 1};
            struct spread part = {};
            spread_close(&part, &draw, figure);
            spread_add(&spread, &part);
            draws_add(&draws, &draw, figure);
            estimate += EVERY * figure;
        }
        draws_finish(&draws);
        double error = spread_error(&spread, &draws, estimate, LAUNCHES);
        outcome.covered += (fabs(estimate - truth) <= error * estimate) / (double)RUNS;
        outcome.mean_error += error / RUNS;
    }
    return outcome;
}

static double steady(int, int)
{
    return 100;
}

static double jumping(int run, int launch)
{
    return launch < LAUNCHES / 2 + run % EVERY ? 50 : 150;
}

TEST(the_interval_holds_the_truth_nineteen_times_in_twenty)
{
    struct outcome outcome = sample_runs(steady, 50);
    assert_in_range(outcome.covered * 100, 91, 98);
    /* t = 2.05, times a deviation of 50 / sqrt(3), times sqrt(0.95 / 30), is 10.5. */
    assert_in_range(outcome.mean_error * 1000, 95, 110);
}

TEST(a_jump_between_phases_widens_it_only_by_the_doubt_of_its_place)
{
    struct outcome outcome = sample_runs(jumping, 5);
    assert_true(outcome.covered > 0.91);
    /* The place alone can be 1.7% off; a simple random sample would state 19%. */
    assert_true(outcome.mean_error < 0.035);
}

TEST(groups_have_the_error_of_a_simple_random_sample)
{
    /* 4 of 20 groups, with figures 1, 3, 1 and 3: a variance of 4/3, and t = 3.18. */
    struct draw draw = {.weight = 1, .copies = 1, .groups = 20, .groups_taken = 4, .items = 20};
    struct draws draws = {};
    struct spread spread = {.within = 20};
    spread_close(&spread, &draw, 8);
    draws_add(&draws, &draw, 40);
    draws_finish(&draws);
    double expected = 3.18 * sqrt(20 * 16 * (4.0 / 3) / 4) / 40;
    assert_in_range(spread_error(&spread, &draws, 40, 20) / expected * 100, 100, 107);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_holds_the_truth_nineteen_times_in_twenty),
        cmocka_unit_test(a_jump_between_phases_widens_it_only_by_the_doubt_of_its_place),
        cmocka_unit_test(groups_have_the_error_of_a_simple_random_sample),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
