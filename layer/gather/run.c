#include "layer/gather/run.h"

#include "layer/gather/gather.h"
#include "layer/launch/launch.h"
#include "layer/process.h"

#include <xxhash.h>

enum {
    CPU_PIECE_WORDS = 2 << 20, /* so that ct_pack and the compressor find a piece in the cache */
    GPU_PIECE_WORDS = 16 << 20,
    WINDOW_WORDS = 16 << 20, /* read from the device at once */
    GROUPS_PER_COMPUTE_UNIT = 8,
    MIN_SLOT_WORDS = 2,
    FIRST_SLOT_WORDS = 8,
    MAX_SLOT_WORDS = 128,
    MIN_POOL_WORDS = 2 * CT_CHUNK_MAX_WORDS,
    UNKNOWN_ITEM_WORDS = 16 << 10, /* pool kept for each work-item of a kernel not seen before */
    PIECE_GROWTH = 16,
    ENTRY_WORDS = sizeof(ct_entry) / sizeof(uint32_t),
};

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Sizing. */

static uint64_t hash_values(const struct arguments *arguments)
{
    uint64_t hash = 0;
    for (cl_uint i = 0; i < arguments->count; i++)
        if (arguments->list[i].kind == ARGUMENT_BYTES)
            hash = XXH3_64bits_withSeed(argument_bytes(&arguments->list[i]),
                                        arguments->list[i].size, hash);
    return hash;
}

/* Groups that have begun cannot defer, and a GPU begins thousands at once. So pieces start small
 * until the streams' size is known; on a GPU, also when an argument might have changed it. */
static void begin_sizing(struct run *run)
{
    const struct device *device = run->workspace->device;
    struct stream_history *history = &run->variant->history;
    run->max_groups = UINT32_MAX;
    if (!run->shape.has_stream)
        return;
    uint64_t hash = hash_values(&run->arguments);
    if (!history->slot_words || (!device->is_cpu && hash != history->values_hash))
        run->max_groups =
            larger(1, device->buffer_words / UNKNOWN_ITEM_WORDS / run->grid.group_items);
    if (!history->slot_words)
        history->slot_words = FIRST_SLOT_WORDS;
    history->values_hash = hash;
}

/* What a piece is expected to use; the rest of the buffer is for surprises. */
static uint64_t piece_room(const struct run *run)
{
    return run->workspace->device->buffer_words / (run->shape.has_stream ? 4 : 2);
}

static uint64_t piece_groups(const struct run *run, uint32_t slot_words)
{
    const struct device *device = run->workspace->device;
    uint32_t items = run->grid.group_items;
    uint64_t group_words = ct_record_bound(run->shape, items, slot_words) + ENTRY_WORDS +
                           (uint64_t)(run->variant->history.pool_words_per_item * items);
    uint64_t groups = larger((device->is_cpu ? CPU_PIECE_WORDS : GPU_PIECE_WORDS) / group_words,
                             (uint64_t)GROUPS_PER_COMPUTE_UNIT * device->compute_units);
    return larger(1, smaller(smaller(groups, piece_room(run) / group_words), run->max_groups));
}

static struct piece cut_next_piece(const struct run *run, uint64_t first_group)
{
    const struct device *device = run->workspace->device;
    uint32_t items = run->grid.group_items;
    uint32_t slot = run->shape.has_stream ? run->variant->history.slot_words : 0;
    while (slot > MIN_SLOT_WORDS && ct_frame_words(run->shape, items, slot) > piece_room(run))
        slot /= 2;
    uint64_t groups = piece_groups(run, slot);
    struct piece piece = piece_cut(&run->grid, first_group, groups, run->shape, slot);
    ct_piece *layout = &piece.layout;
    if (run->shape.has_stream) {
        uint64_t pool = device->buffer_words - smaller(device->buffer_words, layout->pool_start);
        layout->pool_words = (uint32_t)larger(pool, MIN_POOL_WORDS);
        if (piece.job.groups > 1 && !run->is_blind)
            layout->admit_words = (uint32_t)smaller(layout->pool_words / (device->is_cpu ? 8 : 4),
                                                    2 * (uint64_t)GPU_PIECE_WORDS);
    }
    piece_thin(&piece, run->kept);
    piece.job.directory = CT_CONTROL_WORDS;
    piece.job.records = CT_CONTROL_WORDS + piece.job.groups * ENTRY_WORDS;
    piece.job.record_words =
        (uint32_t)(piece.job.groups * ct_record_bound(run->shape, items, slot) +
                   layout->pool_words);
    return piece;
}

/* Claiming a chunk is a contended atomic, so slots grow until few work-items need one. */
static void learn_from_pass(struct run *run, const struct piece *piece, uint64_t groups_run,
                            uint64_t pool_used, struct tally tally)
{
    struct stream_history *history = &run->variant->history;
    if (!groups_run || !run->shape.has_stream)
        return;
    double items = (double)groups_run * run->grid.group_items;
    double packed_per_item = (double)tally.words * run->kept.every / items;
    double pool_per_item = (double)pool_used / items;
    history->pool_words_per_item = pool_per_item > history->pool_words_per_item
                                       ? pool_per_item
                                       : (pool_per_item + history->pool_words_per_item) / 2;
    uint32_t slot = piece->layout.slot_words;
    if (pool_per_item > 2 && slot < MAX_SLOT_WORDS)
        history->slot_words = 2 * slot;
    else if (!pool_used && 8 * packed_per_item < slot && slot > MIN_SLOT_WORDS)
        history->slot_words = slot / 2;
}

/* Writing. */

/* Writes as many entries as one read can serve, and returns their number. */
static size_t write_window(struct run *run, size_t first)
{
    const ct_entry *entries = run->unwritten.entries + first;
    size_t available = run->unwritten.job.groups - first, count = 0;
    uint64_t low = UINT32_MAX, high = 0;
    for (; count < available; count++) {
        if (!entries[count].words)
            continue;
        uint64_t start = smaller(low, entries[count].start);
        uint64_t end = larger(high, (uint64_t)entries[count].start + entries[count].words);
        if (high && end - start > WINDOW_WORDS && !run->unwritten.packed->shared)
            break;
        low = start;
        high = end;
    }
    if (!high)
        return count;
    const uint32_t *records =
        buffer_read(run->unwritten.packed, run->workspace->queue, run->unwritten.job.records + low,
                    high - low, &run->workspace->record_window);
    if (records)
        piece_write(run->launch, run->unwritten.first_group + first, count, entries,
                    (const uint32_t *)((uintptr_t)records - low * sizeof *records));
    run->is_blind |= !records;
    return count;
}

static void write_unwritten(struct run *run)
{
    if (!run->unwritten.packed)
        return;
    uint64_t start = process_now();
    for (size_t done = 0; done < run->unwritten.job.groups;)
        done += write_window(run, done);
    run->unwritten.packed = nullptr;
    timeline_disturbance(DISTURBANCE_DRAIN, start, run->launch);
}

void run_write_rest(struct run *run, struct trace_outcome *outcome)
{
    write_unwritten(run);
    if (run->untraced) {
        outcome->reason = run->untraced;
        return;
    }
    run->variant->recorded_items += run->grid.items;
    if (run->overflowed)
        *outcome = (struct trace_outcome){.status = CLTRAIL_STATUS_TRUNCATED,
                                          .reason = "some work-groups outgrew the device buffer",
                                          .remedy = "raise --buffer"};
    else if (run->is_blind)
        *outcome = (struct trace_outcome){.status = CLTRAIL_STATUS_TRUNCATED,
                                          .reason = REASON_NOT_READ_BACK};
}

/* Running. */

/* Waits for the queue, and takes over the event of the kernel that was last put on it. */
static cl_int wait_for_kernel(struct run *run, cl_event kernel)
{
    cl_int finished = workspace_finish(run->workspace);
    cl_int status = driver_event_status(kernel);
    if (!run->start)
        driver.clGetEventProfilingInfo(kernel, CL_PROFILING_COMMAND_START, sizeof run->start,
                                       &run->start, nullptr);
    driver.clGetEventProfilingInfo(kernel, CL_PROFILING_COMMAND_END, sizeof run->end, &run->end,
                                   nullptr);
    driver.clReleaseEvent(kernel);
    gather_note_progress();
    return status > CL_COMPLETE ? finished : status;
}

static bool reserve(struct run *run, struct buffer *buffer, size_t words)
{
    struct workspace *workspace = run->workspace;
    return buffer_reserve(buffer, workspace->context, workspace->device, workspace->queue, words,
                          CT_CONTROL_WORDS);
}

/* Where memory is shared, the device fills one buffer while the host writes the other. Elsewhere
 * a second would cost real memory. Null if there is none to be had. */
static struct buffer *next_packed(struct run *run, const struct piece *piece)
{
    struct workspace *workspace = run->workspace;
    const struct device *device = workspace->device;
    struct buffer *packed = &workspace->packed[device->shares_host_memory ? run->passes++ % 2 : 0];
    if (packed == run->unwritten.packed)
        write_unwritten(run);
    size_t words = (size_t)piece->job.records + piece->job.record_words;
    /* Some slack, so that it is not made anew for each slightly larger piece. */
    bool ready = (words <= packed->words || reserve(run, packed, words + words / 8)) &&
                 buffer_zero(packed, workspace->queue, CT_CONTROL_WORDS, nullptr);
    return ready ? packed : nullptr;
}

/* Reads the directory, and returns how many groups are left to run; or `waiting` if it cannot. */
static uint64_t take_stock(struct run *run, const struct piece *piece, const struct buffer *packed,
                           uint64_t waiting)
{
    struct workspace *workspace = run->workspace;
    const uint32_t *words =
        buffer_read(packed, workspace->queue, 0, piece->job.records, &workspace->directory_window);
    if (!words)
        return waiting;
    bool sound;
    const ct_entry *entries = (const ct_entry *)(words + piece->job.directory);
    struct tally tally = piece_tally(entries, piece->job.groups, piece->job.record_words, &sound);
    if (!sound || tally.not_run >= waiting)
        return waiting;
    learn_from_pass(run, piece, waiting - tally.not_run, words[CT_PACKED_POOL_USED], tally);
    run->variant->recorded_bytes += tally.words * sizeof *words;
    run->overflowed |= tally.lost > 0;
    run->unwritten.packed = packed;
    run->unwritten.entries = entries;
    run->unwritten.first_group = piece->first_group;
    run->unwritten.job = piece->job;
    return tally.not_run;
}

static bool reset_frames(struct workspace *workspace, const struct piece *piece)
{
    if (!workspace->work.shared)
        return piece_enqueue_tool(piece, workspace, workspace->queue, workspace->work.memory,
                                  nullptr, nullptr) == CL_SUCCESS;
    for (size_t group = 0; group < piece->job.groups; group++)
        workspace->work.shared[ct_frame_start(piece->layout, group) + CT_FRAME_STATE] = 0;
    return true;
}

static cl_int run_piece(struct run *run, struct piece *piece)
{
    struct workspace *workspace = run->workspace;
    ct_piece *layout = &piece->layout;
    layout->pass = layout->first_pass = workspace_first_pass(workspace);
    if (layout->admit_words != CT_ADMIT_ALL && !reset_frames(workspace, piece))
        layout->admit_words = CT_ADMIT_ALL;
    for (uint64_t waiting = piece->job.groups; waiting; layout->pass++, workspace->passes++) {
        struct buffer *packed = run->is_blind ? nullptr : next_packed(run, piece);
        if (!packed && !run->has_begun)
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        cl_event kernel;
        cl_int status = piece_enqueue(piece, run->build, &run->arguments, workspace->queue,
                                      workspace->work.memory, 0, nullptr, &kernel);
        if (status != CL_SUCCESS)
            return status;
        run->has_begun = true;
        bool is_packed =
            packed && piece_enqueue_tool(piece, workspace, workspace->queue, workspace->work.memory,
                                         packed->memory, nullptr) == CL_SUCCESS;
        if (run->unwritten.packed) {
            driver.clFlush(workspace->queue);
            write_unwritten(run);
        }
        if ((status = wait_for_kernel(run, kernel)) != CL_COMPLETE)
            return status;
        uint64_t left = is_packed ? take_stock(run, piece, packed, waiting) : waiting;
        run->is_blind |= left == waiting;
        waiting = layout->admit_words == CT_ADMIT_ALL ? 0 : left;
        if (run->is_blind)
            layout->admit_words = CT_ADMIT_ALL;
    }
    return CL_COMPLETE;
}

/* Room for any piece of the launch, so that this cannot fail once some have run. */
static bool reserve_work(struct run *run)
{
    uint32_t items = run->grid.group_items;
    uint64_t limit = run->workspace->device->buffer_words, words;
    if (run->shape.has_stream) {
        uint64_t frames = larger(limit / 4, ct_frame_words(run->shape, items, MIN_SLOT_WORDS));
        words = larger(limit, CT_CONTROL_WORDS + frames + MIN_POOL_WORDS);
    } else {
        words = CT_CONTROL_WORDS + ct_frame_words(run->shape, items, 0) *
                                       smaller(run->grid.groups, piece_groups(run, 0));
    }
    return reserve(run, &run->workspace->work, words);
}

static cl_int run_app_kernel(struct run *run)
{
    cl_int status;
    cl_event event = nullptr;
    cl_kernel kernel = driver.clCreateKernel(run->app_program, run->shadow->name, &status);
    if (kernel && (status = arguments_apply(&run->arguments, kernel)) == CL_SUCCESS)
        status = grid_enqueue(&run->grid, run->workspace->queue, kernel, 0, nullptr, &event);
    if (status == CL_SUCCESS)
        status = wait_for_kernel(run, event);
    if (kernel)
        driver.clReleaseKernel(kernel);
    return status;
}

cl_int run_launch(struct run *run)
{
    run->shape = run->variant->summary.shapes[run->build->checked];
    begin_sizing(run);
    cl_int status = reserve_work(run) ? CL_COMPLETE : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    for (uint64_t next = 0; status == CL_COMPLETE && next < run->grid.groups;) {
        struct piece piece = cut_next_piece(run, next);
        status = run_piece(run, &piece);
        next += piece.job.groups;
        run->max_groups = smaller(UINT32_MAX, run->max_groups * PIECE_GROWTH);
    }
    if (status == CL_COMPLETE || run->has_begun)
        return status;
    run->untraced = status == CL_MEM_OBJECT_ALLOCATION_FAILURE
                        ? "the device had no memory for its records"
                        : REASON_NOT_LAUNCHED;
    /* The app's kernel may need the memory. */
    workspace_finish(run->workspace);
    buffer_free(&run->workspace->work);
    return run_app_kernel(run);
}
