/* What each iteration of a loop amounts to, for choosing some that stand for all. */
#ifndef CLTRAIL_PHASES_FEATURES_H
#define CLTRAIL_PHASES_FEATURES_H

#include "host/timeline/phases/populations.h"

enum feature {
    FEATURE_TIME,
    FEATURE_ACCESSES,
    FEATURE_SECTORS,  /* accesses to another 32 bytes than the work-item's before */
    FEATURE_MISSES,   /* of a direct-mapped cache as large as a usual first level */
    FEATURE_RECORDED, /* bytes, which grow with the disorder of addresses */
    FEATURE_ITEMS,
    FEATURE_BYTES,
    FEATURE_LENGTH,
    FEATURE_POSITION, /* in the loop; it stands for whatever else drifts */
    FEATURE_COUNT,
};

struct iteration {
    uint32_t first, end;
    double features[FEATURE_COUNT]; /* means of a launch */
    bool is_traced, is_masked;
    bool has_false_time; /* its own times are not those in `features` */
};

/* Replays a bounded part of the first `launches` of a window. */
struct sizer *sizer_new(const struct series *series, uint32_t launches);
void sizer_free(struct sizer *sizer);

/* One for each stretch of a population, for g_free. What an iteration cannot tell, because it was
 * untraced, it takes from a neighbour. */
struct iteration *measure_iterations(struct sizer *sizer, const GArray *population);

#endif
