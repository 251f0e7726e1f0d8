/* What a batch costs under a device model. A request is one warp's part of a batch. */
#ifndef CLTRAIL_ANALYSIS_REQUEST_H
#define CLTRAIL_ANALYSIS_REQUEST_H

#include "host/analysis/memory.h"
#include "host/analysis/model.h"

enum { MAX_WARPS = MAX_GROUP_ITEMS / 16, PADDED_ITEMS = MAX_GROUP_ITEMS + 2 * MODEL_MAX_LANES };
enum { LOCAL_WORDS = 1 << 16 }; /* more than a device has */

/* A batch's lanes, cut into requests. Successive batches mostly have the same lanes. */
struct warps {
    uint32_t lane_count, count;
    uint32_t fullest; /* lanes in a request */
    uint32_t mask_words;
    uint64_t hash;         /* of the mask, once warps_hash has been asked; otherwise 0 */
    const uint16_t *lanes; /* the batch's own */
    uint64_t mask[MAX_GROUP_ITEMS / 64]; /* 0 after mask_words */
    uint32_t starts[MAX_WARPS + 1];      /* in `lanes` */
    uint16_t numbers[MAX_WARPS + 1];     /* in the group */
    /* Room for access_cost to work in. */
    uint32_t addresses[PADDED_ITEMS], owners[PADDED_ITEMS], novelty[PADDED_ITEMS];
    uint8_t word_uses[LOCAL_WORDS]; /* 0 between requests */
};

/* For the batches of a group of that many work-items. */
void warps_begin(struct warps *warps, uint32_t items);
void warps_set(struct warps *warps, const struct model *model, const struct cltrail_batch *batch);
uint64_t warps_hash(struct warps *warps);

/* How many requests hold more than one value; or some lanes of the mask `taken`, but not all. */
uint32_t warps_divergent(const struct warps *warps, const int64_t *values);
uint32_t warps_divided(const struct warps *warps, const struct model *model, const uint64_t *taken);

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
