/* --sample auto's schedule, on invented launches whose work and duration are known. */
#include "layer/launch/sample_schedule.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { LAUNCHES = 1000, SEEDS = 40 };

typedef double course(unsigned launch, unsigned seed);

static unsigned short random_state[3];
static double work[LAUNCHES], predicted;
static unsigned counted[LAUNCHES];
static double unrest,
    slowness; /* a busy machine changes its speed now and then, by up to `unrest` */

static void stand_in(uint64_t launch, uint64_t representative)
{
    predicted += work[representative];
    counted[launch]++;
}

static void end_launch(struct schedule *schedule, unsigned launch, bool is_traced)
{
    if (!is_traced) {
        double noise = 0.9 + 0.2 * erand48(random_state), delay = erand48(random_state) < 0.02;
        if (erand48(random_state) < 0.03)
            slowness = unrest * erand48(random_state);
        schedule_end_untraced(
            schedule, launch,
            (uint64_t)(work[launch] * 1e5 * (1 + slowness) * (noise + 5 * delay)));
        return;
    }
    struct vector *vector = malloc(sizeof *vector + sizeof(float));
    *vector = (struct vector){1, 1};
    vector->values[0] = (float)work[launch];
    stand_in(launch, launch);
    schedule_end_traced(schedule, launch, vector, launch + 1);
}

/* The app runs up to 15 launches ahead. The bounds are on the mean of launches that get a vector,
 * and on the error of 19 runs in 20. */
static void check(course *work_of, unsigned most_gauged, double most_error)
{
    unsigned gauged = 0, misses = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct schedule schedule = {.write = stand_in};
        bool chosen[LAUNCHES], futile[LAUNCHES];
        double total = predicted = 0;
        random_state[2] = seed;
        slowness = 0;
        for (unsigned i = 0, lead = seed % 16; i < LAUNCHES + lead; i++) {
            if (i < LAUNCHES) {
                total += work[i] = work_of(i, seed);
                futile[i] = schedule_is_futile(&schedule, i + 1);
                gauged += chosen[i] = !futile[i] && schedule_next(&schedule, i + 1);
                counted[i] = 0;
            }
            if (i >= lead && futile[i - lead])
                stand_in(i - lead, i - lead);
            else if (i >= lead)
                end_launch(&schedule, i - lead, chosen[i - lead]);
        }
        schedule_settle(&schedule);
        schedule_clear(&schedule);
        for (unsigned i = 0; i < LAUNCHES; i++)
            assert_int_equal(counted[i], 1);
        misses += fabs(predicted / total - 1) > most_error;
    }
    assert_in_range(gauged / SEEDS, 1, most_gauged);
    assert_in_range(misses, 0, SEEDS / 20);
}

#define COURSE(name, most_gauged, most_error, expression)                                          \
    static double name##_work(unsigned i, unsigned seed)                                           \
    {                                                                                              \
        (void)i, (void)seed;                                                                       \
        return expression;                                                                         \
    }                                                                                              \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        check(name##_work, most_gauged, most_error);                                               \
    }

COURSE(steady_work_is_seldom_traced, 20, 1e-9, 1)
COURSE(a_drift_is_followed, 25, 0.01, 1 + i * (seed + 1) / 1e4)
COURSE(a_decay_is_followed, 40, 0.02, 0.2 + exp(-(i / (50.0 + 10 * seed))))
COURSE(a_step_is_placed_by_durations, 25, 0.005, i < 50 + 22 * seed ? 1 : 3)
COURSE(a_burst_between_two_looks_is_noticed, 35, 0.02, i - (100 + 20 * seed) < 40 ? 4 : 1)
COURSE(a_short_period_is_not_aliased, 100, 0.02, i % (2 + seed % 7) ? 1 : 3)
COURSE(slight_noise_needs_few_more, 40, 0.02, 1 + 0.06 * erand48(random_state))
COURSE(chaos_is_traced_whole, 100, 0.02, 0.1 + erand48(random_state))

static void a_busy_machine_hides_no_step_and_no_burst(void **)
{
    unrest = 2;
    check(a_step_is_placed_by_durations_work, 30, 0.02);
    check(a_burst_between_two_looks_is_noticed_work, 35, 0.02);
    unrest = 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_work_is_seldom_traced),
        cmocka_unit_test(a_drift_is_followed),
        cmocka_unit_test(a_decay_is_followed),
        cmocka_unit_test(a_step_is_placed_by_durations),
        cmocka_unit_test(a_burst_between_two_looks_is_noticed),
        cmocka_unit_test(a_busy_machine_hides_no_step_and_no_burst),
        cmocka_unit_test(a_short_period_is_not_aliased),
        cmocka_unit_test(slight_noise_needs_few_more),
        cmocka_unit_test(chaos_is_traced_whole),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
