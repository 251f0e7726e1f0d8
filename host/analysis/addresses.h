/* Lays memories out in one address space, since a trace holds only objects and offsets. Each starts
 * on the next page after the one before, in the order in which they are first used. */
#ifndef CLTRAIL_ANALYSIS_ADDRESSES_H
#define CLTRAIL_ANALYSIS_ADDRESSES_H

#include "host/analysis/memory.h"

struct addresses *addresses_new(void);
void addresses_free(struct addresses *addresses);

struct located {
    const int64_t *offsets; /* null if the batch is no access outside local memory */
    uint64_t base;          /* is added to each */
    uint32_t bytes;
};

/* The result lasts as long as the batch, and until the next call. */
struct located addresses_locate(struct addresses *addresses, const struct cltrail_launch *launch,
                                const struct cltrail_batch *batch);

#endif
