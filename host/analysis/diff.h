/* Pairs the kernels and sites of two profiles, and finds what grew past a threshold. */
#ifndef CLTRAIL_ANALYSIS_DIFF_H
#define CLTRAIL_ANALYSIS_DIFF_H

#include "host/analysis/profile.h"

#define METRICS(X)                                                                                 \
    X(COST, "cost")                                                                                \
    X(ACCESSES, "accesses")                                                                        \
    X(REQUESTS, "requests")                                                                        \
    X(SECTORS, "sectors")                                                                          \
    X(BANK_PASSES, "bank_passes")                                                                  \
    X(ATOMIC_PASSES, "atomic_passes")                                                              \
    X(DIVERGENT, "divergent_requests")                                                             \
    X(TIME, "time") /* nanoseconds; of kernels only, and 0 where unknown */

#define METRIC_ENUM(id, name) METRIC_##id,
enum metric { METRICS(METRIC_ENUM) METRIC_COUNT };

enum side { OLD, NEW, SIDES };

struct figures {
    bool present;
    bool disturbed; /* its time includes the cost of tracing */
    double values[METRIC_COUNT];
    double variance; /* of the cost, from sampling */
};

struct site_change {
    struct figures sides[SIDES];
    const struct cltrail_kernel *kernels[SIDES];
    const struct tally *tallies[SIDES];
};

/* All kernels of one name. */
struct kernel_change {
    const char *name;
    struct figures sides[SIDES];
    double launches[SIDES];
    GPtrArray *sites; /* struct site_change, the largest change of cost first */
};

struct diff {
    GPtrArray *kernels; /* struct kernel_change, the largest change of cost first */
    struct figures totals[SIDES];
};

/* The result borrows the profiles. Times are left for the caller to fill in. */
struct diff *diff_profiles(const struct profile *before, const struct profile *after);
void diff_free(struct diff *diff);

const char *metric_name(enum metric metric);

/* Half the width of a 95% interval, as a share of the figures. */
double figures_error(const struct figures *figures);

/* Whether the metric grew by more than that share, and by more than sampling could explain. */
bool diff_exceeds(const struct figures sides[SIDES], enum metric metric, double threshold);

#endif
