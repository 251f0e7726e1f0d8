/* The general way to work at a launch's place in the app's queue. A marker shows when its turn has
 * come, and a second marker holds the queue until the gathering thread has done the work on the
 * layer's own queue. That gives back-pressure without blocking the app's thread. */
#ifndef CLTRAIL_LAYER_GATE_H
#define CLTRAIL_LAYER_GATE_H

#include "layer/launch/launch.h"

/* Whether gate_enqueue can work now. A serial driver has no thread to open a gate, so there the
 * work is done at once, which is safe only if nothing waits for the app. */
bool gate_is_possible(const struct queue *queue);

/* Takes the launch's copies, and runs its shadow if `run` is set; launch->event is then the app's.
 * Returns false, having done neither, if that cannot be arranged. */
bool gate_enqueue(struct launch *launch, bool run);

#endif
