/* A trace outlives crashes, full disks and damage, and never lies about them. */
#include "tests/format/fixture.h"

#include "host/format/blocks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sample recorded(uint64_t number)
{
    return (struct sample){SAMPLE_RECORDED, .groups = number % 100 ? 2 : 40,
                           .seed = (uint32_t)number, .shift = (uint32_t)number};
}

static struct trace_writer *write_recorded(uint64_t launches, uint64_t *program)
{
    struct trace_writer *writer = sample_writer(directory);
    *program = sample_program(writer, SAMPLE_RECORDED, "sample", SAMPLE_FILE);
    for (uint64_t number = 0; number < launches; number++) {
        struct sample sample = recorded(number);
        sample_whole(writer, *program, &sample);
    }
    return writer;
}

static void assert_recorded(uint64_t launches)
{
    for (uint64_t number = 0; number < launches; number++) {
        struct sample sample = recorded(number);
        assert_launch_is(number, &sample);
    }
}

/* Returns the child's wait status. */
static int in_child(void (*work)(void))
{
    pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    int status;
    waitpid(child, &status, 0);
    return status;
}

static void die_in_a_launch(void)
{
    uint64_t program;
    struct trace_writer *writer = write_recorded(5000, &program);
    sample_launch(writer, program, &(struct sample){SAMPLE_RECORDED, .groups = 1, .shift = 77});
    raise(SIGKILL);
}

TEST(a_killed_process_loses_nothing)
{
    assert_true(WIFSIGNALED(in_child(die_in_a_launch)));
    struct cltrail_trace *trace = open_trace();
    assert_non_null(strstr(warnings->str, "was not closed"));
    assert_false(cltrail_process(trace, 0)->closed_cleanly);
    assert_int_equal(cltrail_launch_count(trace), 5001);
    assert_recorded(5000);
    assert_int_equal(open_launch(5000)->status, CLTRAIL_STATUS_UNFINISHED);
    assert_memory_equal(open_launch(5000)->arguments[1].value, &(uint32_t){77}, 4);
    assert_int_equal(cltrail_health(trace).damage, 0);
}

static void overwrite(const char *path, uint64_t offset, const void *data, size_t size)
{
    int descriptor = open(path, O_WRONLY);
    assert_int_equal(pwrite(descriptor, data, size, (off_t)offset), size);
    close(descriptor);
}

TEST(a_damaged_journal_is_reported_and_left_out)
{
    in_child(die_in_a_launch);
    g_autofree char *journal = g_strconcat(trace_file(), JOURNAL_SUFFIX, nullptr);
    overwrite(journal, 40, "?", 1);
    struct cltrail_trace *trace = open_trace();
    assert_non_null(strstr(warnings->str, "journal is damaged"));
    assert_in_range(cltrail_launch_count(trace), 1, 4999);
    assert_recorded(cltrail_launch_count(trace));
}

TEST(a_trace_can_be_read_while_it_is_written_and_after_a_seal)
{
    uint64_t program;
    struct trace_writer *writer = write_recorded(3, &program);
    trace_writer_seal(writer);
    assert_true(cltrail_process(open_trace(), 0)->closed_cleanly);
    struct sample late = recorded(3);
    sample_whole(writer, program, &late);
    assert_false(cltrail_process(open_trace(), 0)->closed_cleanly);
    assert_non_null(strstr(warnings->str, "still being written"));
    assert_recorded(4);
    trace_writer_close(writer);
    g_autofree char *journal = g_strconcat(trace_file(), JOURNAL_SUFFIX, nullptr);
    assert_false(g_file_test(journal, G_FILE_TEST_EXISTS));
    assert_true(cltrail_process(open_trace(), 0)->closed_cleanly);
    assert_recorded(4);
}

static rlim_t size_limit;

static void outgrow_the_limit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size_limit, size_limit});
    uint64_t program;
    errno = EDOM;
    struct trace_writer *writer = write_recorded(20000, &program);
    trace_writer_seal(writer);
    _exit(trace_writer_error(writer) != EFBIG || errno != EDOM);
}

static void assert_survives_limit(rlim_t limit)
{
    size_limit = limit;
    assert_int_equal(in_child(outgrow_the_limit), 0);
    const struct cltrail_process *process = cltrail_process(open_trace(), 0);
    assert_non_null(strstr(warnings->str, "File too large"));
    assert_false(process->closed_cleanly);
    assert_int_equal(process->launch_count + process->launches_unwritten, 20000);
    if (process->launch_count)
        assert_recorded(process->launch_count - 1);
}

TEST(a_full_disk_ends_the_trace_but_not_the_process)
{
    assert_survives_limit(500000);
    assert_in_range(cltrail_launch_count(open_trace()), 1000, 19999);
}

TEST(so_does_a_disk_with_no_room_for_the_journal)
{
    assert_survives_limit(50000);
}

static void reuse_descriptors(void)
{
    uint64_t program;
    struct trace_writer *writer = write_recorded(1, &program);
    g_autofree char *path = g_build_filename(directory, "the app's", nullptr);
    int own = open(path, O_WRONLY | O_CREAT, 0600);
    for (int descriptor = 3; descriptor < 64; descriptor++)
        dup2(own, descriptor);
    trace_writer_close(writer);
    struct stat status;
    _exit(fstat(3, &status) != 0 || status.st_size != 0);
}

TEST(an_app_that_takes_over_our_descriptor_keeps_its_file)
{
    assert_int_equal(in_child(reuse_descriptors), 0);
    assert_true(cltrail_process(open_trace(), 0)->closed_cleanly);
    assert_recorded(1);
}

static struct sample mixed[] = {
    {SAMPLE_DERIVED, .groups = 2, .shift = 5},
    {SAMPLE_RECORDED, .groups = 2, .seed = 1},
    {SAMPLE_RECORDED, .groups = 15, .seed = 2},
    {SAMPLE_STORED, .groups = 4, .seed = 3},
};

static char *write_mixed(gsize *size)
{
    struct trace_writer *writer = sample_writer(directory);
    mixed[3].stored = sample_stored(writer, 3, 4);
    for (size_t i = 0; i < G_N_ELEMENTS(mixed); i++) {
        sample_whole(writer, sample_program(writer, mixed[i].kind, "sample", SAMPLE_FILE),
                     &mixed[i]);
        if (i == 1)
            trace_writer_seal(writer);
    }
    trace_writer_close(writer);
    char *contents;
    assert_true(g_file_get_contents(trace_file(), &contents, size, nullptr));
    return contents;
}

/* Returns whether every event was read. */
static bool read_mixed(void)
{
    struct cltrail_trace *trace = open_trace();
    uint64_t events = 0;
    for (uint64_t i = 0; trace && i < cltrail_launch_count(trace); i++)
        events += count_true_events(open_launch(i), &mixed[i]);
    return events == (2 + 2 + 15 + 4) * SAMPLE_GROUP_ITEMS;
}

TEST(no_flipped_bit_invents_an_event_or_loses_one_in_silence)
{
    gsize size, whole = 0;
    g_autofree char *contents = write_mixed(&size);
    for (gsize at = 0; at < size; at++) {
        overwrite(trace_file(), at, &(char){(char)(contents[at] ^ 1 << at % 8)}, 1);
        if (read_mixed())
            whole++;
        else
            assert_string_not_equal(warnings->str, "");
        overwrite(trace_file(), at, contents + at, 1);
    }
    assert_in_range(whole, size / 4, size - 1000);
}

TEST(nor_does_a_cut_at_any_length)
{
    gsize size;
    g_free(write_mixed(&size));
    gsize silent = 0;
    for (gsize length = size; length-- > 0;) {
        assert_int_equal(truncate(trace_file(), (off_t)length), 0);
        bool whole = read_mixed();
        silent += !warnings->len;
        assert_true(whole || length < size - 2 * sizeof(struct block));
    }
    assert_int_equal(silent, 0);
}

TEST(blocks_after_a_hole_are_found_without_the_index)
{
    uint64_t program;
    trace_writer_close(write_recorded(9000, &program));
    uint64_t size = trace_size();
    g_autofree char *zeros = g_malloc0(size / 4);
    overwrite(trace_file(), size / 3, zeros, size / 4);
    assert_int_equal(truncate(trace_file(), (off_t)size - 1), 0);

    assert_int_equal(cltrail_launch_count(open_trace()), 9000);
    assert_non_null(strstr(warnings->str, "is damaged"));
    uint64_t lost = 0;
    for (uint64_t number = 0; number < 9000; number++) {
        struct sample sample = recorded(number);
        lost += count_true_events(open_launch(number), &sample) == 0;
    }
    assert_in_range(lost, 1, 6000);
    struct sample last = recorded(8999);
    assert_launch_is(8999, &last);
}

TEST(a_newer_format_is_named_as_such)
{
    gsize size;
    g_autofree char *contents = write_mixed(&size);
    struct file_header *header = (struct file_header *)contents;
    header->version++;
    header->check = file_header_check(header);
    overwrite(trace_file(), 0, header, sizeof *header);
    assert_null(open_trace());
    assert_non_null(strstr(warnings->str, "from a newer cltrail;"));
}

TEST(other_files_are_refused_by_what_they_are)
{
    assert_null(open_trace());
    assert_non_null(strstr(warnings->str, "is not a cltrail trace"));
    g_autofree char *path = g_build_filename(directory, "a" FILE_SUFFIX, nullptr);
    mkfifo(path, 0600);
    assert_null(open_trace());
    assert_non_null(strstr(warnings->str, "is not a regular file"));
    unlink(path);
    g_file_set_contents(path, "#!/bin/sh", -1, nullptr);
    assert_null(open_trace());
    assert_non_null(strstr(warnings->str, "is not a cltrail trace"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRACE_TEST(a_killed_process_loses_nothing),
        TRACE_TEST(a_damaged_journal_is_reported_and_left_out),
        TRACE_TEST(a_trace_can_be_read_while_it_is_written_and_after_a_seal),
        TRACE_TEST(a_full_disk_ends_the_trace_but_not_the_process),
        TRACE_TEST(so_does_a_disk_with_no_room_for_the_journal),
        TRACE_TEST(an_app_that_takes_over_our_descriptor_keeps_its_file),
        TRACE_TEST(no_flipped_bit_invents_an_event_or_loses_one_in_silence),
        TRACE_TEST(nor_does_a_cut_at_any_length),
        TRACE_TEST(blocks_after_a_hole_are_found_without_the_index),
        TRACE_TEST(a_newer_format_is_named_as_such),
        TRACE_TEST(other_files_are_refused_by_what_they_are),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
