#include "host/analysis/collector.h"
#include "tests/analysis/unit.h"

enum { ITEMS = 64 };
enum { LOAD, IF, LOOP, BARRIER, SITES };

static const struct cltrail_site sites[SITES] = {
    [LOAD] = {.kind = CLTRAIL_KIND_LOAD, .space = CLTRAIL_SPACE_GLOBAL, .size = 4},
    [IF] = {.kind = CLTRAIL_KIND_BRANCH, .form = CLTRAIL_FORM_IF},
    [LOOP] = {.kind = CLTRAIL_KIND_BRANCH, .form = CLTRAIL_FORM_LOOP},
    [BARRIER] = {.kind = CLTRAIL_KIND_BARRIER},
};
static const struct cltrail_object table = {"table", CLTRAIL_SPACE_GLOBAL, -1, 1 << 20};
static const struct cltrail_kernel kernel = {
    .site_count = SITES, .sites = sites, .object_count = 1, .objects = &table};
static const struct cltrail_launch launch = {.kernel = &kernel, .groups = 1, .group_items = ITEMS};
static const struct cltrail_group group = {.size = {ITEMS, 1, 1}, .items = ITEMS};

static atomic_llong allowance = 1 << 20;
static struct collector *collector;

static void begin(void)
{
    collector = collector_new(model_named("nvidia"), &allowance);
    collector_begin_launch(collector, &launch);
    collector_begin_group(collector, 0, &group);
}

static struct tallies *end(void)
{
    collector_end_group(collector);
    struct tallies *tallies = collector_end_launch(collector);
    collector_free(collector);
    return tallies;
}

/* The lanes in `active` execute the site: a load 8 bytes from its neighbour's, or a branch that
 * those in `taken` take. */
static void execute(void (*visit)(struct collector *, const struct cltrail_batch *), uint32_t site,
                    uint64_t active, uint64_t taken)
{
    uint16_t lanes[ITEMS];
    int64_t values[ITEMS];
    struct cltrail_batch batch = {.site = site,
                                  .lanes = lanes,
                                  .values = values,
                                  .mask = &active,
                                  .taken = &(uint64_t){taken & active}};
    for (int lane = 0; lane < ITEMS; lane++)
        if (active >> lane & 1) {
            lanes[batch.count] = (uint16_t)lane;
            values[batch.count++] = site == LOAD ? 8 * lane : (int64_t)(taken >> lane & 1);
        }
    visit(collector, &batch);
}

TEST(a_loop_is_blamed_for_the_lanes_that_wait_in_it)
{
    /* Lanes 0 and 32 make 9 trips, and the others 1. */
    const uint64_t long_rows = 1 | UINT64_C(1) << 32;
    begin();
    execute(collector_loop, LOOP, UINT64_MAX, 0);
    execute(collector_batch, LOOP, UINT64_MAX, UINT64_MAX);
    execute(collector_batch, LOAD, UINT64_MAX, 0);
    execute(collector_batch, LOOP, UINT64_MAX, long_rows);
    for (int trip = 2; trip <= 9; trip++) {
        execute(collector_batch, LOAD, long_rows, 0);
        execute(collector_batch, LOOP, long_rows, trip < 9 ? long_rows : 0);
    }
    struct tallies *tallies = end();
    const struct tally *loop = tallies->by_site[LOOP], *load = tallies->by_site[LOAD];
    assert_close(loop->trips->loops, 64);
    assert_close(loop->trips->sum, 62 + 2 * 9);
    assert_int_equal(loop->trips->least, 1);
    assert_int_equal(loop->trips->most, 9);
    assert_close(loop->divergent_requests, 2);
    assert_close(loop->idle_requests, 16 * 2 * 31.0 / 32);
    assert_close(load->count, 64 + 16);
    assert_close(load->requests, 2 + 16);
    assert_close(load->sectors, 16 + 16);
    assert_close(load->item_peak, 9 * 64);
    assert_true(stride_known(&load->lane_stride));
    assert_int_equal(load->lane_stride.bytes, 8);
    tallies_free(tallies);
}

TEST(lanes_that_break_out_end_their_loop)
{
    begin();
    execute(collector_loop, LOOP, UINT64_MAX, 0);
    execute(collector_batch, LOOP, UINT64_MAX, UINT64_MAX);
    execute(collector_batch, LOOP, 0xff, 0xff);
    struct tallies *tallies = end();
    assert_close(tallies->by_site[LOOP]->trips->sum, 56 * 1 + 8 * 2);
    tallies_free(tallies);
}

TEST(a_branch_between_warps_makes_one_wait_but_does_not_diverge)
{
    begin();
    execute(collector_batch, IF, UINT64_MAX, UINT32_MAX);
    for (int i = 0; i < 3; i++)
        execute(collector_batch, LOAD, UINT32_MAX, 0);
    execute(collector_batch, BARRIER, UINT64_MAX, 0);
    struct tallies *tallies = end();
    assert_close(tallies->by_site[IF]->divergent_requests, 0);
    assert_close(tallies->by_site[IF]->idle_requests, 0);
    assert_close(tally_entropy(tallies->by_site[IF]), 1);
    assert_close(tallies->by_site[BARRIER]->phase_steps, 2 * 4);
    assert_close(tallies->by_site[BARRIER]->waiting_steps, 3);
    tallies_free(tallies);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_is_blamed_for_the_lanes_that_wait_in_it),
        cmocka_unit_test(lanes_that_break_out_end_their_loop),
        cmocka_unit_test(a_branch_between_warps_makes_one_wait_but_does_not_diverge),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
