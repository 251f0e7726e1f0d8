#include "host/analysis/pattern.h"
#include "tests/analysis/unit.h"

enum { LANES = 256 };

static struct warps warps;
static struct patterns patterns;
static uint16_t lanes[LANES];
static int64_t offsets[LANES];

static void set_warps(const struct model *model, uint32_t count)
{
    uint64_t mask[LANES / 64] = {};
    for (uint32_t i = 0; i < count; i++)
        mask[lanes[i] / 64] |= UINT64_C(1) << lanes[i] % 64;
    warps_begin(&warps, LANES);
    warps_set(&warps, model, &(struct cltrail_batch){.count = count, .lanes = lanes, .mask = mask});
}

static struct access_cost strided(const char *model, uint32_t count, int64_t first, int64_t stride,
                                  struct access access)
{
    for (uint32_t i = 0; i < count; i++) {
        lanes[i] = (uint16_t)i;
        offsets[i] = first + stride * i;
    }
    access.offsets = offsets;
    set_warps(model_named(model), count);
    return access_cost(model_named(model), &warps, &access);
}

TEST(sectors_match_figures_worked_out_on_paper)
{
    static const struct {
        const char *model;
        int64_t first, stride;
        uint32_t bytes, moved, ideal;
    } cases[] = {
        {"nvidia", 0, 4, 4, 4, 4},     {"nvidia", 4, 4, 4, 5, 4},     {"nvidia", 0, 8, 4, 8, 4},
        {"nvidia", 0, 8192, 4, 32, 4}, {"nvidia", 0, 0, 4, 1, 1},     {"nvidia", 124, -4, 4, 4, 4},
        {"nvidia", 0, 16, 16, 16, 16}, {"nvidia", 0, 12, 12, 12, 12}, {"nvidia", 30, 64, 4, 64, 4},
        {"nvidia", 0, 4, 16, 5, 5},    {"amd", 0, 4, 4, 2, 2},        {"intel", 0, 64, 4, 32, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct access_cost cost = strided(cases[i].model, 32, cases[i].first, cases[i].stride,
                                          (struct access){.bytes = cases[i].bytes});
        assert_int_equal(cost.moved, cases[i].moved);
        assert_int_equal(cost.ideal, cases[i].ideal);
    }
}

TEST(bank_passes_match_figures_worked_out_on_paper)
{
    static const struct {
        int64_t stride;
        uint32_t bytes, passes, ideal;
    } cases[] = {
        {4, 4, 1, 1},   {0, 4, 1, 1}, {8, 4, 2, 1}, {128, 4, 32, 1}, {132, 4, 1, 1},
        {64, 4, 16, 1}, {1, 1, 1, 1}, {8, 8, 2, 2}, {16, 16, 4, 4},  {12, 12, 3, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct access access = {.bytes = cases[i].bytes, .banked = true};
        struct access_cost cost = strided("nvidia", 32, 0, cases[i].stride, access);
        assert_int_equal(cost.moved, cases[i].passes);
        assert_int_equal(cost.ideal, cases[i].ideal);
    }
}

TEST(atomics_on_one_address_take_a_pass_for_each_lane)
{
    struct access access = {.bytes = 4, .atomic = true};
    assert_int_equal(strided("nvidia", 40, 0, 0, access).atomic_passes, 32 + 8);
    assert_int_equal(strided("nvidia", 40, 0, 4, access).atomic_passes, 2);
}

/* Byte by byte, with sets. */
static void add_naive_request(const struct model *model, const struct access *access,
                              uint32_t first, uint32_t end, struct access_cost *cost)
{
    g_autoptr(GHashTable) bytes = g_hash_table_new(nullptr, nullptr),
                          units = g_hash_table_new(nullptr, nullptr);
    uint32_t unit_bytes = access->banked ? 4 : model_sector_bytes(model);
    uint32_t in_bank[MODEL_MAX_BANKS] = {}, most_in_bank = 0, most_equal = 0;
    for (uint32_t i = first; i < end; i++) {
        for (uint32_t byte = 0; byte < access->bytes; byte++) {
            uint64_t address = access->start + (uint64_t)offsets[i] + byte;
            g_hash_table_add(bytes, GSIZE_TO_POINTER(address));
            if (g_hash_table_add(units, GSIZE_TO_POINTER(address / unit_bytes)) && access->banked) {
                uint32_t words = ++in_bank[address / unit_bytes % model->banks];
                most_in_bank = MAX(most_in_bank, words);
            }
        }
        uint32_t equal = 0;
        for (uint32_t j = first; j < end; j++)
            equal += offsets[j] == offsets[i];
        most_equal = MAX(most_equal, equal);
    }
    cost->atomic_passes += most_equal;
    cost->moved += access->banked ? most_in_bank : g_hash_table_size(units);
    cost->ideal += access->banked ? (g_hash_table_size(units) + model->banks - 1) / model->banks
                                  : (g_hash_table_size(bytes) + unit_bytes - 1) / unit_bytes;
}

static struct access_cost naive_cost(const struct model *model, const struct access *access,
                                     uint32_t count)
{
    struct access_cost cost = {};
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && lanes[end] / model_lanes(model) == lanes[first] / model_lanes(model))
            end++;
        add_naive_request(model, access, first, end, &cost);
    }
    return cost;
}

static uint32_t random_lanes(GRand *random, const struct model *model)
{
    double share = g_rand_boolean(random) ? 1 : g_rand_double(random);
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < LANES; lane++)
        if (g_rand_double(random) < share || (lane == LANES - 1 && !count))
            lanes[count++] = (uint16_t)lane;
    set_warps(model, count);
    return count;
}

static struct access random_access(GRand *random)
{
    static const uint32_t sizes[] = {1, 2, 4, 4, 4, 8, 12, 16, 32, 64, 200};
    return (struct access){offsets, g_rand_int_range(random, 0, 4) ? 0 : 4 * 129,
                           sizes[g_rand_int_range(random, 0, G_N_ELEMENTS(sizes))],
                           g_rand_boolean(random), true};
}

TEST(random_batches_cost_what_a_naive_count_says)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1500; round++) {
        const struct model *model =
            model_named((const char *[]){"nvidia", "amd", "intel"}[round % 3]);
        uint32_t count = random_lanes(random, model);
        struct access access = random_access(random);
        int32_t range = 1 << g_rand_int_range(random, 1, 24);
        int64_t unit = g_rand_int_range(random, 0, 4) ? access.bytes : 1;
        for (uint32_t i = 0; i < count; i++)
            offsets[i] = g_rand_int_range(random, 0, range) * unit;
        for (uint32_t i = 1; round % 4 == 0 && i < count; i++) /* ascending ones take a short cut */
            offsets[i] = offsets[i - 1] + offsets[i] % (3 * unit);
        struct access_cost cost = access_cost(model, &warps, &access);
        struct access_cost expected = naive_cost(model, &access, count);
        assert_memory_equal(&cost, &expected, sizeof cost);
    }
}

TEST(remembered_patterns_cost_and_cover_what_their_lanes_do)
{
    const struct model *model = model_named("nvidia");
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 1500; round++) {
        uint32_t width = 4u << g_rand_int_range(random, 0, 3) * 2,
                 count = random_lanes(random, model);
        struct cltrail_group group = {.size = {width, LANES / width, 1}, .items = LANES};
        struct access access = random_access(random);
        int64_t step[3] = {g_rand_int_range(random, -1, 3) * (int64_t)access.bytes,
                           g_rand_int_range(random, 0, 2) * 4096};
        int64_t base = (1 << 20) + g_rand_int_range(random, 0, 4) * 20;
        uint64_t sum = 0, run_sum = 0, run_bytes = 0;
        for (uint32_t i = 0; i < count; i++) {
            offsets[i] = base + lanes[i] % width * step[0] + lanes[i] / width * step[1];
            sum += (2 * (uint64_t)offsets[i] + access.bytes) * access.bytes;
        }
        const struct pattern *pattern =
            pattern_find(&patterns, model, &group, &warps, step, &access);
        struct access_cost expected = naive_cost(model, &access, count);
        assert_memory_equal(&pattern->cost, &expected, sizeof expected);
        for (const struct run *run = pattern->runs; run < pattern->runs + pattern->run_count;
             run++) {
            run_bytes += run->bytes * run->times;
            run_sum +=
                (2 * ((uint64_t)offsets[0] + run->offset) + run->bytes) * run->bytes * run->times;
        }
        assert_true(!pattern->run_count || (run_bytes == count * access.bytes && run_sum == sum));
    }
}

TEST(power_of_two_strides_reach_few_cache_sets)
{
    const struct model *cpu = model_named("cpu");
    assert_int_equal(model_sets_reached(cpu, 4096), 1);
    assert_int_equal(model_sets_reached(cpu, -3 * 1024), 4);
    assert_int_equal(model_sets_reached(cpu, 4096 + 64), 64);
    assert_int_equal(model_sets_reached(cpu, 4), 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sectors_match_figures_worked_out_on_paper),
        cmocka_unit_test(bank_passes_match_figures_worked_out_on_paper),
        cmocka_unit_test(atomics_on_one_address_take_a_pass_for_each_lane),
        cmocka_unit_test(random_batches_cost_what_a_naive_count_says),
        cmocka_unit_test(remembered_patterns_cost_and_cover_what_their_lanes_do),
        cmocka_unit_test(power_of_two_strides_reach_few_cache_sets),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
