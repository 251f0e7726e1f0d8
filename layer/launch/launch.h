/* One call of clEnqueueNDRangeKernel, on its way through the layer. */
#ifndef CLTRAIL_LAYER_LAUNCH_H
#define CLTRAIL_LAYER_LAUNCH_H

#include "layer/gather/gather.h"
#include "layer/launch/grid.h"
#include "layer/objects/kernel.h"

#define REASON_NOT_LAUNCHED "the driver would not launch its shadow"
#define REASON_NOT_READ_BACK "its records could not be read from the device"

struct launch {
    /* The app's call. */
    cl_command_queue queue_handle;
    cl_kernel kernel_handle;
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    cl_uint wait_count;
    const cl_event *waits;
    bool is_task;

    /* The launch holds a reference to each of these three. */
    struct queue *queue;
    struct kernel *kernel;
    struct executable *executable;

    /* The plan. record.reason is set if the launch is to run untraced. */
    struct shadow *shadow;
    struct variant *plain;      /* the variant with nothing stored, if the kernel has one */
    struct variant *variant;    /* the one that the trace names */
    struct shadow_build *build; /* null if the app's own kernel runs */
    struct grid grid;
    struct thinning kept;
    struct stratum *stratum;   /* its like, under --sample; or null */
    bool is_followed;          /* by --sample auto, to its end */
    bool tries_copies;         /* which --sample auto leaves it to do, while that is free */
    struct copy_order *copies; /* to take before the launch */
    struct cltrail_argument *arguments;
    struct trace_launch record;
    struct trace_outcome outcome;

    uint64_t number;
    cl_event event; /* once enqueued: one reference, to the event that the app should get */
};

/* The number of launches so far. */
uint64_t launch_count(void);

/* Records a launch that has been enqueued out of the layer's reach. */
void launch_record_unseen(const struct queue *queue, const char *kernel,
                          const struct cltrail_geometry *geometry, const char *reason,
                          const char *remedy);

#endif
