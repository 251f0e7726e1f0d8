/* Runs a trace's accesses outside local memory through a cache hierarchy. Each launch starts with
 * empty caches, and its work-groups run one after another in linear order. */
#ifndef CLTRAIL_ANALYSIS_LOCALITY_H
#define CLTRAIL_ANALYSIS_LOCALITY_H

#include "host/analysis/cache.h"
#include "host/analysis/reuse.h"
#include "host/analysis/spread.h"
#include "host/analysis/workload.h"

enum { MAX_CACHE_LEVELS = 4 };

/* Bucket b holds the distances of at least 2^(b-1) lines and under 2^b; the last, first uses. */
enum { REUSE_BUCKETS = REUSE_HORIZON_BITS + 2, FIRST_USES = REUSE_BUCKETS - 1 };

struct hierarchy {
    const char *model; /* whose caches these are, or null */
    uint32_t level_count;
    struct cache_shape levels[MAX_CACHE_LEVELS]; /* line sizes do not shrink from one to the next */
    bool by_item; /* a group's work-items run one after another, not in lockstep */
};

/* An access looks up each first-level line that it touches, and a miss goes on to the next level.
 */
struct cache_tally {
    uint32_t site, object;
    double accesses, lookups, misses[MAX_CACHE_LEVELS];
    double conflict_misses; /* first-level ones that a fully associative cache would have hit */
    double distances[REUSE_BUCKETS];
};

struct kernel_locality {
    const struct cltrail_kernel *kernel;
    GPtrArray *sites; /* struct cache_tally, by site and object */
    struct cache_tally total;
    double launches, groups, groups_simulated, items;
    bool in_part; /* some launch was simulated without all of its groups */
    struct draws draws;
    struct spread misses[MAX_CACHE_LEVELS];
};

struct locality {
    struct workload *workload;
    GPtrArray *kernels; /* struct kernel_locality, by first launch */
    struct cache_tally total;
};

/* The result borrows the trace and the scope. */
struct locality *locality_simulate(struct cltrail_trace *trace, const struct scope *scope,
                                   const struct hierarchy *hierarchy);
void locality_free(struct locality *locality);

/* The widest error of a level's misses, as kernel_error gives it. NAN also if launches were
 * simulated in part: what a group misses depends on those before it. */
double locality_error(const struct kernel_locality *kernel);

static inline double cache_lookups(const struct cache_tally *tally, uint32_t level)
{
    return level ? tally->misses[level - 1] : tally->lookups;
}

/* Of a fully associative cache of 2^bits first-level lines. */
double cache_miss_ratio(const struct cache_tally *tally, uint32_t bits);

#endif
