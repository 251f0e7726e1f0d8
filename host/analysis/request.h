/* What a batch costs under a device model. A request is one warp's part of a batch. */
#ifndef CLTRAIL_ANALYSIS_REQUEST_H
#define CLTRAIL_ANALYSIS_REQUEST_H

#include "host/analysis/memory.h"
#include "host/analysis/model.h"

enum { MAX_WARPS = MAX_GROUP_ITEMS / 16 };

/* A batch's lanes, cut into requests. Successive batches mostly have the same lanes. */
struct warps {
    uint32_t lane_count, count;
    uint64_t hash; /* of the lanes, once warps_hash has been asked; otherwise 0 */
    uint32_t starts[MAX_WARPS + 1];
    uint16_t lanes[MAX_GROUP_ITEMS];
    uint32_t addresses[MAX_GROUP_ITEMS + MODEL_MAX_LANES]; /* room for access_cost to work in */
};

void warps_set(struct warps *warps, const struct model *model, const uint16_t *lanes,
               uint32_t count);
uint64_t warps_hash(struct warps *warps);

/* How many requests hold more than one value. */
uint32_t warps_divergent(const struct warps *warps, const int64_t *values);

/* Each is summed over a batch's requests. */
struct access_cost {
    uint64_t moved;         /* sectors, or for local memory passes through the banks */
    uint64_t ideal;         /* the least that could carry the distinct bytes that were asked for */
    uint64_t atomic_passes; /* the most lanes on one address */
};

struct access {
    const int64_t *offsets;
    uint64_t start; /* is added to each */
    uint32_t bytes;
    bool banked, atomic;
};

struct access_cost access_cost(const struct model *model, struct warps *warps,
                               const struct access *access);

#endif
