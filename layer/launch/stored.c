#include "layer/launch/stored.h"

#include "layer/gather/gate.h"
#include "layer/gather/workspace.h"
#include "layer/objects/event.h"
#include "layer/process.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_STORED_BYTES = 1 << 30, /* a reader holds it in memory */
    GATE_BYTES = 16 << 10,      /* the time that taking a copy costs, as bytes recorded */
    /* The first copies for a parameter are taken on trust, up to this many times what one launch is
     * thought to save: most index buffers are used again, and guesses know no trip counts. */
    TRUST = 32,
    TRUSTED_COPIES = 2,
    REPEAT_DISCOUNT = 8, /* a copy that equals the last takes no space, and little time */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t epoch;
static atomic_bool reuse_stopped;

void stored_forget_all(void)
{
    epoch++;
}

void stored_stop_reusing(void)
{
    reuse_stopped = true;
}

/* Writes. */

void write_history_clear(struct write_history *history)
{
    for (int i = 0; i < MAX_WRITERS; i++) {
        pthread_mutex_lock(&lock);
        struct queue *queue = history->writers[i].queue;
        history->writers[i].queue = nullptr;
        pthread_mutex_unlock(&lock);
        object_unref(queue);
    }
}

/* Returns a reference for the caller to drop once it has unlocked. */
static struct queue *add_writer(struct write_history *history, struct queue *queue)
{
    int slot = -1;
    for (int i = MAX_WRITERS - 1; i >= 0; i--) {
        struct queue *writer = history->writers[i].queue;
        if (writer == queue) {
            history->writers[i].writes = ++queue->writes;
            return nullptr;
        }
        if (!writer || writer->settled_writes >= history->writers[i].writes)
            slot = i;
    }
    if (slot < 0) {
        history->foreign = true;
        return nullptr;
    }
    struct queue *replaced = history->writers[slot].queue;
    history->writers[slot].queue = object_ref(queue);
    history->writers[slot].writes = ++queue->writes;
    return replaced;
}

static void note_write(struct memory *memory, struct queue *queue, bool closes)
{
    struct write_history *history = &memory->root->history;
    pthread_mutex_lock(&lock);
    history->version++;
    history->open_writes -= closes && history->open_writes;
    struct queue *replaced = queue ? add_writer(history, queue) : nullptr;
    pthread_mutex_unlock(&lock);
    object_unref(replaced);
}

void stored_begin_write(struct memory *memory)
{
    pthread_mutex_lock(&lock);
    memory->root->history.open_writes++;
    pthread_mutex_unlock(&lock);
}

void stored_end_write(struct memory *memory, struct queue *queue)
{
    note_write(memory, queue, true);
}

uint64_t stored_version(const struct memory *memory)
{
    pthread_mutex_lock(&lock);
    uint64_t version = memory->root->history.version;
    pthread_mutex_unlock(&lock);
    return version;
}

static bool may_write(const struct launch *launch, cl_uint parameter)
{
    const struct shadow_summary *summary = launch->plain ? &launch->plain->summary : nullptr;
    return !summary || summary->writes_anywhere || parameter >= SHADOW_MASK_PARAMETERS ||
           summary->written >> parameter & 1;
}

void stored_note_launch(const struct launch *launch)
{
    const struct arguments *arguments = &launch->kernel->arguments;
    for (cl_uint i = 0; i < arguments->count; i++)
        if (arguments->list[i].memory && may_write(launch, i))
            note_write(arguments->list[i].memory, launch->queue, false);
    if (arguments->incomplete || (launch->plain && launch->plain->summary.writes_anywhere))
        stored_forget_all();
}

/* Choosing. */

/* Whether the launch must see the buffer as every write so far leaves it, and no later write. While
 * a user event is unset, a write that is enqueued later on another queue could come first. */
static bool is_quiet(const struct memory *memory, const struct queue *queue)
{
    const struct write_history *history = &memory->root->history;
    if (history->foreign || history->open_writes || reuse_stopped || user_events_are_unset())
        return false;
    for (int i = 0; i < MAX_WRITERS; i++) {
        struct queue *writer = history->writers[i].queue;
        if (writer && !(writer == queue && queue->in_order) &&
            !queue_has_settled(writer, history->writers[i].writes))
            return false;
    }
    return true;
}

static struct stored_copy *current_copy(struct memory *memory)
{
    struct stored_copy *copy = &memory->copy;
    if (copy->version != memory->root->history.version || copy->epoch != epoch)
        *copy = (struct stored_copy){.version = memory->root->history.version, .epoch = epoch};
    return copy;
}

/* A launch on another queue could end, and the app write the buffer, before the copy is taken. */
static bool can_reuse(const struct stored_copy *copy, const struct queue *queue)
{
    return copy->stored && (!copy->taker || copy->taker == queue);
}

/* Two arguments can share memory through one allocation, or through the host's address space. */
static uint64_t host_address(const struct launch *launch, cl_uint parameter)
{
    const struct memory *memory = launch->kernel->arguments.list[parameter].memory;
    const struct cltrail_argument *argument = &launch->arguments[parameter];
    if (argument->kind == CLTRAIL_ARGUMENT_SHARED)
        return argument->memory + argument->offset;
    return memory && memory->root->host_address ? memory->root->host_address + argument->offset : 0;
}

static bool may_overlap(const struct launch *launch, cl_uint buffer, cl_uint other)
{
    const struct cltrail_argument *a = &launch->arguments[buffer], *b = &launch->arguments[other];
    uint64_t a_start = host_address(launch, buffer), b_start = host_address(launch, other);
    if (!a_start || !b_start) {
        if (b->kind == CLTRAIL_ARGUMENT_SHARED || a->memory != b->memory)
            return false;
        a_start = a->offset;
        b_start = b->offset;
    }
    bool is_exact = b->kind == CLTRAIL_ARGUMENT_BUFFER;
    return !is_exact || (a_start < b_start + b->size && b_start < a_start + a->size);
}

static bool stays_unchanged_during(const struct launch *launch, cl_uint parameter)
{
    for (cl_uint other = 0; other < launch->record.argument_count; other++)
        if (may_write(launch, other) && may_overlap(launch, parameter, other))
            return false;
    return true;
}

/* The instrumenter's guess, scaled by what this kernel has really recorded with nothing stored. */
static double saved_bytes(const struct launch *launch, cl_uint parameter)
{
    const struct variant *plain = launch->plain;
    double per_item = plain->summary.saved_bits[parameter] / 8.0, guessed = 0;
    uint64_t items = plain->recorded_items;
    for (int i = 0; items && i < SHADOW_MASK_PARAMETERS; i++)
        guessed += plain->summary.saved_bits[i] / 8.0;
    if (items)
        per_item *= (double)plain->recorded_bytes / (double)items / guessed;
    return per_item * (double)launch->grid.items;
}

/* Recording goes on until it has cost as much as a copy would. */
static bool is_worth_storing(const struct launch *launch, cl_uint parameter, struct memory *memory)
{
    struct stored_copy *copy = current_copy(memory);
    uint8_t *unused_copies = &launch->shadow->unused_copies[parameter];
    bool is_quiet_now = is_quiet(memory, launch->queue);
    if (can_reuse(copy, launch->queue) && is_quiet_now) {
        *unused_copies = 0;
        return true;
    }
    if (!launch->queue->in_order || !gate_is_possible(launch->queue))
        return false;
    double saved = saved_bytes(launch, parameter), size = (double)memory->description.size;
    if (copy->was_copied && !copy->changes_unseen && !is_quiet_now)
        return saved * REPEAT_DISCOUNT >= size + GATE_BYTES;
    if (*unused_copies < TRUSTED_COPIES && saved * TRUST >= size)
        return true;
    copy->recorded_bytes = (is_quiet_now ? copy->recorded_bytes : 0) + (uint64_t)saved;
    return (double)copy->recorded_bytes >= size + GATE_BYTES;
}

uint64_t stored_offer(struct launch *launch)
{
    const struct arguments *arguments = &launch->kernel->arguments;
    uint64_t offered = 0;
    if (process_options()->record_all)
        return 0;
    for (cl_uint i = 0; i < arguments->count && i < SHADOW_MASK_PARAMETERS; i++) {
        const struct cltrail_argument *argument = &launch->arguments[i];
        if (!launch->plain->summary.saved_bits[i] || argument->kind != CLTRAIL_ARGUMENT_BUFFER ||
            argument->size > MAX_STORED_BYTES || !stays_unchanged_during(launch, i))
            continue;
        pthread_mutex_lock(&lock);
        offered |= (uint64_t)is_worth_storing(launch, i, arguments->list[i].memory) << i;
        pthread_mutex_unlock(&lock);
    }
    return offered;
}

/* Copying. */

static uint64_t assign_copy(struct launch *launch, cl_uint parameter)
{
    struct memory *memory = launch->kernel->arguments.list[parameter].memory;
    struct stored_copy *copy = current_copy(memory);
    bool reusable = is_quiet(memory, launch->queue);
    if (reusable && can_reuse(copy, launch->queue))
        return copy->stored;
    struct copy_order *order = launch->queue->in_order ? malloc(sizeof *order) : nullptr;
    if (!order)
        return 0;
    *order = (struct copy_order){.next = launch->copies,
                                 .memory = object_ref(memory),
                                 .stored = trace_new_stored(process_writer()),
                                 .wants_hash = !reusable,
                                 .follows_copy = copy->was_copied};
    driver.clRetainMemObject(memory->object.handle);
    launch->copies = order;
    copy->stored = reusable ? order->stored : 0;
    copy->taker = launch->queue;
    copy->was_copied = true;
    launch->shadow->unused_copies[parameter] +=
        launch->shadow->unused_copies[parameter] < TRUSTED_COPIES;
    return order->stored;
}

bool stored_assign(struct launch *launch, uint64_t parameters)
{
    cl_uint count = launch->record.argument_count;
    bool assigned = !workspace_open(launch->queue->workspace);
    pthread_mutex_lock(&lock);
    for (cl_uint i = 0; assigned && i < count && i < SHADOW_MASK_PARAMETERS; i++)
        if (parameters >> i & 1)
            assigned = (launch->arguments[i].stored = assign_copy(launch, i)) != 0;
    pthread_mutex_unlock(&lock);
    if (assigned)
        return true;
    for (cl_uint i = 0; i < count; i++)
        launch->arguments[i].stored = 0;
    copy_orders_cancel(launch->copies);
    launch->copies = nullptr;
    return false;
}

void copy_order_finish(struct copy_order *order)
{
    struct stored_copy *copy = &order->memory->copy;
    pthread_mutex_lock(&lock);
    if (copy->stored == order->stored) {
        copy->stored = order->failed ? 0 : copy->stored;
        copy->taker = nullptr;
    }
    if (order->wants_hash && !order->failed) {
        copy->changes_unseen = order->follows_copy && copy->hash != order->hash;
        copy->hash = order->hash;
    }
    pthread_mutex_unlock(&lock);
    object_unref(order->memory);
    free(order);
}

void copy_orders_cancel(struct copy_order *orders)
{
    for (struct copy_order *order = orders, *next; order; order = next) {
        next = order->next;
        order->failed = true;
        driver.clReleaseMemObject(order->memory->object.handle);
        copy_order_finish(order);
    }
}
