/* Looks through every event of a trace for errors in its kernels. */
#ifndef CLTRAIL_ANALYSIS_CHECK_H
#define CLTRAIL_ANALYSIS_CHECK_H

#include "host/analysis/workload.h"

#define FINDING_KINDS(X)                                                                           \
    X(OUT_OF_BOUNDS, "out-of-bounds")                                                              \
    X(RACE, "race")                                                                                \
    X(BARRIER_DIVERGENCE, "barrier-divergence")                                                    \
    X(UNDEFINED, "undefined")

#define FINDING_ENUM(id, name) FINDING_##id,
enum finding_kind { FINDING_KINDS(FINDING_ENUM) };

struct work_item {
    uint64_t item, group; /* linear, as `dump` takes them */
    uint64_t global_id[3];
};

/* One site or pair of sites, with its first occurrence as the example. */
struct finding {
    const struct cltrail_kernel *kernel;
    enum finding_kind kind;
    uint32_t site, other_site; /* a race's later and earlier access; otherwise both the same */
    enum cltrail_fault fault;
    uint64_t occurrences, launches;
    bool more; /* occurrences than were counted */

    uint64_t launch;
    uint32_t dimensions;
    struct work_item example, other;
    uint32_t object;
    enum cltrail_space space;
    int64_t offset[3];             /* in bytes, or an image's coordinates */
    int64_t size[3];               /* of the object, likewise */
    uint32_t arrived, group_items; /* at a barrier */
    struct cltrail_place origin;   /* of undefined behaviour */
};

struct check {
    struct workload *workload;
    GPtrArray *findings; /* struct finding, by launch and site */
    uint64_t launches, accesses;
    uint64_t groups, groups_checked; /* the latter were replayed to their end */
    uint64_t same_value_races;       /* pairs of sites that were not made findings */
};

/* Stores of one constant value by several work-items are findings only with `same_values`. The
 * result borrows the trace and the scope. */
struct check *check_trace(struct cltrail_trace *trace, const struct scope *scope, bool same_values);
void check_free(struct check *check);

#endif
