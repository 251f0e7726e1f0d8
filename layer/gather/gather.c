#include "layer/gather/gather.h"

#include "layer/launch/sample.h"
#include "layer/objects/event.h"
#include "layer/process.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <utlist.h>

enum { ROUND_JOBS = 256, BACKLOG_JOBS = 8192 };

#define SHORTEST_POLL (MILLISECOND / 50)
#define SHORTEST_PAUSE (MILLISECOND / 4)
#define GATE_POLL MILLISECOND
#define USUAL_POLL (20 * MILLISECOND)
#define FULL_SCAN_PERIOD (200 * MILLISECOND)
#define LONGEST_UNFLUSHED (100 * MILLISECOND)
#define DOZE_AFTER SECOND
#define BLOCKED_PATIENCE (100 * MILLISECOND) /* with work that may be waiting for the app */
#define RUNNING_PATIENCE (10 * SECOND)

struct gatherer {
    struct gatherer *next;
    struct device *device;
    sem_t bell;
    pthread_mutex_t poll_lock; /* its holder alone removes jobs and queues */
    uint64_t round, last_full_scan, worked_since;
    struct job *worked; /* done but for their outcomes */
    atomic_bool is_hurried;
    pthread_mutex_t lock;
    struct queue *queues; /* those with jobs; the list holds a reference to each */
    atomic_bool started;
    bool dozing;
    atomic_uint gates, urgent;
};

static struct gatherer *_Atomic gatherers;
static atomic_uint pending, running;
static _Atomic uint64_t progress;

struct gatherer *gatherer_new(struct device *device)
{
    struct gatherer *gatherer = calloc(1, sizeof *gatherer);
    if (!gatherer)
        return nullptr;
    gatherer->device = device;
    sem_init(&gatherer->bell, 0, 0);
    pthread_mutex_init(&gatherer->poll_lock, nullptr);
    pthread_mutex_init(&gatherer->lock, nullptr);
    gatherer->next = gatherers;
    while (!atomic_compare_exchange_weak(&gatherers, &gatherer->next, gatherer))
        ;
    return gatherer;
}

void gather_forked(void)
{
    gatherers = nullptr;
    pending = running = 0;
}

void gather_note_progress(void)
{
    progress++;
}

/* After a user event fails, PoCL 3 may leave its dependants waiting for ever, and Intel reports
 * success for commands that never ran. So the wait list is asked too. */
static cl_int job_status(const struct job *job)
{
    cl_int status = driver_event_status(job->due);
    for (cl_uint i = 0; i < job->wait_count && status >= CL_COMPLETE; i++) {
        cl_int awaited = driver_event_status(job->waits[i]);
        status = awaited < CL_COMPLETE ? awaited : status;
    }
    return status;
}

static void conclude(struct job *job)
{
    if (job->launch != NO_LAUNCH) {
        trace_write_outcome(process_writer(), job->launch, &job->outcome);
        sample_note_end(job->launch, &job->outcome, job->due);
    }
    for (cl_uint i = 0; i < job->wait_count; i++)
        driver.clReleaseEvent(job->waits[i]);
    if (job->due)
        driver.clReleaseEvent(job->due);
    free(job->waits);
    free(job);
}

static void do_work(struct job *job, cl_int status)
{
    job->outcome.status = status == CL_COMPLETE ? CLTRAIL_STATUS_FINISHED : CLTRAIL_STATUS_FAILED;
    job->outcome.error = status;
    if (job->finish)
        job->finish(job, status);
}

void gather_finish(struct job *job, cl_int status)
{
    do_work(job, status);
    trace_writer_flush(process_writer());
    conclude(job);
}

/* A crash must not leave a launch finished but without its records, so its outcome follows them
 * into the file. A flush waits for the disk, so many launches share one. */
static void conclude_worked(struct gatherer *gatherer)
{
    if (!gatherer->worked)
        return;
    if (!gatherer->device->is_serial && !gatherer->is_hurried &&
        trace_writer_is_behind(process_writer()) &&
        process_now() - gatherer->worked_since < LONGEST_UNFLUSHED)
        return;
    gatherer->is_hurried = false;
    trace_writer_flush(process_writer());
    for (struct job *job; (job = gatherer->worked); pending--) {
        gatherer->worked = job->next;
        conclude(job);
    }
    progress++;
}

static struct job *job_after(struct gatherer *gatherer, struct queue *queue, struct job *job)
{
    pthread_mutex_lock(&gatherer->lock);
    struct job *next = job ? job->next : queue->jobs;
    pthread_mutex_unlock(&gatherer->lock);
    return next;
}

/* Finishes a round of the queue's due jobs, and returns their number. */
static unsigned serve_queue(struct gatherer *gatherer, struct queue *queue, bool scan_all)
{
    struct job *due[ROUND_JOBS];
    cl_int statuses[ROUND_JOBS];
    unsigned count = 0;
    gatherer->round++;
    for (struct job *job = nullptr;
         count < ROUND_JOBS && (job = job_after(gatherer, queue, job));) {
        statuses[count] = job_status(job);
        if (statuses[count] <= CL_COMPLETE)
            due[count++] = job;
        else if (queue->in_order && !scan_all)
            break;
    }
    pthread_mutex_lock(&gatherer->lock);
    for (unsigned i = 0; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's invariants
        DL_DELETE(queue->jobs, due[i]);
    pthread_mutex_unlock(&gatherer->lock);
    for (unsigned i = 0; i < count; i++) {
        bool is_gate = due[i]->is_gate, is_urgent = due[i]->is_urgent;
        if (is_gate) /* its kernel may hang or crash, and the earlier ones are not to blame */
            conclude_worked(gatherer);
        due[i]->round = gatherer->round;
        running++;
        do_work(due[i], statuses[i]);
        running--;
        if (!gatherer->worked)
            gatherer->worked_since = process_now();
        DL_APPEND(gatherer->worked, due[i]);
        gatherer->gates -= is_gate;
        gatherer->urgent -= is_urgent;
        progress++;
    }
    return count;
}

/* Returns whether any job was finished. */
static bool serve(struct gatherer *gatherer)
{
    uint64_t now = process_now();
    bool scan_all = now - gatherer->last_full_scan > FULL_SCAN_PERIOD, served = false;
    if (scan_all)
        gatherer->last_full_scan = now;
    pthread_mutex_lock(&gatherer->lock);
    struct queue *queue = gatherer->queues;
    pthread_mutex_unlock(&gatherer->lock);
    while (queue) {
        pending++; /* until the queue has been let go */
        unsigned finished = serve_queue(gatherer, queue, scan_all);
        conclude_worked(gatherer);
        pthread_mutex_lock(&gatherer->lock);
        struct queue *next = queue->next;
        bool idle = !queue->jobs && queue->is_listed;
        if (idle) {
            DL_DELETE(gatherer->queues, queue);
            queue->is_listed = false;
        }
        pthread_mutex_unlock(&gatherer->lock);
        /* This may release the app's context, which exit must wait for too. */
        if (idle)
            object_unref(queue);
        pending--;
        served |= finished;
        queue = next;
    }
    conclude_worked(gatherer);
    return served;
}

void gather_poll(struct device *device)
{
    struct gatherer *gatherer = device->gatherer;
    if (pthread_mutex_trylock(&gatherer->poll_lock) != 0)
        return;
    while (serve(gatherer))
        ;
    pthread_mutex_unlock(&gatherer->poll_lock);
}

/* A GPU's callbacks can be many milliseconds late, so its urgent jobs are polled, more slowly the
 * longer they have been waiting. */
static uint64_t poll_interval(const struct gatherer *gatherer, uint64_t quiet_for)
{
    if (!gatherer->urgent)
        return USUAL_POLL;
    if (gatherer->device->is_cpu || quiet_for / 4 > GATE_POLL)
        return GATE_POLL;
    return quiet_for / 4 > SHORTEST_POLL ? quiet_for / 4 : SHORTEST_POLL;
}

/* Returns whether the bell rang. */
static bool rest(struct gatherer *gatherer, uint64_t quiet_for)
{
    pthread_mutex_lock(&gatherer->lock);
    bool dozing = gatherer->dozing = !gatherer->queues && quiet_for > DOZE_AFTER;
    pthread_mutex_unlock(&gatherer->lock);
    uint64_t until = process_now() + poll_interval(gatherer, quiet_for);
    struct timespec deadline = {(time_t)(until / SECOND), (long)(until % SECOND)};
    bool rang = (dozing ? sem_wait(&gatherer->bell)
                        : sem_clockwait(&gatherer->bell, CLOCK_MONOTONIC, &deadline)) == 0;
    while (sem_trywait(&gatherer->bell) == 0)
        ;
    return rang;
}

static void *gather_for_ever(void *argument)
{
    struct gatherer *gatherer = argument;
    prctl(PR_SET_TIMERSLACK, SHORTEST_POLL / 4);
    for (uint64_t active = process_now();;) {
        uint64_t before = progress;
        bool served = serve(gatherer);
        if (served)
            active = process_now();
        if (served && (gatherer->urgent || progress - before >= ROUND_JOBS))
            continue;
        if (rest(gatherer, process_now() - active))
            active = process_now();
    }
    return nullptr;
}

bool gather_start(struct device *device)
{
    struct gatherer *gatherer = device->gatherer;
    if (gatherer->started || device->is_serial)
        return true;
    pthread_mutex_lock(&gatherer->lock);
    if (!gatherer->started)
        gatherer->started = process_start_thread("cltrail-gather", gather_for_ever, gatherer);
    pthread_mutex_unlock(&gatherer->lock);
    return gatherer->started;
}

/* Drivers call back on any thread and under their own locks, so this does nothing else. */
static void ring(cl_event, cl_int, void *gatherer)
{
    sem_post(&((struct gatherer *)gatherer)->bell);
}

void gather_submit(struct job *job, cl_uint wait_count, const cl_event *waits)
{
    struct queue *queue = job->queue;
    struct gatherer *gatherer = queue->device->gatherer;
    if (wait_count && user_events_were_made() && (job->waits = malloc(wait_count * sizeof *waits)))
        for (; job->wait_count < wait_count; job->wait_count++)
            driver.clRetainEvent(job->waits[job->wait_count] = waits[job->wait_count]);
    bool called_back = job->is_urgent && queue->device->is_cpu;
    bool urgent = job->is_urgent && !called_back;
    cl_event due = job->due;
    if (called_back)
        driver.clRetainEvent(due);
    gatherer->gates += job->is_gate;
    gatherer->urgent += job->is_urgent;
    urgent |= ++pending % (4 * ROUND_JOBS) == 0;

    pthread_mutex_lock(&gatherer->lock);
    DL_APPEND(queue->jobs, job);
    if (!queue->is_listed)
        DL_APPEND(gatherer->queues, (struct queue *)object_ref(queue));
    queue->is_listed = true;
    urgent |= gatherer->dozing;
    gatherer->dozing = false;
    pthread_mutex_unlock(&gatherer->lock);

    if (called_back) {
        driver.clSetEventCallback(due, CL_COMPLETE, ring, gatherer);
        driver.clReleaseEvent(due);
    }
    if (urgent && gatherer->started)
        sem_post(&gatherer->bell);
}

static void hurry(void)
{
    for (struct gatherer *gatherer = gatherers; gatherer; gatherer = gatherer->next)
        if (gatherer->device->is_serial) {
            gather_poll(gatherer->device);
        } else {
            gatherer->is_hurried = true;
            sem_post(&gatherer->bell);
        }
}

/* Returns false if it gave up. */
static bool wait_for_jobs(const atomic_uint *jobs, unsigned most_left, bool patient, uint64_t pause)
{
    uint64_t seen = progress, since = process_now();
    for (hurry(); *jobs > most_left; hurry()) {
        process_sleep(pause < SHORTEST_PAUSE ? SHORTEST_PAUSE
                      : pause > USUAL_POLL   ? USUAL_POLL
                                             : pause);
        if (seen != progress) {
            seen = progress;
            since = process_now();
        }
        bool may_be_blocked = !patient || (user_events_are_unset() && !running);
        if (process_now() - since > (may_be_blocked ? BLOCKED_PATIENCE : RUNNING_PATIENCE))
            return false;
    }
    return true;
}

static void hold_back(struct queue *queue, const atomic_uint *jobs, unsigned most_left,
                      enum disturbance kind, uint64_t pause)
{
    static _Atomic uint64_t stuck_at = UINT64_MAX;
    if (stuck_at == progress)
        return;
    uint64_t start = process_now();
    queue_flush(queue);
    if (!wait_for_jobs(jobs, most_left, kind == DISTURBANCE_PACING, pause))
        stuck_at = progress;
    timeline_disturbance(kind, start, NO_LAUNCH);
}

void gather_throttle(struct queue *queue)
{
    if (pending >= BACKLOG_JOBS)
        hold_back(queue, &pending, BACKLOG_JOBS / 2, DISTURBANCE_STALL, 0);
}

void gather_wait_until(struct queue *queue, const atomic_uint *jobs, unsigned most_left,
                       uint64_t pause)
{
    if (!user_events_are_unset())
        hold_back(queue, jobs, most_left, DISTURBANCE_PACING, pause);
}

void gather_wait_for_gates(void)
{
    for (struct gatherer *gatherer = gatherers; gatherer; gatherer = gatherer->next)
        for (uint64_t idle = 0; gatherer->gates && idle < BLOCKED_PATIENCE;) {
            process_sleep(GATE_POLL);
            idle = user_events_are_unset() && !running ? idle + GATE_POLL : 0;
        }
}

static void flush_queues(struct gatherer *gatherer)
{
    pthread_mutex_lock(&gatherer->lock);
    size_t count = 0;
    struct queue *queue;
    DL_COUNT(gatherer->queues, queue, count);
    struct queue **queues = calloc(count + 1, sizeof *queues), **end = queues;
    for (queue = gatherer->queues; queues && queue; queue = queue->next)
        *end++ = object_ref(queue);
    pthread_mutex_unlock(&gatherer->lock);
    while (end != queues) {
        queue_flush(*--end);
        object_unref(*end);
    }
    free(queues);
}

void gather_drain(void)
{
    if (!pending)
        return;
    uint64_t start = process_now();
    for (struct gatherer *gatherer = gatherers; gatherer; gatherer = gatherer->next)
        flush_queues(gatherer);
    wait_for_jobs(&pending, 0, true, 0);
    timeline_disturbance(DISTURBANCE_STALL, start, NO_LAUNCH);
}
