#include "layer/gather/gate.h"

#include "layer/gather/copy.h"
#include "layer/gather/run.h"
#include "layer/objects/event.h"
#include "layer/objects/program.h"
#include "layer/process.h"

#include <stdlib.h>
#include <string.h>

struct gated_job {
    struct job job;
    cl_event gate; /* a user event; null on a serial driver */
    struct stand_in *stand_in;
    struct copy_order *copies;
    bool runs;
    struct run run;
    struct executable *executable;
};

bool gate_is_possible(const struct queue *queue)
{
    return !queue->device->is_serial || !user_events_are_unset();
}

/* The app must find its objects released once it sees that the launch is complete. */
static void release_app_objects(struct gated_job *gated)
{
    if (!gated->runs)
        return;
    arguments_release(&gated->run.arguments);
    arguments_free(&gated->run.arguments);
    driver.clReleaseProgram(gated->run.app_program);
}

static void finish(struct job *job, cl_int status)
{
    struct gated_job *gated = (struct gated_job *)job;
    struct workspace *workspace = job->queue->workspace;
    struct copier copier = {.workspace = workspace};
    copier_take(&copier, gated->copies, status == CL_COMPLETE);
    if (gated->runs && status == CL_COMPLETE) {
        copier_write_rest(&copier);
        status = run_launch(&gated->run);
        if (!atomic_exchange(&gated->run.build->has_run, true))
            process_renew_exit_hook();
    }
    if (gated->stand_in) {
        gated->stand_in->start = gated->run.start;
        gated->stand_in->end = gated->run.end;
    }
    release_app_objects(gated);
    if (gated->gate) {
        driver.clSetUserEventStatus(gated->gate, status);
        driver.clReleaseEvent(gated->gate);
    }

    /* The app's queue moves on while the last of the data is written. */
    copier_write_rest(&copier);
    if (gated->runs && status == CL_COMPLETE)
        run_write_rest(&gated->run, &job->outcome);
    if (status != CL_COMPLETE)
        job->outcome = (struct trace_outcome){.status = CLTRAIL_STATUS_FAILED, .error = status};
    else if (copier.failed && !job->outcome.reason)
        job->outcome = (struct trace_outcome){.status = CLTRAIL_STATUS_TRUNCATED,
                                              .reason = REASON_NOT_READ_BACK};
    object_unref(gated->stand_in);
    object_unref(gated->executable);
}

/* A command that only waits. On an out-of-order queue it is an empty kernel, since a marker there
 * waits for every earlier command: always on PoCL, and elsewhere if its wait list is empty. */
static cl_int enqueue_marker(const struct queue *queue, cl_uint wait_count, const cl_event *waits,
                             cl_event *event)
{
    static const size_t one = 1;
    if (queue->in_order)
        return driver.clEnqueueMarkerWithWaitList(queue->object.handle, wait_count, waits, event);
    return driver.clEnqueueNDRangeKernel(queue->object.handle, queue->workspace->tools[TOOL_EMPTY],
                                         1, nullptr, &one, &one, wait_count, waits, event);
}

/* Another thread's transfer must not land between the two markers. None can begin now; one that
 * has begun is given time to reach the queue, though it may never return while it blocks. */
static void let_transfers_pass(const struct queue *queue)
{
    enum { TRIES = 20 };
    for (int i = 0; i < TRIES && queue->transfers; i++)
        process_sleep(MILLISECOND / TRIES);
}

static bool enqueue_markers(const struct launch *launch, struct gated_job *gated, cl_event *held)
{
    const struct queue *queue = launch->queue;
    let_transfers_pass(queue);
    if (enqueue_marker(queue, launch->wait_count, launch->waits, &gated->job.due) != CL_SUCCESS)
        return false;
    /* Rusticl completes no command until all that were flushed with it have run. */
    (queue->device->is_serial ? driver.clFinish : driver.clFlush)(queue->object.handle);
    if (!queue->device->is_serial &&
        !(gated->gate = driver.clCreateUserEvent(queue->workspace->context, nullptr)))
        return false;
    return enqueue_marker(queue, gated->gate != nullptr, gated->gate ? &gated->gate : nullptr,
                          held) == CL_SUCCESS;
}

static void discard(struct gated_job *gated)
{
    if (gated->job.due)
        driver.clReleaseEvent(gated->job.due);
    if (gated->gate)
        driver.clReleaseEvent(gated->gate);
    arguments_free(&gated->run.arguments);
    free(gated);
}

static void describe_run(struct launch *launch, struct gated_job *gated)
{
    struct run *run = &gated->run;
    gated->runs = true;
    gated->job.launch = run->launch = launch->number;
    gated->executable = object_ref(launch->executable);
    gated->stand_in =
        stand_in_new(launch->event, launch->is_task ? launch->queue->device->task_command
                                                    : (cl_command_type)CL_COMMAND_NDRANGE_KERNEL);
    run->workspace = launch->queue->workspace;
    run->shadow = launch->shadow;
    run->variant = launch->variant;
    run->build = launch->build;
    run->grid = launch->grid;
    run->kept = launch->kept;
    run->app_program = launch->kernel->program->object.handle;
    driver.clRetainProgram(run->app_program);
    arguments_retain(&run->arguments);
}

bool gate_enqueue(struct launch *launch, bool run)
{
    struct queue *queue = launch->queue;
    struct gated_job *gated = gate_is_possible(queue) ? calloc(1, sizeof *gated) : nullptr;
    if (!gated)
        return false;
    gated->job = (struct job){
        .queue = queue, .launch = NO_LAUNCH, .is_gate = true, .is_urgent = true, .finish = finish};
    if ((run && !arguments_copy(&gated->run.arguments, &launch->kernel->arguments)) ||
        !enqueue_markers(launch, gated, run ? &launch->event : nullptr)) {
        discard(gated);
        return false;
    }
    if (run)
        describe_run(launch, gated);
    gated->copies = launch->copies;
    launch->copies = nullptr;
    if (queue->device->is_serial) {
        gather_poll(queue->device);
        gather_finish(&gated->job, driver_event_status(gated->job.due));
    } else {
        driver.clFlush(queue->object.handle);
        gather_submit(&gated->job, launch->wait_count, launch->waits);
    }
    return true;
}
