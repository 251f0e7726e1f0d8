/* The shape of a launch. */
#ifndef CLTRAIL_LAYER_GRID_H
#define CLTRAIL_LAYER_GRID_H

#include "cltrail/launch.h"
#include "layer/instrumenter/shadow.h"

/* The groups whose records are kept: `first`, which is below `every`, and so on in such steps. */
struct thinning {
    uint32_t every, first;
};

struct grid {
    struct cltrail_geometry geometry;
    uint64_t items;
    /* Set by grid_divide. */
    uint64_t group_count[3], groups;
    uint32_t group_items;
};

/* Takes the arguments of clEnqueueNDRangeKernel. Returns false if they describe no work. */
bool grid_init(struct grid *grid, cl_uint dimensions, const size_t *offset, const size_t *global,
               const size_t *local);

/* Once the local size is known. Returns false if the driver would refuse this shape for the app's
 * kernel, which a gated launch must know without asking it, or if it is past our limits. */
bool grid_divide(struct grid *grid, const struct shadow *shadow);

cl_int grid_enqueue(const struct grid *grid, cl_command_queue queue, cl_kernel kernel,
                    cl_uint wait_count, const cl_event *waits, cl_event *event);

#endif
