/* Learns the local size that the driver would pick for a launch that gives none. The launch is then
 * made with that size, so the trace is true even where the driver would have picked another. */
#ifndef CLTRAIL_LAYER_LOCAL_SIZE_H
#define CLTRAIL_LAYER_LOCAL_SIZE_H

#include "layer/launch/launch.h"

/* What one workspace has learnt. Null if out of memory. */
struct local_sizes *local_sizes_new(void);
void local_sizes_free(struct local_sizes *sizes);

/* Sets the local size of launch->grid. Returns false if the driver would refuse the launch. */
bool local_size_choose(struct launch *launch);

#endif
