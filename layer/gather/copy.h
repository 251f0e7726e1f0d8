/* Writes the contents of the app's buffers to the trace, from behind a gate. */
#ifndef CLTRAIL_LAYER_COPY_H
#define CLTRAIL_LAYER_COPY_H

#include "layer/gather/workspace.h"
#include "layer/launch/stored.h"

/* Part of a buffer, held in one of the workspace's packed buffers. */
struct staged_part {
    struct copy_order *order; /* null if there is none */
    const struct buffer *buffer;
    uint64_t offset, size;
};

/* Starts as zeros but for the workspace. */
struct copier {
    struct workspace *workspace;
    struct staged_part staged;
    unsigned parts;
    bool failed;
};

/* Takes over the orders, and carries them out if `wanted`. When it returns the app's buffers may
 * change, but the last part is still to be written. */
void copier_take(struct copier *copier, struct copy_order *orders, bool wanted);
void copier_write_rest(struct copier *copier);

#endif
