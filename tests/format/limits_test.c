/* What passes a limit of docs/format.md is reported and left out, under a cap on memory and time.
 */
#include "tests/format/fixture.h"

#include "host/format/block_writer.h"
#include "host/format/records.h"
#include "host/format/writer_open.h"

#include <sys/resource.h>
#include <unistd.h>

#define MIB ((uint64_t)1 << 20)

enum { CPU_SECONDS = 60, ADDRESS_SPACE_MIB = 1400 };

static struct trace_writer *writer;
static struct trace_launch usual; /* of a derived sample */

static void begin(void)
{
    static const struct cltrail_argument arguments[] = {
        {.kind = CLTRAIL_ARGUMENT_BUFFER, .size = 64, .memory = 1},
        {.kind = CLTRAIL_ARGUMENT_VALUE, .size = 4, .value = "\0\0\0"},
    };
    writer = sample_writer(directory);
    usual = (struct trace_launch){
        .kernel = "sample",
        .program = sample_program(writer, SAMPLE_DERIVED, "sample", SAMPLE_FILE),
        .geometry = {1, {16}, {0}, {16}},
        .argument_count = G_N_ELEMENTS(arguments),
        .arguments = arguments,
    };
}

static void add(const struct trace_launch *launch)
{
    sample_finish(writer, trace_write_launch(writer, launch));
}

static struct cltrail_trace *end(void)
{
    trace_writer_close(writer);
    return open_trace();
}

static void assert_warned(const char *text)
{
    if (!strstr(warnings->str, text))
        fail_msg("no warning has \"%s\": %s", text, warnings->str);
}

static void assert_untraced(uint64_t number, const char *reason)
{
    assert_null(open_launch(number)->kernel);
    assert_non_null(strstr(open_launch(number)->reason, reason));
}

static enum cltrail_replay_result replay(struct cltrail_replayer *replayer, uint64_t group)
{
    return cltrail_replay(replayer, open_launch(0), group, CLTRAIL_ALL_LANES, nullptr);
}

TEST(a_block_that_claims_to_unpack_to_gigabytes)
{
    begin();
    struct block bomb = {
        .type = BLOCK_DATA, .codec = CODEC_ZSTD, .packed_size = 4, .size = UINT32_MAX, .key = 7};
    block_writer_add_packed(trace_writer_blocks(writer), bomb, "bomb");
    add(&usual);
    usual.program = bomb.key;
    add(&usual);
    end();
    assert_warned("is damaged");
    assert_non_null(open_launch(0)->kernel);
    assert_untraced(1, "damaged");
}

TEST(programs_that_would_fill_the_memory)
{
    begin();
    g_autofree char *junk = g_strnfill(BLOCK_MAX_PACKED_BYTES, 'x');
    for (int i = 0; i < 4; i++) {
        junk[0] = (char)i;
        usual.program =
            block_writer_add(trace_writer_blocks(writer), (struct block){.type = BLOCK_DATA}, junk,
                             BLOCK_MAX_PACKED_BYTES, PACK_FAST);
        add(&usual);
    }
    end();
    for (int i = 0; i < 4; i++)
        assert_null(open_launch(i)->kernel);
    assert_warned("past the limit of 512 MiB");
}

static uint64_t resident_bytes(void)
{
    g_autofree char *text = nullptr;
    assert_true(g_file_get_contents("/proc/self/statm", &text, nullptr, nullptr));
    return g_ascii_strtoull(strchr(text, ' '), nullptr, 10) * (uint64_t)getpagesize();
}

TEST(a_stored_buffer_larger_than_its_room_is_read_a_part_at_a_time)
{
    enum { CHUNK_GROUPS = TRACE_CHUNK_BYTES / 4 / SAMPLE_GROUP_ITEMS, CHUNKS = 1600 /* 400 MiB */ };
    begin();
    struct sample sample = {SAMPLE_STORED, .groups = CHUNKS * CHUNK_GROUPS,
                            .stored = trace_new_stored(writer)};
    g_autofree void *zeros = g_malloc0(TRACE_CHUNK_BYTES);
    for (uint64_t i = 0; i < CHUNKS; i++)
        trace_write_stored(writer, sample.stored, i * TRACE_CHUNK_BYTES, zeros, TRACE_CHUNK_BYTES);
    sample_whole(writer, sample_program(writer, SAMPLE_STORED, "sample", SAMPLE_FILE), &sample);
    end();
    uint64_t before = resident_bytes();
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    for (uint64_t i = 0; i < CHUNKS; i++) {
        assert_int_equal(replay(replayer, i * CHUNK_GROUPS), CLTRAIL_REPLAY_OK);
        assert_in_range(resident_bytes(), 0, before + 320 * MIB);
    }
    cltrail_replayer_free(replayer);
}

TEST(too_many_work_items)
{
    const uint64_t most = (uint64_t)1 << 56;
    const struct cltrail_geometry geometries[] = {
        {1, {most}, {0}, {65536}},
        {1, {most + 1}, {0}, {65536}},
        {1, {most}, {0}, {65537}},
        {3, {most, most, most}, {0}, {1, 1, 1}},
    };
    begin();
    for (size_t i = 0; i < G_N_ELEMENTS(geometries); i++) {
        usual.geometry = geometries[i];
        add(&usual);
    }
    end();
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    assert_int_equal(replay(replayer, most / 65536 - 1), CLTRAIL_REPLAY_OK);
    cltrail_replayer_free(replayer);
    for (size_t i = 1; i < G_N_ELEMENTS(geometries); i++)
        assert_untraced(i, "past the limits");
}

TEST(too_many_arguments)
{
    begin();
    g_autofree struct cltrail_argument *arguments = g_new0(struct cltrail_argument, 8193);
    usual.arguments = arguments;
    usual.argument_count = 8192;
    add(&usual);
    usual.argument_count++;
    add(&usual);
    end();
    assert_int_equal(open_launch(0)->argument_count, 8192);
    assert_int_equal(open_launch(1)->status, CLTRAIL_STATUS_LOST);
    assert_warned("is left out");
}

TEST(too_many_allocations)
{
    begin();
    g_autofree struct cltrail_allocation *allocations = g_new0(struct cltrail_allocation, MIB + 1);
    usual.allocations = allocations;
    usual.allocation_count = MIB;
    add(&usual);
    usual.allocation_count++;
    add(&usual);
    end();
    assert_int_equal(open_launch(0)->allocation_count, MIB);
    assert_null(open_launch(1)->kernel);
    assert_warned("is left out");
}

TEST(too_many_stretches_of_groups)
{
    enum { ENTRIES = 1 << 16, STRETCHES = 1 << 23 };
    begin();
    usual.program = sample_program(writer, SAMPLE_RECORDED, "sample", SAMPLE_FILE);
    usual.geometry.global_size[0] = (uint64_t)1 << 40;
    uint64_t launch = trace_write_launch(writer, &usual);
    g_autofree ct_entry *entries = g_new0(ct_entry, ENTRIES);
    for (size_t i = 0; i < ENTRIES; i += 2)
        entries[i].words = 1;
    for (uint64_t first = 0; first <= (uint64_t)2 * STRETCHES; first += ENTRIES)
        trace_write_groups(writer, launch, first, ENTRIES, entries, &(uint32_t){});
    end();
    assert_int_equal(open_launch(0)->groups_available, STRETCHES);
    assert_warned("is left out");
}

TEST(too_many_devices_and_notes)
{
    begin();
    for (int i = 0; i < 5000; i++) {
        g_autofree char *text = g_strdup_printf("%d", i);
        trace_write_device(writer, &(struct cltrail_device){.name = text});
        trace_write_note(writer, text);
    }
    const struct cltrail_process *process = cltrail_process(end(), 0);
    assert_int_equal(process->device_count, 4096);
    assert_int_equal(process->note_count, 1000);
    assert_warned("5001 devices; those past the limit of 4096");
    assert_warned("5000 notes; those past the limit of 1000");
}

TEST(a_program_that_never_ends)
{
    begin();
    usual.program = sample_program(writer, SAMPLE_ENDLESS, "sample", SAMPLE_FILE);
    add(&usual);
    end();
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    cltrail_replayer_limit(replayer, 1000000);
    assert_int_equal(replay(replayer, 0), CLTRAIL_REPLAY_TOO_LONG);
    cltrail_replayer_free(replayer);
}

int main(void)
{
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    setrlimit(RLIMIT_AS, &(struct rlimit){ADDRESS_SPACE_MIB * MIB, ADDRESS_SPACE_MIB * MIB});
#endif
    const struct CMUnitTest tests[] = {
        TRACE_TEST(a_block_that_claims_to_unpack_to_gigabytes),
        TRACE_TEST(programs_that_would_fill_the_memory),
        TRACE_TEST(a_stored_buffer_larger_than_its_room_is_read_a_part_at_a_time),
        TRACE_TEST(too_many_work_items),
        TRACE_TEST(too_many_arguments),
        TRACE_TEST(too_many_allocations),
        TRACE_TEST(too_many_stretches_of_groups),
        TRACE_TEST(too_many_devices_and_notes),
        TRACE_TEST(a_program_that_never_ends),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
