/* Replays a trace on every core, and gives each kernel's figures under a device model. */
#ifndef CLTRAIL_ANALYSIS_PROFILE_H
#define CLTRAIL_ANALYSIS_PROFILE_H

#include "host/analysis/kernel_profile.h"
#include "host/analysis/model.h"

struct profile {
    const struct model *model;
    struct workload *workload;
    GPtrArray *kernels; /* struct kernel_profile, by first launch */
    double budget, run_items;
    bool sampled; /* it passed over some of what the trace holds */
};

/* In units of effort (see sample.h): a second or two. */
#define PROFILE_USUAL_BUDGET 1.5e9

/* A trace too large for the budget, which may be INFINITY, is sampled. A null model is chosen to
 * suit the device. The result borrows the trace and the scope. */
struct profile *profile_trace(struct cltrail_trace *trace, const struct scope *scope,
                              const struct model *model, double budget);
void profile_free(struct profile *profile);

/* Over all kernels, the untraced ones too. */
double profile_coverage(const struct profile *profile);

#endif
