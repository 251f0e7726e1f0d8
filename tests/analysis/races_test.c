#include "host/analysis/races.h"
#include "tests/analysis/unit.h"

enum { LOAD, STORE, ATOMIC, LOAD_BYTE, STORE_WIDE, ACCESS_SITES };
enum { LOCAL_BARRIER = ACCESS_SITES, GLOBAL_BARRIER, COPY_OUT, SITES };

static const struct cltrail_site sites[SITES] = {
    [LOAD] = {.kind = CLTRAIL_KIND_LOAD, .size = 4},
    [STORE] = {.kind = CLTRAIL_KIND_STORE, .size = 4},
    [ATOMIC] = {.kind = CLTRAIL_KIND_ATOMIC, .size = 4},
    [LOAD_BYTE] = {.kind = CLTRAIL_KIND_LOAD, .size = 1},
    [STORE_WIDE] = {.kind = CLTRAIL_KIND_STORE, .size = 16},
    [LOCAL_BARRIER] = {.kind = CLTRAIL_KIND_BARRIER, .size = CLTRAIL_FENCE_LOCAL},
    [GLOBAL_BARRIER] = {.kind = CLTRAIL_KIND_BARRIER, .size = CLTRAIL_FENCE_GLOBAL},
    [COPY_OUT] = {.kind = CLTRAIL_KIND_LOAD, .form = CLTRAIL_FORM_ASYNC_COPY, .size = 4},
};
static const struct cltrail_kernel kernel = {.site_count = SITES, .sites = sites};
static const struct cltrail_launch launch = {.kernel = &kernel};

struct event {
    uint32_t group, site;
    uint16_t lane;
    int64_t offset;
};

static void note_race(void *racing, const struct cltrail_batch *batch, uint32_t index,
                      struct witness)
{
    g_hash_table_add(racing, GSIZE_TO_POINTER(batch->values[index]));
}

/* The number of offsets at which a race is reported. */
static guint racing_offsets(const struct event *events, size_t count, enum cltrail_space space,
                            uint64_t limit, uint32_t *passes)
{
    g_autoptr(GHashTable) racing = g_hash_table_new(nullptr, nullptr);
    struct races *races = races_new(&launch, limit, note_race, racing);
    struct memory memory = {.space = space};
    bool whole;
    do {
        whole = true;
        ++*passes;
        for (const struct event *event = events; whole && event < events + count; event++) {
            struct cltrail_batch batch = {
                .site = event->site, .count = 1, .lanes = &event->lane, .values = &event->offset};
            if (event == events || event->group != event[-1].group)
                races_begin_group(races, event->group);
            if (sites[event->site].kind == CLTRAIL_KIND_BARRIER)
                races_barrier(races, &sites[event->site]);
            else
                whole = races_access(races, &batch, &memory);
        }
    } while (!whole || races_next_pass(races));
    races_free(races);
    return g_hash_table_size(racing);
}

static bool naive_race(const struct event *events, size_t count, enum cltrail_space space)
{
    bool local = space == CLTRAIL_SPACE_LOCAL;
    for (const struct event *a = events; a < events + count; a++) {
        bool fenced = false;
        for (const struct event *b = a + 1; a->site < ACCESS_SITES && b < events + count; b++) {
            fenced |= b->site == (local ? LOCAL_BARRIER : GLOBAL_BARRIER);
            const struct cltrail_site *first = &sites[a->site], *second = &sites[b->site];
            if (b->site < ACCESS_SITES && a->offset < b->offset + second->size &&
                b->offset < a->offset + first->size &&
                (first->kind != second->kind || first->kind == CLTRAIL_KIND_STORE) &&
                (a->group != b->group ? !local : !fenced && a->lane != b->lane))
                return true;
        }
    }
    return false;
}

TEST(a_race_is_found_exactly_when_some_pair_of_accesses_has_one)
{
    enum { EVENTS = 9, ROUNDS = 20000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint32_t racy = 0, passes = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct event events[EVENTS];
        for (uint32_t i = 0, group = 0; i < EVENTS; i++) {
            group += g_rand_int_range(random, 0, 8) == 0;
            uint32_t site = (uint32_t)g_rand_int_range(random, -4, COPY_OUT);
            site = site < COPY_OUT ? site : LOAD;
            /* Around the end of a page. */
            events[i] =
                (struct event){group, site, (uint16_t)g_rand_int_range(random, 0, 3),
                               4084 + g_rand_int_range(random, 0, 5) * 4 + (site == LOAD_BYTE)};
        }
        enum cltrail_space space = round % 2 ? CLTRAIL_SPACE_LOCAL : CLTRAIL_SPACE_GLOBAL;
        bool expected = naive_race(events, EVENTS, space);
        assert_int_equal(racing_offsets(events, EVENTS, space, 1 << 20, &passes) > 0, expected);
        racy += expected;
    }
    assert_in_range(racy, ROUNDS / 10, ROUNDS * 9 / 10);
}

TEST(a_copy_out_of_local_memory_hides_no_earlier_load)
{
    const struct event events[] = {{0, LOAD, 0, 0}, {0, COPY_OUT, 0, 64}, {0, STORE, 1, 0}};
    uint32_t passes = 0;
    assert_int_equal(racing_offsets(events, 3, CLTRAIL_SPACE_LOCAL, 1 << 20, &passes), 1);
}

/* A store to each of that many pages, dealt out to groups; `shared` gives them the same ones. */
static struct event *stores_to_pages(uint32_t pages, uint32_t groups, bool shared)
{
    struct event *events = g_new(struct event, pages);
    for (uint32_t i = 0; i < pages; i++)
        events[i] = (struct event){i / (pages / groups), STORE, 0,
                                   (int64_t)(shared ? i % (pages / groups) : i) * 4096};
    return events;
}

TEST(a_memory_limit_costs_passes_and_no_race)
{
    enum { PAGES = 200 };
    g_autofree struct event *events = stores_to_pages(2 * PAGES, 2, true);
    uint32_t passes = 0;
    assert_int_equal(racing_offsets(events, 2 * PAGES, CLTRAIL_SPACE_GLOBAL, 50000, &passes),
                     PAGES);
    assert_in_range(passes, 5, 40);
}

TEST(earlier_groups_take_a_bit_for_each_byte)
{
    enum { PAGES = 10000 };
    g_autofree struct event *events = stores_to_pages(PAGES, PAGES, false);
    uint32_t passes = 0;
    assert_int_equal(racing_offsets(events, PAGES, CLTRAIL_SPACE_GLOBAL, PAGES * 700, &passes), 0);
    assert_int_equal(passes, 1);
}

TEST(a_flood_of_races_hides_no_other_site)
{
    enum { PAGES = 40000, LAST = 2 * PAGES - 1 };
    g_autofree struct event *events = stores_to_pages(2 * PAGES, 2, true);
    uint32_t passes = 0;
    guint flood = racing_offsets(events, 2 * PAGES, CLTRAIL_SPACE_GLOBAL, 1 << 28, &passes);
    assert_in_range(flood, PAGES / 2, PAGES - 1);
    events[LAST].site = ATOMIC;
    assert_int_equal(racing_offsets(events, 2 * PAGES, CLTRAIL_SPACE_GLOBAL, 1 << 28, &passes),
                     flood + 1);
    assert_int_equal(passes, 2 * 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_is_found_exactly_when_some_pair_of_accesses_has_one),
        cmocka_unit_test(a_copy_out_of_local_memory_hides_no_earlier_load),
        cmocka_unit_test(a_memory_limit_costs_passes_and_no_race),
        cmocka_unit_test(earlier_groups_take_a_bit_for_each_byte),
        cmocka_unit_test(a_flood_of_races_hides_no_other_site),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
