/* The app's contexts and command queues. */
#ifndef CLTRAIL_LAYER_QUEUE_H
#define CLTRAIL_LAYER_QUEUE_H

#include "layer/objects/device.h"
#include "layer/objects/object.h"

#include <pthread.h>

struct queue {
    struct object object;
    struct workspace *workspace;
    struct device *device;
    uint32_t number; /* in the trace */
    bool in_order;

    /* Held while the commands of one launch are enqueued, so that no other thread's come between
     * them. It is recursive, since a driver may run the app's callbacks inside a call. */
    pthread_mutex_t order;
    struct direct_buffers *direct; /* under `order` */
    atomic_uint transfers;         /* calls in progress; raised under `order` */

    /* Commands that may write memory: how many were enqueued, and how many are known to be done. */
    _Atomic uint64_t writes, settled_writes;
    cl_event settling; /* under `order`: a marker behind the first `settling_writes` of them */
    uint64_t settling_writes;

    /* Under the gatherer's lock: unfinished jobs, oldest first, and the list of queues with any. */
    struct job *jobs;
    struct queue *next, *prev;
    bool is_listed;
};

/* A new reference, or null. */
struct queue *queue_get(cl_command_queue handle);

/* Starts to track a valid handle that the driver has just made, or that was made unseen. */
void queue_track(cl_command_queue handle);

/* Whether the queue's first `writes` writes are done. It never waits, but a later call may know
 * more. */
bool queue_has_settled(struct queue *queue, uint64_t writes);

/* Submits the queue's commands, unless the app has released it, which did that, or that could
 * hang. */
void queue_flush(struct queue *queue);

#endif
