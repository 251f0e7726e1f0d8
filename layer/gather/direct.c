#include "layer/gather/direct.h"

#include "layer/gather/piece.h"
#include "layer/process.h"

#include <stdlib.h>

enum {
    BATCHES = 4,
    MAX_BATCH_WORDS = 1 << 20,
    MAX_SHARED_BATCH_WORDS = 4 << 20, /* of which only the pages in use cost anything */
    USUAL_BATCH_WORDS =
        1 << 18, /* it takes no further launch then, so that it stays in the cache */
    ENTRY_WORDS = sizeof(ct_entry) / sizeof(uint32_t),
};

/* One use of a `packed` buffer, whose first quarter holds directories and the rest records. */
struct batch {
    struct buffer *packed;
    size_t directory_end, promised_words;
    /* Under the lock. */
    unsigned launches; /* whose records are not yet written */
    cl_event fence;    /* a user event that the buffer's next use waits for; it then frees this */
};

/* The buffers are used in turn. However far the app runs ahead, the device waits only when it
 * really catches up with the host. */
struct direct_buffers {
    struct buffer work, packed[BATCHES];
    struct batch *latest[BATCHES];
    unsigned current;
    pthread_mutex_t lock;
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
    for (int i = 0; i < BATCHES; i++) {
        buffer_free(&buffers->packed[i]);
        free(buffers->latest[i]);
    }
    pthread_mutex_destroy(&buffers->lock);
    free(buffers);
}

static size_t batch_words(const struct device *device)
{
    size_t most = device->shares_host_memory ? MAX_SHARED_BATCH_WORDS : MAX_BATCH_WORDS;
    return device->buffer_words / BATCHES < most ? device->buffer_words / BATCHES : most;
}

static bool has_room(const struct batch *batch, size_t words, uint64_t groups, uint64_t bound)
{
    return batch->directory_end + groups * ENTRY_WORDS <= words / 4 &&
           batch->promised_words + groups * bound <= words - words / 4;
}

static bool is_closed(const struct batch *batch)
{
    return batch->promised_words >= USUAL_BATCH_WORDS;
}

/* Clears the buffer's directories once its last use is over, for zeros are what shows that a launch
 * never ran. On success that use is no longer the caller's. */
static bool enqueue_reuse(struct queue *queue, struct batch *last)
{
    struct direct_buffers *buffers = queue->direct;
    cl_event fence = nullptr;
    pthread_mutex_lock(&buffers->lock);
    bool is_over = !last->launches;
    if (!is_over && !queue->device->is_serial)
        fence = driver.clCreateUserEvent(queue->workspace->context, nullptr);
    bool enqueued = (is_over || fence) &&
                    buffer_zero(last->packed, queue->object.handle, last->directory_end, fence);
    last->fence = enqueued ? fence : nullptr;
    pthread_mutex_unlock(&buffers->lock);
    if (!enqueued && fence)
        driver.clReleaseEvent(fence);
    if (enqueued && is_over)
        free(last);
    return enqueued;
}

static struct batch *batch_with_room(struct queue *queue, uint64_t groups, uint64_t bound)
{
    struct direct_buffers *buffers = queue->direct;
    size_t words = batch_words(queue->device);
    struct batch *batch = buffers->latest[buffers->current];
    if (batch && !is_closed(batch) && has_room(batch, words, groups, bound))
        return batch;
    unsigned next = batch ? (buffers->current + 1) % BATCHES : 0;
    struct buffer *packed = &buffers->packed[next];
    if (!(batch = malloc(sizeof *batch)) ||
        !(buffers->latest[next] ? enqueue_reuse(queue, buffers->latest[next])
                                : buffer_reserve(packed, queue->workspace->context, queue->device,
                                                 queue->object.handle, words, words / 4))) {
        free(batch);
        return nullptr;
    }
    *batch = (struct batch){.packed = packed, .directory_end = CT_CONTROL_WORDS};
    buffers->current = next;
    return buffers->latest[next] = batch;
}

static void leave_batch(struct direct_buffers *buffers, struct batch *batch)
{
    pthread_mutex_lock(&buffers->lock);
    cl_event fence = --batch->launches ? nullptr : batch->fence;
    pthread_mutex_unlock(&buffers->lock);
    if (!fence)
        return;
    driver.clSetUserEventStatus(fence, CL_COMPLETE);
    driver.clReleaseEvent(fence);
    free(batch);
}

/* The batch as far as it is used. One read serves all of a round's launches. */
static const uint32_t *read_batch(const struct direct_job *direct)
{
    struct workspace *workspace = direct->job.queue->workspace;
    const struct buffer *packed = direct->batch->packed;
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
    workspace->batch_in_window = words ? packed : nullptr;
    workspace->batch_window_round = direct->job.round;
    timeline_disturbance(DISTURBANCE_DRAIN, start, direct->job.launch);
    return words;
}

static void write_records(struct direct_job *direct)
{
    const ct_pack_job *pack = &direct->pack;
    const uint32_t *words = direct->packed ? read_batch(direct) : nullptr;
    struct tally tally = {.lost = pack->groups};
    bool sound = false;
    if (words) {
        const ct_entry *entries = (const ct_entry *)(words + pack->directory);
        size_t readable =
            direct->batch->packed->shared ? pack->record_words : words[CT_PACKED_USED];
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
    leave_batch(job->queue->direct, direct->batch);
    object_unref(direct->executable);
}

static bool prepare_buffers(struct queue *queue)
{
    if (!queue->direct && (queue->direct = calloc(1, sizeof *queue->direct)))
        pthread_mutex_init(&queue->direct->lock, nullptr);
    return queue->direct &&
           buffer_reserve(&queue->direct->work, queue->workspace->context, queue->device,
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
    struct direct_job *direct = batch ? calloc(1, sizeof *direct) : nullptr;
    if (!direct)
        return false;

    struct piece piece = piece_cut(grid, 0, grid->groups, shape, 0);
    piece.layout.pass = piece.layout.first_pass = workspace_first_pass(queue->workspace);
    piece_thin(&piece, launch->kept);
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
                                        batch->packed->memory, &direct->job.due) == CL_SUCCESS;
    if (!direct->packed)
        driver.clRetainEvent(direct->job.due = launch->event);
    batch->directory_end += grid->groups * ENTRY_WORDS;
    batch->promised_words += grid->groups * bound;
    direct->job.is_urgent = is_closed(batch) || !has_room(batch, words, grid->groups, bound);
    pthread_mutex_lock(&queue->direct->lock);
    batch->launches++;
    pthread_mutex_unlock(&queue->direct->lock);
    /* The app may wait for its own event only, which need not submit ct_pack. */
    if (!queue->device->is_serial)
        driver.clFlush(queue->object.handle);
    gather_submit(&direct->job, launch->wait_count, launch->waits);
    return true;
}
