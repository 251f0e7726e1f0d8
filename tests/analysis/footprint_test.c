#include "host/analysis/footprint.h"
#include "tests/analysis/unit.h"

TEST(entropy_is_that_of_the_lines_shares)
{
    atomic_llong allowance = 1 << 20;
    struct footprint footprint = {.allowance = &allowance};
    footprint_add(&footprint, 0, 64, 2);
    footprint_add(&footprint, 64, 64, 1);
    footprint_add(&footprint, UINT64_C(1) << 40, 32, 2);
    struct footprint_summary summary = footprint_summary(&footprint);
    assert_close(summary.unique_bytes, 160);
    assert_close(summary.requested_bytes, 256);
    assert_close(summary.entropy, 1.5); /* shares of a half and two quarters */
    footprint_clear(&footprint);
}

TEST(merged_footprints_hold_the_bytes_of_a_plain_array)
{
    enum { BYTES = 1 << 20, ACCESSES = 20000 };
    g_autofree bool *touched = g_new0(bool, BYTES + 256);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    atomic_llong allowance = 1 << 24;
    struct footprint parts[2] = {{.allowance = &allowance}, {.allowance = &allowance}};
    uint64_t unique = 0;
    for (int i = 0; i < ACCESSES; i++) {
        int64_t offset = g_rand_int_range(random, 0, BYTES >> i % 2);
        uint32_t bytes = 1u << g_rand_int_range(random, 0, 8);
        footprint_add_each(&parts[i % 2], 5, 0, &offset, 1, bytes);
        for (uint32_t byte = 0; byte < bytes; byte++) {
            unique += !touched[offset + byte];
            touched[offset + byte] = true;
        }
    }
    footprint_move(&parts[1], &parts[0]);
    assert_int_equal(footprint_summary(&parts[1]).unique_bytes, unique);
    assert_int_equal(footprint_summary(&parts[0]).unique_bytes, 0);
    footprint_clear(&parts[1]);
    assert_int_equal(allowance, 1 << 24);
}

TEST(counting_by_element_changes_no_figure)
{
    enum { SIZE = 20000, START = 128 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    atomic_llong allowance = 1 << 20;
    for (uint32_t bytes = 1; bytes <= 128; bytes *= 2) {
        struct footprint counted = {.allowance = &allowance}, plain = counted;
        for (int i = 0; i < 3000; i++) {
            /* One element overflows its count; some accesses are misaligned or outside. */
            int64_t offsets[] = {0, g_rand_int_range(random, -4, 20200 / bytes) * (int64_t)bytes +
                                        (i % 100 == 0)};
            footprint_add_each(&counted, START, SIZE, offsets, 2, bytes);
            footprint_add(&plain, START, bytes, 1);
            footprint_add(&plain, START + (uint64_t)offsets[1], bytes, 1);
        }
        assert_int_equal(counted.counters != nullptr, bytes <= FOOTPRINT_LINE_BYTES);
        struct footprint_summary seen = footprint_summary(&counted);
        assert_close(seen.unique_bytes, footprint_summary(&plain).unique_bytes);
        assert_close(seen.requested_bytes, 6000 * bytes);
        assert_close(seen.entropy, footprint_summary(&plain).entropy);
        footprint_clear(&counted);
        footprint_clear(&plain);
    }
    assert_int_equal(allowance, 1 << 20);
}

TEST(a_spent_allowance_shows_as_missing_bytes)
{
    atomic_llong allowance = 1 << 16;
    struct footprint footprint = {.allowance = &allowance};
    footprint_add(&footprint, 0, 1 << 24, 1);
    assert_in_range(footprint_summary(&footprint).requested_bytes, 1, 1 << 18);
    assert_true(allowance >= 0);
    footprint_clear(&footprint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entropy_is_that_of_the_lines_shares),
        cmocka_unit_test(merged_footprints_hold_the_bytes_of_a_plain_array),
        cmocka_unit_test(counting_by_element_changes_no_figure),
        cmocka_unit_test(a_spent_allowance_shows_as_missing_bytes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
