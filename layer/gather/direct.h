/* The quick way to run a small shadow launch: the kernel and ct_pack go on the app's own queue, and
 * the records of many launches collect in one batch. It suits only launches whose records have a
 * static bound, since nothing can step in when a buffer fills. */
#ifndef CLTRAIL_LAYER_DIRECT_H
#define CLTRAIL_LAYER_DIRECT_H

#include "layer/launch/launch.h"

/* Returns false, having enqueued nothing of the app's, if the launch does not suit or fails. */
bool direct_enqueue(struct launch *launch);

void direct_buffers_free(struct direct_buffers *buffers);

#endif
