/* A kernel's figures for the whole run, built up from the tallies of its launches. */
#ifndef CLTRAIL_ANALYSIS_KERNEL_PROFILE_H
#define CLTRAIL_ANALYSIS_KERNEL_PROFILE_H

#include "host/analysis/sample.h"
#include "host/analysis/tally.h"

/* Bytes are summed over launches. A local object's distinct bytes are those of one group's copy. */
struct object_profile {
    enum cltrail_space space;
    uint64_t size; /* the largest that it had */
    double loaded_bytes, stored_bytes, unique_loaded_bytes, unique_bytes;
    double unread_bytes; /* of local memory: stored, and loaded by no one */
};

struct kernel_profile {
    const struct cltrail_kernel *kernel;
    struct tallies *tallies;
    struct object_profile *objects; /* by folded object */
    bool shares_name;               /* with a kernel from another program */

    double launches, untraced_launches; /* in the whole run; totals leave the untraced ones out */
    uint64_t traced_launches;
    double run_items, analysed_items;
    bool estimated;        /* some figures are scaled up from a part of the work */
    bool unique_estimated; /* so are the distinct bytes and the address entropy */
    bool cut_short;        /* some groups were not replayed to their end */

    double constant_sectors;
    double footprint_bytes; /* of its largest launch, outside local memory */
    double unique_bytes, entropy_sum, entropy_weight;

    double largest_count; /* events of the launch that has the most */
    uint64_t largest_launch;
    struct cltrail_geometry geometry; /* of that launch */
    bool size_left_open;              /* its local size was the runtime's choice */
    double tail_count;                /* events that would fit beside the slowest groups */
    struct draws draws;
};

/* One analysed launch, reduced to what its kernel's profile needs. */
struct launch_profile {
    const struct sample *sample;
    const struct cltrail_launch *launch;
    struct tallies *tallies;
    bool cut_short;

    struct object_profile *objects;
    double unique_bytes, entropy, requested_bytes;
    bool unique_estimated;
};

struct kernel_profile *kernel_profile_new(const struct cltrail_kernel *kernel);
void kernel_profile_free(struct kernel_profile *profile);

/* Measures and releases the footprints: the slow part, which touches nothing shared. */
void launch_profile_measure(struct launch_profile *launch);

/* Adds a measured launch, and frees its tallies and objects. */
void kernel_profile_add(struct kernel_profile *profile, struct launch_profile *launch,
                        uint32_t groups_at_once);

/* Completes the totals, after the last launch. */
void kernel_profile_finish(struct kernel_profile *profile);

/* The share of the run's work-items whose events were analysed, or equal those that were. */
double kernel_coverage(const struct kernel_profile *profile);

/* Half the width of a 95% interval for a tally's count or its cost, whichever is wider, as a share
 * of it. NAN if there is too little to tell. */
double kernel_error(const struct kernel_profile *profile, const struct tally *tally);

static inline double kernel_cost(const struct kernel_profile *profile)
{
    return profile->tallies->total.cost;
}

/* Sectors outside constant memory, which has a cache of its own. */
double kernel_traffic(const struct kernel_profile *profile);

double kernel_accesses(const struct kernel_profile *profile);
double kernel_float_operations(const struct kernel_profile *profile);
double kernel_branch_entropy(const struct kernel_profile *profile);

#endif
