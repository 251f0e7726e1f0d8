/* What is written is read back, in little space. */
#include "tests/format/fixture.h"

#include "host/reader/channels.h"
#include "host/reader/extract.h"
#include "host/reader/trace.h"

#include <unistd.h>

static uint64_t program_of(struct trace_writer *writer, enum sample_kind kind)
{
    return sample_program(writer, kind, "sample", SAMPLE_FILE);
}

static uint64_t key_of(uint64_t number)
{
    return open_launch(number)->content_key;
}

TEST(a_process_describes_itself)
{
    g_setenv("SLURM_PROCID", "7", TRUE);
    g_setenv("CLTRAIL_KERNEL", "gemm*", TRUE);
    struct trace_writer *writer = sample_writer(directory);
    g_unsetenv("SLURM_PROCID");
    g_unsetenv("CLTRAIL_KERNEL");
    trace_write_note(writer, "said twice");
    trace_write_note(writer, "said twice");
    trace_write_channel(writer, 200, 99, 5, "abc", 3);
    trace_write_channel(writer, 0, 0, 6, "", 0);
    trace_writer_close(writer);

    struct cltrail_trace *trace = open_trace();
    const struct cltrail_process *process = cltrail_process(trace, 0);
    assert_int_equal(process->pid, getpid());
    assert_int_equal(process->rank, 7);
    assert_string_equal(process->host, g_get_host_name());
    assert_string_equal(process->options, "--kernel=gemm*");
    assert_non_null(strstr(process->command[0], "round_trip"));
    assert_string_equal(process->devices[0].name, "abacus");
    assert_string_equal(process->devices[0].vendor, "");
    assert_int_equal(process->devices[0].compute_units, 3);
    assert_int_equal(process->note_count, 1);
    assert_string_equal(process->notes[0], "said twice");
    assert_int_equal(process->api_calls, 11);
    assert_true(process->closed_cleanly);
    assert_int_equal(channel_block(trace, 0, 0).channel, 200);
    assert_int_equal(channel_block(trace, 0, 0).tag, 99);
    g_autofree void *contents = channel_block_read(trace, 0, 0);
    assert_memory_equal(contents, "abc", 3);
    assert_string_equal(warnings->str, "");
}

TEST(a_launch_keeps_every_kind_of_argument)
{
    enum { LARGE = 200000 }; /* more than the journal holds */
    g_autofree char *large = g_strnfill(LARGE, 'x');
    const struct cltrail_argument arguments[] = {
        {.kind = CLTRAIL_ARGUMENT_BUFFER, .size = 64, .memory = 3, .offset = 128},
        {.kind = CLTRAIL_ARGUMENT_NULL},
        {.kind = CLTRAIL_ARGUMENT_LOCAL, .size = 512},
        {.kind = CLTRAIL_ARGUMENT_SHARED, .size = 8, .memory = 0x7fff00000000, .offset = 8},
        {.kind = CLTRAIL_ARGUMENT_IMAGE, .memory = 4, .extent = {5, 6, 7, 8}, .pixel_bytes = 16},
        {.kind = CLTRAIL_ARGUMENT_VALUE, .size = LARGE, .value = large},
    };
    const struct cltrail_allocation allocation = {0x7fff00000000, 16};
    const struct cltrail_geometry geometry = {2, {10, 7, 1}, {1, 2, 0}, {4, 3, 1}};
    struct trace_writer *writer = sample_writer(directory);
    struct trace_launch written = {.kernel = "k",
                                   .program = program_of(writer, SAMPLE_DERIVED),
                                   .queue = 9,
                                   .geometry = geometry,
                                   .argument_count = 6,
                                   .arguments = arguments,
                                   .allocation_count = 1,
                                   .allocations = &allocation};
    trace_write_launch(writer,
                       &(struct trace_launch){.kernel = "u", .reason = "why", .remedy = "how"});
    trace_write_launch(writer, &written);
    trace_writer_close(writer);

    open_trace();
    const struct cltrail_launch *launch = open_launch(0);
    assert_null(launch->kernel);
    assert_string_equal(launch->reason, "why");
    assert_string_equal(launch->remedy, "how");
    launch = open_launch(1);
    assert_int_equal(launch->status, CLTRAIL_STATUS_UNFINISHED);
    assert_int_equal(launch->queue, 9);
    assert_memory_equal(launch->geometry.global_offset, geometry.global_offset,
                        3 * sizeof(uint64_t));
    for (int i = 0; i < 6; i++) {
        assert_int_equal(launch->arguments[i].kind, arguments[i].kind);
        assert_int_equal(launch->arguments[i].size, arguments[i].size);
        assert_int_equal(launch->arguments[i].memory, arguments[i].memory);
        assert_int_equal(launch->arguments[i].offset, arguments[i].offset);
        assert_int_equal(launch->arguments[i].extent[3], arguments[i].extent[3]);
        assert_int_equal(launch->arguments[i].pixel_bytes, arguments[i].pixel_bytes);
    }
    assert_memory_equal(launch->arguments[5].value, large, LARGE);
    assert_memory_equal(launch->allocations, &allocation, sizeof allocation);

    /* Of 3x3 groups, the sixth is 2 wide and starts at (8, 3). Its lane 3 is at (9, 4). */
    assert_int_equal(launch->groups, 9);
    assert_int_equal(cltrail_group(launch, 5).items, 6);
    assert_int_equal(cltrail_item(launch, 5, 3), 49);
    uint64_t group;
    uint32_t lane;
    for (uint64_t item = 0; item < 70; item++) {
        assert_true(cltrail_find_item(launch, item, &group, &lane));
        assert_int_equal(cltrail_item(launch, group, lane), item);
    }
    assert_false(cltrail_find_item(launch, 70, &group, &lane));
}

TEST(a_null_buffer_is_known_by_its_parameter)
{
    const struct cltrail_argument zero = {CLTRAIL_ARGUMENT_VALUE, 8, .value = &(uint64_t){}};
    const struct cltrail_argument local = {CLTRAIL_ARGUMENT_LOCAL, .size = 8};
    struct trace_writer *writer = sample_writer(directory);
    trace_write_launch(writer, &(struct trace_launch){.program = program_of(writer, SAMPLE_DERIVED),
                                                      .geometry = {1, {1}, {0}, {1}},
                                                      .argument_count = 4,
                                                      .arguments = (struct cltrail_argument[]){
                                                          zero, zero, local, local}});
    trace_writer_close(writer);
    open_trace();
    const enum cltrail_argument_kind kinds[] = {CLTRAIL_ARGUMENT_NULL, CLTRAIL_ARGUMENT_VALUE,
                                                CLTRAIL_ARGUMENT_LOCAL, CLTRAIL_ARGUMENT_NULL};
    for (int i = 0; i < 4; i++)
        assert_int_equal(open_launch(0)->arguments[i].kind, kinds[i]);
}

TEST(source_lines_lose_their_endings_and_the_byte_order_mark)
{
    struct trace_writer *writer = sample_writer(directory);
    sample_whole(writer, program_of(writer, SAMPLE_DERIVED), &(struct sample){.groups = 1});
    trace_writer_close(writer);
    open_trace();
    const struct cltrail_kernel *kernel = open_launch(0)->kernel;
    const char *const lines[] = {"", "first", "second", "", "fourth", ""};
    for (uint32_t line = 0; line < G_N_ELEMENTS(lines); line++)
        assert_string_equal(cltrail_source_line(kernel, (struct cltrail_place){SAMPLE_FILE, line}),
                            lines[line]);
    assert_int_equal(cltrail_source(kernel, SAMPLE_FILE)->line_count, 4);
    assert_null(cltrail_source(kernel, "other.cl"));
}

TEST(runs_of_groups_may_come_in_any_order)
{
    struct sample first = {SAMPLE_RECORDED, .groups = 10000, .seed = 1};
    struct sample second = {SAMPLE_RECORDED, .groups = 9, .seed = 2};
    struct trace_writer *writer = sample_writer(directory);
    uint64_t program = program_of(writer, SAMPLE_RECORDED);
    sample_launch(writer, program, &first);
    sample_launch(writer, program, &second);
    sample_groups(writer, 0, 1, 9997, 3);
    sample_groups(writer, 1, 2, 0, 9);
    sample_groups(writer, 0, 1, 5, 9995);
    sample_finish(writer, 1);
    sample_groups(writer, 0, 1, 0, 6);
    sample_finish(writer, 0);
    trace_writer_close(writer);
    open_trace();
    assert_launch_is(0, &first);
    assert_launch_is(1, &second);
    assert_string_equal(warnings->str, "");
}

TEST(a_truncated_launch_says_which_groups_it_has)
{
    struct sample sample = {SAMPLE_RECORDED, .groups = 10};
    struct trace_writer *writer = sample_writer(directory);
    sample_launch(writer, program_of(writer, SAMPLE_RECORDED), &sample);
    sample_groups(writer, 0, 0, 2, 2);
    sample_groups(writer, 0, 0, 7, 1);
    trace_write_outcome(writer, 0,
                        &(struct trace_outcome){CLTRAIL_STATUS_TRUNCATED, .reason = "full"});
    trace_writer_close(writer);
    open_trace();
    const struct cltrail_launch *launch = open_launch(0);
    assert_int_equal(launch->status, CLTRAIL_STATUS_TRUNCATED);
    assert_string_equal(launch->reason, "full");
    assert_int_equal(launch->groups_available, 3);
    assert_int_equal(cltrail_next_available(launch, 0), 2);
    assert_int_equal(cltrail_next_available(launch, 4), 7);
    assert_int_equal(cltrail_next_available(launch, 8), CLTRAIL_NO_GROUP);
    assert_int_equal(count_true_events(launch, &sample), 3 * SAMPLE_GROUP_ITEMS);
}

TEST(equal_launches_cost_next_to_nothing_and_share_a_key)
{
    struct sample sample = {SAMPLE_RECORDED, .groups = 5000};
    struct trace_writer *writer = sample_writer(directory);
    uint64_t program = program_of(writer, SAMPLE_RECORDED);
    sample_whole(writer, program, &sample);
    trace_writer_flush(writer);
    uint64_t size_of_one = trace_size();
    for (int i = 1; i < 100; i++) {
        sample.unused += 1;
        sample_whole(writer, program, &sample);
    }
    sample.seed++;
    trace_writer_seal(writer);
    assert_in_range(trace_size(), size_of_one, size_of_one + 2000);
    sample_whole(writer, program, &sample);
    uint64_t derived = program_of(writer, SAMPLE_DERIVED);
    sample_whole(writer, derived, &(struct sample){.groups = 1, .shift = 1});
    sample_whole(writer, derived, &(struct sample){.groups = 1, .shift = 2});
    sample_whole(writer, derived, &(struct sample){.groups = 2, .shift = 2});
    trace_writer_close(writer);

    assert_true(cltrail_process(open_trace(), 0)->closed_cleanly);
    assert_launch_is(100, &sample);
    assert_int_equal(key_of(0), key_of(99));
    for (uint64_t number = 99; number < 103; number++)
        assert_int_not_equal(key_of(number), key_of(number + 1));
}

TEST(a_stored_buffer_is_kept_once_and_read_as_needed)
{
    enum { GROUPS = 5 * TRACE_CHUNK_BYTES / 4 / SAMPLE_GROUP_ITEMS + 3 };
    struct trace_writer *writer = sample_writer(directory);
    uint64_t program = program_of(writer, SAMPLE_STORED);
    struct sample sample = {SAMPLE_STORED, .groups = GROUPS, .seed = 4};
    for (int i = 0; i < 2; i++) {
        sample.stored = sample_stored(writer, 4, GROUPS);
        sample_whole(writer, program, &sample);
    }
    sample.stored = trace_new_stored(writer);
    sample_whole(writer, program, &sample);
    trace_writer_close(writer);
    /* The indices have 22 random bits. */
    assert_in_range(trace_size(), 0, GROUPS * SAMPLE_GROUP_ITEMS * 3);

    struct cltrail_trace *trace = open_trace();
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    assert_int_equal(cltrail_replay(replayer, open_launch(0), 9000, 3, nullptr), CLTRAIL_REPLAY_OK);
    cltrail_replayer_free(replayer);
    assert_in_range(trace->image_bytes, TRACE_CHUNK_BYTES, 2 * TRACE_CHUNK_BYTES - 1);
    trace->image_budget = 2 * TRACE_CHUNK_BYTES;
    assert_launch_is(1, &sample);
    assert_in_range(trace->image_bytes, 0, 3 * TRACE_CHUNK_BYTES);
    assert_int_equal(key_of(0), key_of(1));
    assert_int_equal(open_launch(2)->groups_available, 0);
    assert_int_equal(open_launch(2)->status, CLTRAIL_STATUS_TRUNCATED);
}

TEST(a_million_launches_are_small_and_seekable)
{
    struct trace_writer *writer = sample_writer(directory);
    uint64_t program = program_of(writer, SAMPLE_DERIVED);
    sample_launch(writer, program, &(struct sample){.groups = 1});
    for (uint32_t i = 1; i < 1000000; i++)
        sample_whole(writer, program, &(struct sample){.groups = 1, .shift = i});
    sample_finish(writer, 0);
    trace_writer_close(writer);
    assert_in_range(trace_size(), 0, 4000000);

    struct cltrail_trace *trace = open_trace();
    assert_int_equal(cltrail_launch_count(trace), 1000000);
    assert_launch_is(765432, &(struct sample){.groups = 1, .shift = 765432});
    assert_in_range(trace->page_bytes, 0, 2 << 20);
    assert_launch_is(0, &(struct sample){.groups = 1});
    assert_null(cltrail_launch_open(trace, 1000000));
}

TEST(an_index_of_many_blocks_is_read_in_order)
{
    struct trace_writer *writer = sample_writer(directory);
    for (uint64_t tag = 0; tag < 2 * INDEX_MAX_ENTRIES + 5; tag++)
        trace_write_channel(writer, 0, tag, 1, &tag, sizeof tag);
    trace_writer_close(writer);
    struct cltrail_trace *trace = open_trace();
    assert_int_equal(channel_block_count(trace, 0), 2 * INDEX_MAX_ENTRIES + 5);
    for (size_t i = 0; i < channel_block_count(trace, 0); i++)
        assert_int_equal(channel_block(trace, 0, i).tag, i);
    assert_string_equal(warnings->str, "");
}

TEST(a_refused_launch_gives_its_number_back_if_it_can)
{
    const struct trace_outcome refusal = {CLTRAIL_STATUS_FAILED, .error = -54, .refused = true};
    struct trace_writer *writer = sample_writer(directory);
    uint64_t program = program_of(writer, SAMPLE_DERIVED);
    trace_write_outcome(writer, sample_launch(writer, program, &(struct sample){.groups = 1}),
                        &refusal);
    assert_int_equal(sample_launch(writer, program, &(struct sample){.groups = 2}), 0);
    assert_int_equal(sample_whole(writer, program, &(struct sample){.groups = 3}), 1);
    trace_write_outcome(writer, 0, &refusal);
    trace_writer_close(writer);
    assert_int_equal(cltrail_launch_count(open_trace()), 2);
    assert_true(open_launch(0)->refused);
    assert_int_equal(open_launch(0)->groups_available, 0);
    assert_launch_is(1, &(struct sample){.groups = 3});
}

TEST(only_a_skipped_launch_is_finished_without_an_outcome)
{
    struct trace_writer *writer = sample_writer(directory);
    struct trace_launch launch = {
        .kernel = "k", .reason = "why", .geometry = {1, .global_size = {8}}};
    trace_write_launch(writer, &launch);
    launch.flags = CLTRAIL_LAUNCH_SKIPPED;
    trace_write_launch(writer, &launch);
    trace_write_outcome(writer, trace_write_launch(writer, &launch),
                        &(struct trace_outcome){.status = CLTRAIL_STATUS_FAILED});
    trace_writer_close(writer);

    open_trace();
    assert_int_equal(open_launch(0)->status, CLTRAIL_STATUS_UNFINISHED);
    assert_int_equal(open_launch(1)->status, CLTRAIL_STATUS_FINISHED);
    assert_true(cltrail_launch_weight(open_launch(1)) == 1);
    assert_int_equal(open_launch(2)->status, CLTRAIL_STATUS_FAILED);
}

TEST(a_launch_weighs_as_much_as_those_it_stands_for)
{
    struct trace_writer *writer = sample_writer(directory);
    uint64_t program = program_of(writer, SAMPLE_DERIVED);
    for (int i = 0; i < 2; i++)
        sample_whole(writer, program, &(struct sample){.groups = 1});
    for (int i = 0; i < 3; i++)
        trace_write_outcome(writer, sample_launch(writer, 0, &(struct sample){.groups = 1}),
                            &(struct trace_outcome){CLTRAIL_STATUS_FINISHED, .represented = true,
                                                    .representative = 1});
    trace_writer_close(writer);
    open_trace();
    assert_true(cltrail_launch_weight(open_launch(0)) == 1);
    assert_true(cltrail_launch_weight(open_launch(1)) == 4);
    assert_int_equal(open_launch(4)->representative, 1);
}

TEST(an_extract_has_the_chosen_launches_with_their_weights)
{
    struct trace_writer *writer = sample_writer(directory);
    struct sample samples[] = {
        {SAMPLE_DERIVED, .groups = 3},
        {SAMPLE_RECORDED, .groups = 5000, .seed = 1},
        {SAMPLE_STORED, .groups = 5000, .seed = 2, .stored = sample_stored(writer, 2, 5000)},
    };
    for (int i = 0; i < 6; i++)
        sample_whole(writer, program_of(writer, samples[i % 3].kind), &samples[i % 3]);
    trace_writer_close(writer);

    const char *original = trace_file();
    writer = extract_process(open_trace(), 0, directory);
    for (uint64_t number = 2; number < 6; number++)
        extract_launch(writer, open_launch(number), 2.5);
    trace_writer_close(writer);
    unlink(original);
    assert_true(cltrail_process(open_trace(), 0)->extracted);
    for (uint64_t number = 0; number < 4; number++) {
        assert_launch_is(number, &samples[(number + 2) % 3]);
        assert_true(cltrail_launch_weight(open_launch(number)) == 2.5);
    }
    assert_string_equal(open_launch(0)->device->name, "abacus");
    assert_string_equal(warnings->str, "");
}

TEST(processes_are_read_together_in_order_of_rank)
{
    enum { RANKS = 150 }; /* more than the reader keeps open */
    for (int rank = RANKS - 1; rank >= 0; rank--) {
        g_autofree char *text = g_strdup_printf("%d", rank);
        g_setenv("OMPI_COMM_WORLD_RANK", text, TRUE);
        struct trace_writer *writer = sample_writer(directory);
        sample_whole(writer, program_of(writer, SAMPLE_RECORDED),
                     &(struct sample){SAMPLE_RECORDED, .groups = 20, .seed = (uint32_t)rank});
        trace_writer_close(writer);
    }
    g_unsetenv("OMPI_COMM_WORLD_RANK");
    assert_int_equal(cltrail_process_count(open_trace()), RANKS);
    const struct cltrail_kernel *kernel = open_launch(0)->kernel;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        assert_launch_is(rank, &(struct sample){SAMPLE_RECORDED, .groups = 20, .seed = rank});
        assert_int_equal(open_launch(rank)->process, rank);
        assert_ptr_equal(open_launch(rank)->kernel, kernel);
    }
}

enum { THREADS = 4, LAUNCHES_PER_THREAD = 2000 };

static struct sample threaded_sample(uint32_t seed)
{
    return (struct sample){SAMPLE_RECORDED, .groups = 1 + seed % 30, .seed = seed, .shift = seed};
}

static void *write_launches(void *writer)
{
    uint64_t program = program_of(writer, SAMPLE_RECORDED);
    for (int i = 0; i < LAUNCHES_PER_THREAD; i++) {
        struct sample sample = threaded_sample(g_random_int());
        sample_whole(writer, program, &sample);
        if (i % 500 == 0)
            trace_writer_seal(writer);
    }
    return nullptr;
}

static void *read_launches(void *trace)
{
    for (uint64_t number = 0; number < THREADS * LAUNCHES_PER_THREAD; number++) {
        const struct cltrail_launch *launch = cltrail_launch_open(trace, number);
        uint32_t seed;
        memcpy(&seed, launch->arguments[1].value, sizeof seed);
        struct sample sample = threaded_sample(seed);
        assert_int_equal(count_true_events(launch, &sample), sample.groups * SAMPLE_GROUP_ITEMS);
        cltrail_launch_close(launch);
    }
    return nullptr;
}

static void run_threads(void *(*work)(void *), void *context)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], nullptr, work, context);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
}

TEST(threads_share_a_writer_and_a_reader)
{
    struct trace_writer *writer = sample_writer(directory);
    run_threads(write_launches, writer);
    trace_writer_close(writer);
    run_threads(read_launches, open_trace());
    assert_string_equal(warnings->str, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRACE_TEST(a_process_describes_itself),
        TRACE_TEST(a_launch_keeps_every_kind_of_argument),
        TRACE_TEST(a_null_buffer_is_known_by_its_parameter),
        TRACE_TEST(source_lines_lose_their_endings_and_the_byte_order_mark),
        TRACE_TEST(runs_of_groups_may_come_in_any_order),
        TRACE_TEST(a_truncated_launch_says_which_groups_it_has),
        TRACE_TEST(equal_launches_cost_next_to_nothing_and_share_a_key),
        TRACE_TEST(a_stored_buffer_is_kept_once_and_read_as_needed),
        TRACE_TEST(a_million_launches_are_small_and_seekable),
        TRACE_TEST(an_index_of_many_blocks_is_read_in_order),
        TRACE_TEST(a_refused_launch_gives_its_number_back_if_it_can),
        TRACE_TEST(only_a_skipped_launch_is_finished_without_an_outcome),
        TRACE_TEST(a_launch_weighs_as_much_as_those_it_stands_for),
        TRACE_TEST(an_extract_has_the_chosen_launches_with_their_weights),
        TRACE_TEST(processes_are_read_together_in_order_of_rank),
        TRACE_TEST(threads_share_a_writer_and_a_reader),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
