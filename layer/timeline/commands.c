#include "layer/timeline/commands.h"

#include "layer/timeline/log.h"
#include "layer/timeline/placement.h"
#include "layer/timeline/pool.h"
#include "layer/timeline/worker.h"

#include <errno.h>
#include <stdatomic.h>
#include <time.h>
#include <utlist.h>

enum {
    BATCH = 256,       /* commands between wakings of the worker: NVIDIA slows with live events */
    BACKLOG = 1 << 14, /* with more pending, enqueuing threads help to collect */
    PATIENCE_NS = 200 * 1000 * 1000,
};

struct mapping {
    const void *pointer;
    uint64_t bytes;
    UT_hash_handle hh;
};

static struct commands {
    uint64_t count, pending;
    struct command *by_event; /* those whose events the app holds */
    struct queue *active;
    struct mapping *mappings;
    pthread_mutex_t collecting; /* taken before objects_lock */
} commands;

static thread_local bool is_collecting;
static atomic_bool app_awaits_destructors;

static struct command *find_command(cl_event event)
{
    struct command *command;
    HASH_FIND_PTR(commands.by_event, &event, command);
    return command;
}

static void unreference(struct command *command)
{
    if (!--command->references)
        pool_give(command);
}

void command_retire(struct command *command)
{
    for (cl_uint i = 0; i < command->after_count; i++)
        unreference(command->after[i]);
    queue_unreference(command->queue);
    unreference(command);
}

static void app_takes_event(struct command *command)
{
    command->app_references = 1;
    command->references++;
    HASH_ADD_PTR(commands.by_event, event, command);
}

/* On an in-order queue, the commands before it have ended too. */
static void mark_done(struct command *command, uint64_t now)
{
    while (command && !command->collected && !command->seen_done) {
        command->seen_done = now;
        if (command->queue->out_of_order || command == command->queue->pending)
            break;
        /* Two threads' enqueues may be listed in the other order than the driver's. */
        if (command->prev->call_end > command->call_begin)
            break;
        command = command->prev;
    }
}

static uint64_t product(const size_t *sizes, cl_uint count)
{
    uint64_t result = 1;
    for (cl_uint i = 0; i < count; i++)
        result *= sizes[i];
    return result;
}

static uint64_t amount_of(const struct enqueue *enqueue)
{
    if (enqueue->kind == KIND_KERNEL)
        return enqueue->global_size ? product(enqueue->global_size, enqueue->dimensions)
                                    : !enqueue->dimensions;
    if (!enqueue->region)
        return kind_is_transfer(enqueue->kind) ? enqueue->bytes : 0;
    size_t pixel = 1;
    if (enqueue->image)
        below->clGetImageInfo(enqueue->image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, nullptr);
    return pixel * product(enqueue->region, 3);
}

/* An unmap names no size, so it takes its map's. */
static void match_mapping(struct command *command, const void *pointer)
{
    struct mapping *mapping;
    HASH_FIND_PTR(commands.mappings, &pointer, mapping);
    if (command->kind == KIND_UNMAP && mapping) {
        command->amount = mapping->bytes;
        HASH_DEL(commands.mappings, mapping);
        free(mapping);
    } else if (command->kind == KIND_MAP && mapping) {
        mapping->bytes = command->amount;
    } else if (command->kind == KIND_MAP && (mapping = malloc(sizeof *mapping))) {
        *mapping = (struct mapping){.pointer = pointer, .bytes = command->amount};
        HASH_ADD_PTR(commands.mappings, pointer, mapping);
    }
}

static struct command *new_command(const struct enqueue *enqueue, const char *name, uint64_t amount)
{
    struct command *command = pool_take(enqueue->wait_count);
    if (!command)
        return nullptr;
    *command = (struct command){
        .name = name,
        .kind = enqueue->kind,
        .launch = NO_LAUNCH,
        .amount = amount,
        .call_begin = enqueue->begin,
        .call_end = enqueue->end,
        .event = enqueue->event,
        .references = 1,
        .after_room = enqueue->wait_count,
    };
    if (enqueue->kind == KIND_KERNEL) {
        command->launch = last_launch.number;
        command->flags = last_launch.disturbed ? COMMAND_DISTURBED : 0;
        if (enqueue->local_size)
            command->group_items = product(enqueue->local_size, enqueue->dimensions);
    }
    return command;
}

static void link_command(struct command *command, struct queue *queue,
                         const struct enqueue *enqueue)
{
    command->id = ++commands.count;
    command->queue = queue;
    queue->references++;
    for (cl_uint i = 0; enqueue->wait_list && i < enqueue->wait_count; i++) {
        struct command *cause = find_command(enqueue->wait_list[i]);
        if (cause) {
            cause->references++;
            command->after[command->after_count++] = cause;
        }
    }
    if (enqueue->mapped)
        match_mapping(command, enqueue->mapped);
    if (enqueue->app_holds_event)
        app_takes_event(command);
    DL_APPEND(queue->pending, command);
    commands.pending++;
    if (!queue->is_active) {
        queue->is_active = true;
        queue->references++;
        DL_APPEND(commands.active, queue);
    }
    if (enqueue->blocking)
        mark_done(command, enqueue->end);
}

/* True once in a batch on average, but at no steady interval: that would add a period of ours to
 * the app's times. */
static bool ends_batch(uint64_t id)
{
    uint64_t mixed = id * id * UINT64_C(0x9E3779B97F4A7C15);
    return (mixed >> 40) % BATCH == 0;
}

uint64_t command_add(const struct enqueue *enqueue)
{
    if (!enqueue->event)
        return 0;
    int error = errno;
    cl_command_queue handle = enqueue->queue;
    if (!handle) /* a command buffer's */
        below->clGetEventInfo(enqueue->event, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle,
                              nullptr);
    uint64_t amount = amount_of(enqueue);

    pthread_mutex_lock(&objects_lock);
    const char *name = enqueue->kernel ? kernel_name(enqueue->kernel) : enqueue->function;
    struct queue *queue = name ? queue_find_or_add(handle) : nullptr;
    struct command *command = queue ? new_command(enqueue, name, amount) : nullptr;
    if (command)
        link_command(command, queue, enqueue);
    uint64_t id = command ? command->id : 0;
    bool behind = commands.pending > BACKLOG;
    pthread_mutex_unlock(&objects_lock);

    if (!id) {
        if (!enqueue->app_holds_event)
            below->clReleaseEvent(enqueue->event);
        log_out_of_memory();
    } else if ((behind && ends_batch(id)) || (enqueue->blocking && !worker_collects())) {
        commands_collect_awaited();
    } else if (ends_batch(id)) {
        worker_wake();
    }
    errno = error;
    return id;
}

/* False if it has not ended. */
static bool read_times(struct command *command)
{
    cl_int state = CL_QUEUED;
    cl_int error = below->clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                         sizeof state, &state, nullptr);
    if (!error && state > CL_COMPLETE)
        return false;
    command->status = error ? error : state;
    error = command->status;
    for (cl_uint i = 0; i < TIME_COUNT && !error; i++)
        error = below->clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_QUEUED + i,
                                               sizeof(cl_ulong), &command->times[i], nullptr);
    if (error)
        command->flags |= COMMAND_UNTIMED;
    return true;
}

/* Returns its event if that is now ours to release. */
static cl_event take_command(struct command *command, uint64_t now)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's invariants
    DL_DELETE(command->queue->pending, command);
    commands.pending--;
    command->collected = true;
    if (!command->seen_done)
        command->seen_done = now;
    return command->app_references ? nullptr : command->event;
}

/* Called with objects_lock, which it drops while it calls the driver. Returns whether to go on. */
static bool collect_batch(struct queue *queue, bool only_awaited)
{
    struct command *batch[BATCH];
    cl_event events[BATCH];
    size_t listed = 0, ended = 0, passed = 0;
    for (struct command *at = queue->pending; at && listed < BATCH && passed < BATCH; at = at->next)
        if (at->seen_done || !only_awaited)
            batch[listed++] = at;
        else
            passed++;
    pthread_mutex_unlock(&objects_lock);
    for (size_t i = 0; i < listed; i++)
        if (read_times(batch[i]))
            batch[ended++] = batch[i];
        else if (!queue->out_of_order && i > ended)
            break; /* not at the first: one may be listed before its turn, or have been lost */

    pthread_mutex_lock(&objects_lock);
    uint64_t now = process_now();
    for (size_t i = 0; i < ended; i++)
        events[i] = take_command(batch[i], now);
    pthread_mutex_unlock(&objects_lock);
    placement_add(batch, ended);
    for (size_t i = 0; i < ended; i++)
        if (events[i])
            below->clReleaseEvent(events[i]);
    pthread_mutex_lock(&objects_lock);
    return listed == BATCH && ended;
}

/* Releasing an event can run the app's destructor callbacks, which may come back here, or wait for
 * a thread that is here. So this neither nests nor waits long. */
static bool begin_collecting(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += (limit.tv_nsec + PATIENCE_NS) / 1000000000;
    limit.tv_nsec = (limit.tv_nsec + PATIENCE_NS) % 1000000000;
    if (is_collecting || pthread_mutex_timedlock(&commands.collecting, &limit) != 0)
        return false;
    is_collecting = true;
    pthread_mutex_lock(&objects_lock);
    return true;
}

static void end_collecting(void)
{
    pthread_mutex_unlock(&objects_lock);
    is_collecting = false;
    pthread_mutex_unlock(&commands.collecting);
}

static void collect(bool only_awaited)
{
    if (!begin_collecting())
        return;
    uint64_t last = commands.count; /* so that a busy app cannot keep us here */
    for (struct queue *queue = commands.active, *next; queue; queue = next) {
        while (queue->pending && queue->pending->id <= last && collect_batch(queue, only_awaited))
            ;
        next = queue->next;
        if (!queue->pending) {
            DL_DELETE(commands.active, queue);
            queue->is_active = false;
            queue_unreference(queue);
        }
    }
    end_collecting();
}

void commands_collect(void)
{
    collect(false);
}

void commands_collect_awaited(void)
{
    int error = errno;
    collect(true);
    errno = error;
}

void commands_abandon(void)
{
    if (!begin_collecting())
        return;
    for (struct queue *queue = commands.active; queue; queue = queue->next)
        while (queue->pending) {
            struct command *command = queue->pending;
            command->flags |= COMMAND_UNTIMED | (command->seen_done ? 0 : COMMAND_UNFINISHED);
            take_command(command, process_now());
            pthread_mutex_unlock(&objects_lock);
            placement_add(&command, 1);
            pthread_mutex_lock(&objects_lock);
        }
    end_collecting();
}

static void note_done(const cl_event *events, cl_uint count)
{
    uint64_t now = process_now();
    pthread_mutex_lock(&objects_lock);
    for (cl_uint i = 0; i < count; i++)
        mark_done(find_command(events[i]), now);
    pthread_mutex_unlock(&objects_lock);
    if (!worker_collects())
        commands_collect_awaited();
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
    cl_int status = below->clWaitForEvents(count, events);
    if (status == CL_SUCCESS)
        note_done(events, count);
    return status;
}

static cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info name, size_t room,
                                         void *value, size_t *size)
{
    cl_int status = below->clGetEventInfo(event, name, room, value, size);
    if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value &&
        *(cl_int *)value == CL_COMPLETE)
        note_done(&event, 1);
    return status;
}

static cl_int CL_API_CALL finish(cl_command_queue handle)
{
    uint64_t begin = process_now();
    cl_int status = below->clFinish(handle);
    pthread_mutex_lock(&objects_lock);
    uint64_t now = process_now();
    struct queue *queue = status == CL_SUCCESS ? queue_find(handle) : nullptr;
    if (queue && queue->pending) {
        /* All that is older than the last clFinish's mark has been marked. */
        struct command *at = queue->pending;
        do {
            at = at->prev;
            if (at->call_end <= begin && !at->seen_done)
                at->seen_done = now;
        } while (at != queue->pending && at->call_end >= queue->last_finish);
        queue->last_finish = begin;
    }
    pthread_mutex_unlock(&objects_lock);
    if (!worker_collects())
        commands_collect_awaited();
    return status;
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *error)
{
    cl_event event = below->clCreateUserEvent(context, error);
    pthread_mutex_lock(&objects_lock);
    struct command *command = event ? pool_take(0) : nullptr;
    if (command) {
        *command = (struct command){.event = event, .collected = true};
        app_takes_event(command);
    }
    pthread_mutex_unlock(&objects_lock);
    return event;
}

static cl_int CL_API_CALL set_user_event_status(cl_event event, cl_int state)
{
    pthread_mutex_lock(&objects_lock);
    struct command *command = find_command(event);
    if (command && !command->queue && !command->times[TIME_END] && state <= CL_COMPLETE)
        command->times[TIME_END] = process_now();
    pthread_mutex_unlock(&objects_lock);
    return below->clSetUserEventStatus(event, state);
}

static cl_int CL_API_CALL retain_event(cl_event event)
{
    pthread_mutex_lock(&objects_lock);
    struct command *command = find_command(event);
    if (command)
        command->app_references++;
    pthread_mutex_unlock(&objects_lock);
    return below->clRetainEvent(event);
}

static cl_int CL_API_CALL release_event(cl_event event)
{
    bool ours_now = false;
    pthread_mutex_lock(&objects_lock);
    struct command *command = find_command(event);
    if (command && !--command->app_references) {
        HASH_DEL(commands.by_event, command);
        ours_now = !command->collected;
        unreference(command);
    }
    pthread_mutex_unlock(&objects_lock);
    return ours_now ? CL_SUCCESS : below->clReleaseEvent(event);
}

static cl_int CL_API_CALL release_kernel(cl_kernel kernel)
{
    pthread_mutex_lock(&objects_lock);
    kernel_forget(kernel);
    pthread_mutex_unlock(&objects_lock);
    return below->clReleaseKernel(kernel);
}

/* Events may keep their context, queue and memory alive. We let go of them before the app could
 * notice. */

static cl_int CL_API_CALL release_context(cl_context context)
{
    commands_collect_awaited();
    return below->clReleaseContext(context);
}

static cl_int CL_API_CALL get_context_info(cl_context context, cl_context_info name, size_t room,
                                           void *value, size_t *size)
{
    if (name == CL_CONTEXT_REFERENCE_COUNT)
        commands_collect_awaited();
    return below->clGetContextInfo(context, name, room, value, size);
}

static cl_int CL_API_CALL set_memory_destructor(cl_mem memory,
                                                void(CL_CALLBACK *notify)(cl_mem, void *),
                                                void *data)
{
    app_awaits_destructors = true;
    return below->clSetMemObjectDestructorCallback(memory, notify, data);
}

static cl_int CL_API_CALL release_memory(cl_mem memory)
{
    if (app_awaits_destructors)
        commands_collect_awaited();
    return below->clReleaseMemObject(memory);
}

void commands_install(cl_icd_dispatch *table)
{
    table->clWaitForEvents = wait_for_events;
    table->clGetEventInfo = get_event_info;
    table->clFinish = finish;
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_user_event_status;
    table->clRetainEvent = retain_event;
    table->clReleaseEvent = release_event;
    table->clReleaseKernel = release_kernel;
    table->clReleaseContext = release_context;
    table->clGetContextInfo = get_context_info;
    table->clSetMemObjectDestructorCallback = set_memory_destructor;
    table->clReleaseMemObject = release_memory;
}

void commands_reset(void)
{
    commands = (struct commands){.collecting = PTHREAD_MUTEX_INITIALIZER};
    is_collecting = false;
    pool_reset();
}
