#include "host/analysis/cache.h"
#include "host/analysis/reuse.h"
#include "tests/analysis/unit.h"

enum { ACCESSES = 20000, LINES = 600 };

/* Lines of the same set that were used since this one was; -1 for its first use. */
static int64_t naive_distance(const int *last_use, uint64_t line, uint64_t sets)
{
    int64_t distance = 0;
    for (uint64_t other = line % sets; other < LINES; other += sets)
        distance += last_use[other] > last_use[line];
    return last_use[line] ? distance : -1;
}

static uint64_t random_line(GRand *random)
{
    return (uint64_t)g_rand_int_range(random, 0, LINES >> g_rand_int_range(random, 0, 7));
}

TEST(a_line_hits_if_fewer_than_the_ways_of_its_set_came_between)
{
    static const struct cache_shape shapes[] = {
        {1024, 1, 32}, {4096, 4, 64}, {2048, 32, 64}, {3 * 5 * 16, 3, 16}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const struct cache_shape *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++) {
        int last_use[LINES] = {};
        struct cache cache;
        assert_null(cache_shape_fault(shape));
        cache_init(&cache, shape);
        for (int now = 1; now <= ACCESSES; now++) {
            uint64_t line = random_line(random);
            int64_t distance =
                naive_distance(last_use, line, shape->bytes / shape->ways / shape->line_bytes);
            assert_int_equal(
                cache_access(&cache, line * shape->line_bytes + now % shape->line_bytes),
                distance >= 0 && distance < shape->ways);
            last_use[line] = now;
        }
        cache_clear(&cache);
    }
}

static uint32_t reuse_distance(struct reuse *reuse, uint64_t line)
{
    uint32_t distance;
    reuse_distances(reuse, &line, 1, &distance);
    return distance;
}

TEST(reuse_distances_count_the_distinct_lines_between)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int last_use[LINES] = {};
    struct reuse *reuse = reuse_new();
    for (int now = 1; now <= ACCESSES; now++) {
        uint64_t line = random_line(random);
        assert_int_equal(reuse_distance(reuse, line), (uint32_t)naive_distance(last_use, line, 1));
        last_use[line] = now;
    }
    reuse_free(reuse);
}

TEST(lines_past_the_horizon_are_forgotten_and_nearer_ones_kept)
{
    const uint64_t lines = 4 * (uint64_t)REUSE_HORIZON;
    struct reuse *reuse = reuse_new();
    for (uint64_t line = 0; line < lines; line++)
        reuse_distance(reuse, line);
    assert_int_equal(reuse_distance(reuse, lines - REUSE_HORIZON), REUSE_HORIZON - 1);
    assert_int_equal(reuse_distance(reuse, 0), REUSE_NEVER);
    reuse_free(reuse);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_hits_if_fewer_than_the_ways_of_its_set_came_between),
        cmocka_unit_test(reuse_distances_count_the_distinct_lines_between),
        cmocka_unit_test(lines_past_the_horizon_are_forgotten_and_nearer_ones_kept),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
