/* Each device has a thread that waits for enqueued work and finishes it: it runs gated launches,
 * reads records back and writes outcomes. */
#ifndef CLTRAIL_LAYER_GATHER_H
#define CLTRAIL_LAYER_GATHER_H

#include "host/format/writer.h"
#include "layer/objects/queue.h"

/* The first member of each kind of job. */
struct job {
    struct job *next, *prev;
    struct queue *queue;
    uint64_t launch; /* or NO_LAUNCH */
    struct trace_outcome outcome;
    cl_event due;   /* the job is finished once this has ended; it owns a reference */
    bool is_gate;   /* the app's queue is held up until then */
    bool is_urgent; /* the device may soon be waiting for it; a gate always is */
    uint64_t round; /* all jobs of a round were due before any of them was finished */

    /* Does the job's work and amends its outcome. `status` is CL_COMPLETE or an error. The job is
     * freed afterwards. May be null. */
    void (*finish)(struct job *job, cl_int status);

    cl_uint wait_count;
    cl_event *waits;
};

/* Null if out of memory. */
struct gatherer *gatherer_new(struct device *device);

/* Whether jobs on this device will be served. */
bool gather_start(struct device *device);

/* Takes over a job from malloc, whose command was enqueued behind `waits`. The caller holds the
 * queue's `order`. */
void gather_submit(struct job *job, cl_uint wait_count, const cl_event *waits);

/* Finishes a job on this thread, and frees it. */
void gather_finish(struct job *job, cl_int status);

/* For serial drivers, which have no thread: finishes what is due on this one. */
void gather_poll(struct device *device);

/* Holds the app back while it is very far ahead, which bounds the memory that jobs take. */
void gather_throttle(struct queue *queue);

/* Holds the app back until a count that finished jobs lower has fallen, unless they may be waiting
 * for the app. It looks about every `pause` nanoseconds. */
void gather_wait_until(struct queue *queue, const atomic_uint *jobs, unsigned most_left,
                       uint64_t pause);

/* Waits for every job, for as long as there is progress. */
void gather_drain(void);

/* Waits until the gates that are closed now have opened, or may be waiting for the app. */
void gather_wait_for_gates(void);

/* A long job shows that it is moving. */
void gather_note_progress(void);

void gather_forked(void);

#endif
