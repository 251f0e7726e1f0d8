/* The options of a recording, and the printing of text from a trace. */
#include "tests/format/fixture.h"

#include "host/text/text.h"

static struct options options;
static char error[256];

static bool read_with(const char *variable, const char *value)
{
    g_setenv(variable, value, TRUE);
    bool good = options_from_environment(&options, error, sizeof error);
    g_unsetenv(variable);
    return good;
}

TEST(by_default_everything_is_traced)
{
    assert_true(read_with("CLTRAIL_OUTPUT", ""));
    assert_string_equal(options.output, "cltrail.trace");
    assert_false(options.api_only || options.verify || options.sample.automatic);
    assert_true(options.sample.every == 1 && options.sample.group_share == 1);
    assert_true(options.sample.first_launch == 0 && options.sample.last_launch == UINT64_MAX);
    assert_true(options_select_kernel(&options, "any"));
}

TEST(sizes_take_binary_units)
{
    assert_true(read_with("CLTRAIL_BUFFER", "1.5MiB"));
    assert_int_equal(options.buffer, 1572864);
    assert_true(read_with("CLTRAIL_BUFFER", "64k"));
    assert_int_equal(options.buffer, 65536);
    const char *const bad[] = {"-1",      "0", "4095", "M", "12Q", "5iB", "99999999999999999999",
                               "9999999T"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_false(read_with("CLTRAIL_BUFFER", bad[i]));
        assert_non_null(strstr(error, "--buffer"));
        assert_int_equal(options.buffer, 0);
    }
}

TEST(ways_of_sampling_combine)
{
    assert_true(read_with("CLTRAIL_SAMPLE", "launches=10-20,every=5,groups=12.5%,auto"));
    assert_true(options.sample.first_launch == 10 && options.sample.last_launch == 20);
    assert_true(options.sample.every == 5 && options.sample.group_share == 0.125);
    assert_true(options.sample.automatic);
    assert_true(read_with("CLTRAIL_SAMPLE", "launches=7-"));
    assert_true(options.sample.first_launch == 7 && options.sample.last_launch == UINT64_MAX);
    const char *const bad[] = {"every=0",      "groups=0%", "groups=101%",
                               "launches=5-4", "automatic", "every=2,"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_false(read_with("CLTRAIL_SAMPLE", bad[i]));
        assert_int_equal(options.sample.every, 1);
    }
}

TEST(switches_and_levels_refuse_other_words)
{
    assert_true(read_with("CLTRAIL_VERIFY", "1") && options.verify);
    assert_true(read_with("CLTRAIL_VERIFY", "off") && !options.verify);
    assert_false(read_with("CLTRAIL_VERIFY", "api"));
    assert_true(read_with("CLTRAIL_TRACE", "api") && options.api_only);
    assert_false(read_with("CLTRAIL_TRACE", "1"));
}

TEST(kernels_are_chosen_by_any_of_the_globs)
{
    struct options chosen = {.kernel = "gemm*,scan_[ab]"};
    assert_true(options_select_kernel(&chosen, "gemm_fast"));
    assert_true(options_select_kernel(&chosen, "scan_b"));
    assert_false(options_select_kernel(&chosen, "scan_c"));
}

TEST(printed_text_cannot_steer_a_terminal)
{
    char printed[256];
    FILE *out = fmemopen(printed, sizeof printed, "w");
    text_print(out, "%-4s|%*d|%.1f|%zu%%|%s|%.2s\n", "é", 3, 7, 2.5, (size_t)1 << 40,
               "\033[2J\t\n\xff\xc2\x9b", "aé");
    fclose(out);
    assert_string_equal(printed, "é   |  7|2.5|1099511627776%|\\x1b[2J \\x0a\\xff\\xc2\\x9b|a\n");
}

TEST(a_csv_field_stays_one_field_of_text)
{
    g_autofree char *field = text_csv("=a,\"b\"");
    assert_string_equal(field, "\"'=a,\"\"b\"\"\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_everything_is_traced),
        cmocka_unit_test(sizes_take_binary_units),
        cmocka_unit_test(ways_of_sampling_combine),
        cmocka_unit_test(switches_and_levels_refuse_other_words),
        cmocka_unit_test(kernels_are_chosen_by_any_of_the_globs),
        cmocka_unit_test(printed_text_cannot_steer_a_terminal),
        cmocka_unit_test(a_csv_field_stays_one_field_of_text),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
