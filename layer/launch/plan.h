/* Decides how a launch is traced, or why it is not. Each step leaves record.reason set if it is
 * not, and the later one then does nothing. */
#ifndef CLTRAIL_LAYER_PLAN_H
#define CLTRAIL_LAYER_PLAN_H

#include "layer/launch/launch.h"

/* Finds the shadow and the shape. It may wait for the device, so hold no lock. */
void plan_shadow(struct launch *launch);

/* Picks the stored buffers, the variant and the build. Hold the queue's `order` from here until the
 * launch is enqueued. */
void plan_variant(struct launch *launch);

#endif
