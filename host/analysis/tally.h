/* The figures of one site and object, or of a whole kernel, and how they add up. */
#ifndef CLTRAIL_ANALYSIS_TALLY_H
#define CLTRAIL_ANALYSIS_TALLY_H

#include "host/analysis/footprint.h"
#include "host/analysis/memory.h"
#include "host/analysis/spread.h"

#include <glib.h>

/* Sums over work-groups, which scale with a launch's weight. */
#define TALLY_SUMS(X)                                                                              \
    X(count)    /* events, summed over work-items */                                               \
    X(requests) /* the same, summed over warps */                                                  \
    X(cost)     /* steps: sectors, passes through banks or over an address, and other requests */  \
    X(affine_count) /* the events whose addresses were evenly spaced by work-item */               \
    X(bytes)                                                                                       \
    X(sectors)                                                                                     \
    X(ideal_sectors)                                                                               \
    X(bank_passes)                                                                                 \
    X(ideal_bank_passes)                                                                           \
    X(atomic_passes)                                                                               \
    X(taken)                                                                                       \
    X(divergent_requests)                                                                          \
    X(split_count) /* events and requests made while this branch had switched lanes off */         \
    X(split_requests)                                                                              \
    X(idle_requests) /* how many of those requests it is to blame for */                           \
    X(phase_steps)   /* up to a barrier: the busiest warp's requests, times the warps */           \
    X(waiting_steps) /* the part of that which warps spend waiting */                              \
    X(item_peak)     /* the count, had each work-item done as much as its group's busiest */       \
    X(group_peak)    /* the count, had each group done as much as its launch's busiest */          \
    X(unique_bytes)

/* A majority vote (Boyer and Moore) on the distance between accesses. */
struct stride {
    int64_t bytes;
    double lead, votes;
};

/* Bucket b holds the loops of at least 2^(b-1) trips, and fewer than 2^b. */
enum { TRIP_BUCKETS = 33 };

struct trips {
    double loops, sum, squares;
    uint64_t least, most;
    double buckets[TRIP_BUCKETS];
};

/* The work-group with the most events. */
struct peak {
    double count;
    uint64_t launch, group;
};

struct tally {
    uint32_t site, object; /* folded; 0 for a site that is no access */
    enum cltrail_space space;
    struct tally *next; /* of the same site */
#define TALLY_FIELD(name) double name;
    TALLY_SUMS(TALLY_FIELD)
#undef TALLY_FIELD
    struct stride lane_stride; /* from a work-item to its neighbour */
    struct stride loop_stride; /* from a work-item's access to its next one here */
    struct trips *trips;       /* of a loop */
    double *cases;             /* of a switch: a count for each label, then for default */
    uint32_t case_count;
    struct peak peak;
    struct spread count_spread, cost_spread;
    struct footprint footprint; /* only while a launch is analysed */
};

/* A kernel's tallies, found by site and object. */
struct tallies {
    const struct cltrail_kernel *kernel;
    struct tally total; /* all sites together */
    struct tally **by_site;
    GPtrArray *all;
    double *block_counts;
    double arithmetic_cost;           /* the part of the total's cost that no site has */
    double groups, items, lane_slots; /* analysed; slots include those that a warp leaves empty */
};

struct tallies *tallies_new(const struct cltrail_kernel *kernel);
void tallies_free(struct tallies *tallies);

/* Makes it if there is none. */
struct tally *tallies_find(struct tallies *tallies, uint32_t site, uint32_t object,
                           enum cltrail_space space);

/* Adds `from`, scaled, and takes its footprints. Variances are added as they are. */
void tallies_add(struct tallies *into, struct tallies *from, double scale);

/* Puts `all` in order of site and object. */
void tallies_sort(struct tallies *tallies);

static inline void stride_vote(struct stride *stride, int64_t bytes, double weight)
{
    stride->votes += weight;
    stride->lead += bytes == stride->bytes ? weight : -weight;
    if (stride->lead < 0) {
        stride->bytes = bytes;
        stride->lead = -stride->lead;
    }
}

/* Whether one distance clearly prevails: it does if two thirds of the votes are for it. */
static inline bool stride_known(const struct stride *stride)
{
    return stride->votes > 0 && stride->lead >= 0.3 * stride->votes;
}

void trips_add(struct trips *trips, uint64_t trip_count, double loops);
void peak_offer(struct peak *peak, struct peak other);

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static inline const struct cltrail_site *tally_site(const struct cltrail_kernel *kernel,
                                                    const struct tally *tally)
{
    return &kernel->sites[tally->site];
}

/* Of a branch's outcomes, in bits. */
double tally_entropy(const struct tally *tally);

#endif
