/* Remembers what affine batches cost and cover. Regular kernels repeat a few patterns at shifted
 * addresses, so most of their batches take one look-up instead of work per lane. */
#ifndef CLTRAIL_ANALYSIS_PATTERN_H
#define CLTRAIL_ANALYSIS_PATTERN_H

#include "host/analysis/request.h"

enum { PATTERN_MAX_RUNS = 32, PATTERN_SLOT_BITS = 11 };

struct pattern {
    struct pattern_key {
        uint64_t lanes, group_shape, access;
        int64_t step[3];
    } key;
    struct access_cost cost;
    uint32_t run_count; /* 0 if the bytes lie in too many pieces */
    struct run {
        uint64_t offset; /* from the first lane's address */
        uint64_t bytes, times;
    } runs[PATTERN_MAX_RUNS];
};

/* Starts zeroed, and serves one model. */
struct patterns {
    struct pattern slots[1 << PATTERN_SLOT_BITS];
    int64_t sorted[MAX_GROUP_ITEMS];
};

/* The result lasts until the next call. */
const struct pattern *pattern_find(struct patterns *patterns, const struct model *model,
                                   const struct cltrail_group *group, struct warps *warps,
                                   const int64_t step[3], const struct access *access);

#endif
