/* A set-associative cache with least-recently-used replacement. */
#ifndef CLTRAIL_ANALYSIS_CACHE_H
#define CLTRAIL_ANALYSIS_CACHE_H

#include "host/analysis/model.h"

#include <glib.h>

enum { CACHE_MAX_LINES = 1 << 22, CACHE_MAX_WAYS = 1024 };

struct cache {
    struct cache_shape shape;
    uint64_t sets;
    uint32_t line_shift;
    uint64_t *tags; /* each set's line numbers plus 1, the most recently used first */
};

/* Null if a cache can have this shape; otherwise why not. */
const char *cache_shape_fault(const struct cache_shape *shape);

void cache_init(struct cache *cache, const struct cache_shape *shape);
void cache_clear(struct cache *cache);

/* Whether the address's line was there. It is afterwards. */
bool cache_access(struct cache *cache, uint64_t address);

#endif
