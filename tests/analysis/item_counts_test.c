#include "host/analysis/item_counts.h"
#include "tests/analysis/unit.h"

enum { MOST_ITEMS = 3 * ROW_ITEMS };

/* Counts random masks both in `counts` and one by one, and returns the largest count. */
static uint64_t count_at_random(GRand *random, struct item_counts *counts, uint32_t items,
                                uint64_t *sums)
{
    uint64_t own[MOST_ITEMS] = {}, largest = 0;
    double share = g_rand_double(random);
    for (int batch = g_rand_int_range(random, 0, 70); batch > 0; batch--) {
        uint64_t mask[MOST_ITEMS / 64] = {};
        for (uint32_t item = 0; item < items; item++) {
            uint64_t is_active = g_rand_double(random) < share;
            mask[item / 64] |= is_active << item % 64;
            own[item] += is_active;
            sums[item] += is_active;
            largest = MAX(largest, own[item]);
        }
        item_counts_add_one(counts, (const mask_row *)mask);
    }
    return largest;
}

TEST(the_largest_count_and_sum_are_those_of_plain_counting)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 30; round++) {
        uint32_t items = (uint32_t)g_rand_int_range(random, 1, MOST_ITEMS + 1);
        g_autofree struct item_counts *counts = item_counts_new(items);
        g_autofree struct item_counts *totals = item_counts_new(items);
        for (int group = 0; group < 2; group++) {
            uint64_t sums[MOST_ITEMS] = {}, largest_sum = 0;
            for (int site = 0; site < 3; site++) {
                uint64_t largest = count_at_random(random, counts, items, sums);
                assert_int_equal(item_counts_take(counts, totals), largest);
            }
            for (uint32_t item = 0; item < items; item++)
                largest_sum = MAX(largest_sum, sums[item]);
            assert_int_equal(item_counts_take(totals, nullptr), largest_sum);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_count_and_sum_are_those_of_plain_counting),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
