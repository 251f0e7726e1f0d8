/* A set-associative cache with least-recently-used replacement, and reuse distances. */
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

/* A reuse distance is the number of other lines used since a line's last use. Lines further back
 * than REUSE_HORIZON may be forgotten. */
enum { REUSE_HORIZON_BITS = 20, REUSE_HORIZON = 1 << REUSE_HORIZON_BITS };
#define REUSE_NEVER UINT64_MAX

struct reuse *reuse_new(void);
void reuse_free(struct reuse *reuse);

/* Uses a line, and gives its distance, or REUSE_NEVER for a first use or one past the horizon. */
uint64_t reuse_distance(struct reuse *reuse, uint64_t line);

#endif
