/* --sample: which launches are traced, and which traced launch stands for each of the others. */
#ifndef CLTRAIL_LAYER_SAMPLE_H
#define CLTRAIL_LAYER_SAMPLE_H

#include "layer/launch/launch.h"

#define REASON_NOT_SAMPLED "it was left out by --sample"

/* Whether the next launch is within `launches=A-B`. */
bool sample_in_range(void);

/* If not, the launch's outcome names its representative where it has one. */
bool sample_wants(struct launch *launch);

void sample_note_traced(const struct launch *launch);

void sampler_free(struct sampler *sampler);

#endif
