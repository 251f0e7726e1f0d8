/* Replays a trace on every core, and gives each kernel's figures under a device model. */
#ifndef CLTRAIL_ANALYSIS_PROFILE_H
#define CLTRAIL_ANALYSIS_PROFILE_H

#include "host/analysis/kernel_profile.h"
#include "host/analysis/model.h"

struct profile {
    const struct model *model;
    struct workload *workload;
    GPtrArray *kernels; /* struct kernel_profile, by first launch */
    double run_items;
    bool sampled; /* it passed over some of what the trace holds */
};

/* Unless `exact`, a trace too large for a couple of seconds is sampled. A null model is chosen to
 * suit the device. The result borrows the trace and the scope. */
struct profile *profile_trace(struct cltrail_trace *trace, const struct scope *scope,
                              const struct model *model, bool exact);
void profile_free(struct profile *profile);

/* Over all kernels, the untraced ones too. */
double profile_coverage(const struct profile *profile);

#endif
