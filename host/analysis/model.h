/* The named device models that warp, bank and cache figures are counted under. */
#ifndef CLTRAIL_ANALYSIS_MODEL_H
#define CLTRAIL_ANALYSIS_MODEL_H

#include "cltrail/launch.h"

#define MODEL_NAMES "nvidia|amd|intel|cpu"

enum { MODEL_MAX_LANES = 64, MODEL_MAX_BANKS = 32, MODEL_BANK_SHIFT = 2, MODEL_CACHE_LEVELS = 2 };

struct cache_shape {
    uint64_t bytes;
    uint32_t ways, line_bytes;
};

struct model {
    const char *name;
    const char *warp;   /* what its vendor calls the lanes that run together */
    const char *sector; /* and the unit that memory moves in */
    uint32_t lane_shift, sector_shift;
    uint32_t banks; /* of local memory; 0 where that is ordinary memory, as on a CPU */
    uint32_t groups_at_once;
    struct cache_shape caches[MODEL_CACHE_LEVELS];
};

static inline uint32_t model_lanes(const struct model *model)
{
    return 1u << model->lane_shift;
}

static inline uint32_t model_sector_bytes(const struct model *model)
{
    return 1u << model->sector_shift;
}

static inline uint64_t cache_sets(const struct cache_shape *cache)
{
    return cache->bytes / cache->line_bytes / cache->ways;
}

/* Null if there is none of that name. */
const struct model *model_named(const char *name);

/* An AMD or Intel GPU's own model, and otherwise nvidia: kernels are often tried on a CPU but
 * meant for a GPU. `device` may be null. */
const struct model *model_default(const struct cltrail_device *device);

bool device_is_cpu(const struct cltrail_device *device);

/* How many of the first-level cache's sets a walk with this stride visits. */
uint64_t model_sets_reached(const struct model *model, int64_t stride);

#endif
