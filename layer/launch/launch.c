#include "layer/launch/launch.h"

#include "layer/gather/direct.h"
#include "layer/gather/gate.h"
#include "layer/hooks.h"
#include "layer/launch/plan.h"
#include "layer/launch/sample.h"
#include "layer/objects/event.h"
#include "layer/process.h"

#include <errno.h>
#include <stdlib.h>

enum { USUAL_ARGUMENTS = 32 };

thread_local struct launch_note last_launch;

static _Atomic uint64_t launches;

uint64_t launch_count(void)
{
    return launches;
}

static void note_launch(uint64_t number, bool disturbed)
{
    last_launch = (struct launch_note){number, disturbed};
    atomic_store_explicit(&launches, number + 1, memory_order_relaxed);
}

void launch_record_unseen(const struct queue *queue, const char *kernel,
                          const struct cltrail_geometry *geometry, const char *reason,
                          const char *remedy)
{
    struct trace_launch record = {.kernel = kernel ? kernel : "",
                                  .reason = reason,
                                  .remedy = remedy,
                                  .device = queue ? queue->device->number : 0,
                                  .queue = queue ? queue->number : 0,
                                  .geometry = *geometry};
    uint64_t number = trace_write_launch(process_writer(), &record);
    trace_write_outcome(process_writer(), number,
                        &(struct trace_outcome){.status = CLTRAIL_STATUS_FINISHED});
    note_launch(number, false);
}

static cl_int enqueue_as_given(const struct launch *launch, cl_event *event)
{
    if (launch->is_task)
        return driver.clEnqueueTask(launch->queue_handle, launch->kernel_handle, launch->wait_count,
                                    launch->waits, event);
    return driver.clEnqueueNDRangeKernel(launch->queue_handle, launch->kernel_handle,
                                         launch->dimensions, launch->offset, launch->global,
                                         launch->local, launch->wait_count, launch->waits, event);
}

/* Most likely a handle is invalid, so it is used for nothing else until the driver has taken it. */
static cl_int launch_with_unknown_handle(struct launch *launch, cl_event *event)
{
    cl_int status = enqueue_as_given(launch, event);
    if (status != CL_SUCCESS)
        return status;
    if (!launch->queue) {
        queue_track(launch->queue_handle);
        launch->queue = queue_get(launch->queue_handle);
    }
    char *name = driver_kernel_name(launch->kernel_handle);
    launch_record_unseen(launch->queue, name, &launch->grid.geometry,
                         "its kernel or queue was made out of the layer's sight", nullptr);
    stored_forget_all();
    free(name);
    return status;
}

/* Launches that the user left out are not watched, which keeps them cheap. */
static cl_int enqueue_app_kernel(struct launch *launch, bool wants_event)
{
    struct queue *queue = launch->queue;
    bool watched = (launch->is_followed || !(launch->record.flags & CLTRAIL_LAUNCH_SKIPPED)) &&
                   gather_start(queue->device);
    struct job *job = watched ? calloc(1, sizeof *job) : nullptr;
    cl_event *event = job || wants_event ? &launch->event : nullptr;
    cl_int status = launch->record.program && !launch->local
                        ? grid_enqueue(&launch->grid, launch->queue_handle, launch->kernel_handle,
                                       launch->wait_count, launch->waits, event)
                        : enqueue_as_given(launch, event);
    if (status != CL_SUCCESS) {
        launch->event = nullptr;
        launch->outcome = (struct trace_outcome){
            .status = CLTRAIL_STATUS_FAILED, .error = status, .refused = true};
    } else if (job) {
        *job = (struct job){.queue = queue,
                            .launch = launch->number,
                            .outcome = launch->outcome,
                            .due = launch->event};
        driver.clRetainEvent(job->due);
        gather_submit(job, launch->wait_count, launch->waits);
        return status;
    }
    sample_note_end(launch->number, &launch->outcome, nullptr);
    bool is_implied = launch->record.flags & CLTRAIL_LAUNCH_SKIPPED && status == CL_SUCCESS &&
                      !launch->outcome.represented;
    if (!is_implied)
        trace_write_outcome(process_writer(), launch->number, &launch->outcome);
    free(job);
    return status;
}

/* Returns whether the shadow was enqueued. If not, the app's kernel is still to be, and the outcome
 * has a reason if that leaves the launch untraced. */
static bool enqueue_shadow(struct launch *launch)
{
    bool is_stream = launch->build && launch->variant->summary.shapes[0].has_stream;
    if (launch->copies && !is_stream && !gate_enqueue(launch, false)) {
        launch->outcome.reason = "its index buffers could not be copied";
        return false;
    }
    if (!launch->build)
        return false;
    if (direct_enqueue(launch) || gate_enqueue(launch, true)) {
        if (launch->build->checked)
            launch->variant->checked_items += launch->grid.items;
        return true;
    }
    launch->outcome.reason = gate_is_possible(launch->queue)
                                 ? REASON_NOT_LAUNCHED
                                 : "on this runtime, it cannot be traced behind a user event";
    return false;
}

static cl_int record_and_enqueue(struct launch *launch, bool wants_event)
{
    struct trace_launch *record = &launch->record;
    plan_variant(launch);
    record->geometry = launch->grid.geometry;
    for (cl_uint axis = 0; record->reason && !launch->local && axis < record->geometry.dimensions;
         axis++)
        record->geometry.local_size[axis] = 0;
    launch->number = trace_write_launch(process_writer(), record);
    sample_note_launch(launch);
    free((void *)record->allocations);

    bool shadowed = !record->reason && enqueue_shadow(launch);
    copy_orders_cancel(launch->copies);
    cl_int status = shadowed ? CL_SUCCESS : enqueue_app_kernel(launch, wants_event);
    if (status == CL_SUCCESS) {
        stored_note_launch(launch);
        note_launch(launch->number, shadowed);
    }
    return status;
}

static cl_int launch_known(struct launch *launch, cl_event *event)
{
    struct queue *queue = launch->queue;
    const struct arguments *arguments = &launch->kernel->arguments;
    struct cltrail_argument usual[USUAL_ARGUMENTS], *many = nullptr;
    if (arguments->count > USUAL_ARGUMENTS && !(many = calloc(arguments->count, sizeof *many)))
        return launch_with_unknown_handle(launch, event);
    launch->arguments = many ? many : usual;
    for (cl_uint i = 0; i < arguments->count; i++)
        launch->arguments[i] = argument_describe(&arguments->list[i]);
    launch->record =
        (struct trace_launch){.kernel = launch->kernel->name,
                              .device = queue->device->number,
                              .queue = queue->number,
                              .flags = launch->local ? 0 : CLTRAIL_LAUNCH_NO_LOCAL_SIZE,
                              .argument_count = arguments->count,
                              .arguments = launch->arguments};
    launch->outcome.status = CLTRAIL_STATUS_FINISHED;

    gather_throttle(queue);
    plan_shadow(launch);
    pthread_mutex_lock(&queue->order);
    cl_int status = record_and_enqueue(launch, event);
    pthread_mutex_unlock(&queue->order);
    /* What is left until exit would run after the driver has begun to tear itself down. */
    if (queue->device->is_serial) {
        queue_flush(queue);
        gather_poll(queue->device);
    }

    if (status == CL_SUCCESS && event)
        *event = launch->event;
    else if (status == CL_SUCCESS && launch->event)
        event_release(launch->event);
    launch->arguments = nullptr;
    free(many);
    return status;
}

static cl_int launch_kernel(struct launch *launch, cl_event *event)
{
    int saved_errno = errno;
    last_launch = (struct launch_note){NO_LAUNCH, false};
    if (!grid_init(&launch->grid, launch->dimensions, launch->offset, launch->global,
                   launch->local))
        launch->grid.items = 0;
    launch->queue = queue_get(launch->queue_handle);
    launch->kernel = kernel_find(launch->kernel_handle);
    cl_int status = launch->queue && launch->kernel ? launch_known(launch, event)
                                                    : launch_with_unknown_handle(launch, event);
    if (status == CL_SUCCESS)
        process_note_enqueue();
    object_unref(launch->executable);
    object_unref(launch->kernel);
    object_unref(launch->queue);
    errno = saved_errno;
    return status;
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *global, const size_t *local,
                            cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct launch launch = {queue,  kernel, dimensions, offset,
                            global, local,  wait_count, .waits = waits};
    return launch_kernel(&launch, event);
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                           const cl_event *waits, cl_event *event)
{
    static const size_t one = 1;
    struct launch launch = {queue, kernel,     1,     nullptr,        &one,
                            &one,  wait_count, waits, .is_task = true};
    return launch_kernel(&launch, event);
}

void launch_hooks(cl_icd_dispatch *table)
{
    table->clEnqueueNDRangeKernel = enqueue_range;
    table->clEnqueueTask = enqueue_task;
}
