#include "layer/gather/direct.h"

#include "layer/gather/piece.h"
#include "layer/process.h"

#include <stdlib.h>

enum { BATCHES = 4, MAX_BATCH_WORDS = 1 << 20, ENTRY_WORDS = sizeof(ct_entry) / sizeof(uint32_t) };

/* A `packed` buffer: its first quarter holds directories, and the rest records. */
struct batch {
    struct buffer packed;
    size_t directory_end, promised_words;
    atomic_uint launches; /* whose records are not yet written */
};

struct direct_buffers {
    struct buffer work;
    struct batch batches[BATCHES];
    unsigned current;
};

struct direct_job {
    struct job job;
    struct batch *batch;
    ct_pack_job pack;
    struct executable *executable;
    struct variant *variant;
    uint64_t items;
    bool packed; /* ct_pack was enqueued */
};

void direct_buffers_free(struct direct_buffers *buffers)
{
    if (!buffers)
        return;
    buffer_free(&buffers->work);
    for (int i = 0; i < BATCHES; i++)
        buffer_free(&buffers->batches[i].packed);
    free(buffers);
}

static size_t batch_words(const struct device *device)
{
    return device->buffer_words / BATCHES < MAX_BATCH_WORDS ? device->buffer_words / BATCHES
                                                            : MAX_BATCH_WORDS;
}

static bool has_room(const struct batch *batch, size_t words, uint64_t groups, uint64_t bound)
{
    return batch->directory_end + groups * ENTRY_WORDS <= words / 4 &&
           batch->promised_words + groups * bound <= words - words / 4;
}

/* Null if every batch is still waiting to be read. */
static struct batch *batch_with_room(struct queue *queue, uint64_t groups, uint64_t bound)
{
    struct direct_buffers *buffers = queue->direct;
    size_t words = batch_words(queue->device);
    struct batch *batch = &buffers->batches[buffers->current];
    if (batch->packed.memory && has_room(batch, words, groups, bound))
        return batch;
    for (buffers->current = 0; buffers->batches[buffers->current].launches;)
        if (++buffers->current == BATCHES) {
            buffers->current = 0;
            return NULL;
        }
    batch = &buffers->batches[buffers->current];
    /* A directory of zeros is what shows that a launch never ran. */
    bool ready = batch->packed.memory
                     ? buffer_zero(&batch->packed, queue->object.handle, batch->directory_end)
                     : buffer_reserve(&batch->packed, queue->workspace->context, queue->device,
                                      queue->object.handle, words, words / 4);
    if (!ready)
        return NULL;
    batch->directory_end = CT_CONTROL_WORDS;
    batch->promised_words = 0;
    return batch;
}

/* The batch as far as it is used. One read serves all of a round's launches. */
static const uint32_t *read_batch(const struct direct_job *direct)
{
    struct workspace *workspace = direct->job.queue->workspace;
    const struct buffer *packed = &direct->batch->packed;
    if (packed->shared)
        return packed->shared;
    if (workspace->batch_in_window == packed && workspace->batch_window_round == direct->job.round)
        return workspace->batch_window.data;
    uint64_t start = process_now();
    const uint32_t *words =
        buffer_read(packed, workspace->queue, CT_PACKED_USED, 1, &workspace->batch_window);
    if (words)
        words = buffer_read(packed, workspace->queue, 0, (size_t)direct->pack.records + words[0],
                            &workspace->batch_window);
    workspace->batch_in_window = words ? packed : NULL;
    workspace->batch_window_round = direct->job.round;
    timeline_disturbance(DISTURBANCE_DRAIN, start, direct->job.launch);
    return words;
}

static void write_records(struct direct_job *direct)
{
    const ct_pack_job *pack = &direct->pack;
    const uint32_t *words = direct->packed ? read_batch(direct) : NULL;
    struct tally tally = {.lost = pack->groups};
    bool sound = false;
    if (words) {
        const ct_entry *entries = (const ct_entry *)(words + pack->directory);
        size_t readable = direct->batch->packed.shared ? pack->record_words : words[CT_PACKED_USED];
        tally = piece_tally(entries, pack->groups, readable, &sound);
        if (sound)
            piece_write(direct->job.launch, 0, pack->groups, entries, words + pack->records);
    }
    direct->variant->recorded_bytes += tally.words * sizeof(uint32_t);
    direct->variant->recorded_items += direct->items;
    if (tally.not_run == pack->groups)
        direct->job.outcome.status = CLTRAIL_STATUS_FAILED;
    else if (!sound || tally.lost || tally.not_run)
        direct->job.outcome = (struct trace_outcome){.status = CLTRAIL_STATUS_TRUNCATED,
                                                     .reason = REASON_NOT_READ_BACK};
}

static void finish(struct job *job, cl_int status)
{
    struct direct_job *direct = (struct direct_job *)job;
    if (status == CL_COMPLETE)
        write_records(direct);
    direct->batch->launches--;
    object_unref(direct->executable);
}

static bool prepare_buffers(struct queue *queue)
{
    if (!queue->direct && !(queue->direct = calloc(1, sizeof *queue->direct)))
        return false;
    return buffer_reserve(&queue->direct->work, queue->workspace->context, queue->device,
                          queue->object.handle, batch_words(queue->device), CT_CONTROL_WORDS);
}

bool direct_enqueue(struct launch *launch)
{
    struct queue *queue = launch->queue;
    const struct grid *grid = &launch->grid;
    ct_shape shape = launch->variant->summary.shapes[launch->build->checked];
    size_t words = batch_words(queue->device);
    uint64_t bound = ct_record_bound(shape, grid->group_items, 0);
    const struct batch empty = {.directory_end = CT_CONTROL_WORDS};
    if (!queue->in_order || shape.has_stream || launch->is_task || grid->groups > words ||
        !has_room(&empty, words, grid->groups, bound) || !prepare_buffers(queue))
        return false;
    struct batch *batch = batch_with_room(queue, grid->groups, bound);
    struct direct_job *direct = batch ? calloc(1, sizeof *direct) : NULL;
    if (!direct)
        return false;

    struct piece piece = piece_cut(grid, 0, grid->groups, shape, 0);
    piece.layout.pass = piece.layout.first_pass = workspace_first_pass(queue->workspace);
    piece.job.keep_every = launch->keep_every;
    piece.job.directory = (uint32_t)batch->directory_end;
    piece.job.records = (uint32_t)(words / 4);
    piece.job.record_words = (uint32_t)(words - words / 4);
    cl_mem work = queue->direct->work.memory;
    if (piece_enqueue(&piece, launch->build, &launch->kernel->arguments, queue->object.handle, work,
                      launch->wait_count, launch->waits, &launch->event) != CL_SUCCESS) {
        free(direct);
        return false;
    }
    *direct =
        (struct direct_job){.job = {.queue = queue, .launch = launch->number, .finish = finish},
                            .batch = batch,
                            .pack = piece.job,
                            .executable = object_ref(launch->executable),
                            .variant = launch->variant,
                            .items = grid->items};
    direct->packed = piece_enqueue_tool(&piece, queue->workspace, queue->object.handle, work,
                                        batch->packed.memory, &direct->job.due) == CL_SUCCESS;
    if (!direct->packed)
        driver.clRetainEvent(direct->job.due = launch->event);
    batch->directory_end += grid->groups * ENTRY_WORDS;
    batch->promised_words += grid->groups * bound;
    batch->launches++;
    /* The app may wait for its own event only, which need not submit ct_pack. */
    if (!queue->device->is_serial)
        driver.clFlush(queue->object.handle);
    gather_submit(&direct->job, launch->wait_count, launch->waits);
    return true;
}
