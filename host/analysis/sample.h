/* Chooses the launches and work-groups to analyse within a budget. The choice depends on the trace
 * alone, so that a report can be repeated. */
#ifndef CLTRAIL_ANALYSIS_SAMPLE_H
#define CLTRAIL_ANALYSIS_SAMPLE_H

#include "host/analysis/workload.h"

/* Effort is roughly nanoseconds of analysis, counted and not timed. */
enum { GROUP_EFFORT = 300 };

static inline uint64_t batch_effort(const struct cltrail_batch *batch)
{
    return 100 + (batch->affine ? batch->count : 5 * (uint64_t)batch->count);
}

enum { LEAST_GROUPS = 2 }; /* of a sampled launch: two give a variance */

/* A launch's groups are cut into equal stretches, of which all groups or one are analysed. */
struct sample {
    const struct distinct_launch *launch;
    double factor; /* distinct launches that it stands for: 1 over its chance of being chosen */
    double group_effort;
    uint64_t stretches;
    bool whole;
    bool in_order; /* nothing will cut the work short, and neighbours are cheaper to read */
};

/* An array of struct sample for the launches that the workload holds now, in their order. An
 * infinite budget takes every group. */
GArray *sample_workload(const struct workload *workload, double budget);

uint64_t sample_groups(const struct sample *sample);

/* Takes at most about that many groups. */
void sample_thin(struct sample *sample, double groups);

/* The groups from *first up to *end in the sample's nth stretch. Unless `in_order`, stretches are
 * scattered, so that work which is cut short still spreads over the launch. */
void sample_stretch(const struct sample *sample, const struct cltrail_launch *launch, uint64_t nth,
                    uint64_t *first, uint64_t *end);

#endif
