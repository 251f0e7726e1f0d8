/* --sample: which launches are traced, and which traced launch stands for each of the others.
 * docs/phases.md describes `auto`. */
#ifndef CLTRAIL_LAYER_SAMPLE_H
#define CLTRAIL_LAYER_SAMPLE_H

#include "layer/launch/launch.h"

#define REASON_NOT_SAMPLED "it was left out by --sample"

/* Whether the next launch is within `launches=A-B`. */
bool sample_in_range(void);

/* For a launch that can be traced. Under `auto` it may wait for earlier launches, and it sets
 * launch->is_followed if the end of the launch is of interest. */
bool sample_wants(struct launch *launch);

/* The launch has its number, and is about to be enqueued. */
void sample_note_launch(struct launch *launch);

/* Takes what trace_write_groups does. */
void sample_note_groups(uint64_t launch, uint64_t first_group, size_t count,
                        const ct_entry *entries, const uint32_t *records);

/* The launch has ended, and `event` has its times; or there is none, for it was not watched. */
void sample_note_end(uint64_t launch, const struct trace_outcome *outcome, cl_event event);

/* At exit: gives a stand-in to each launch that has ended. */
void sample_finish(void);

void sample_forked(void);

/* The kernel has gone. Takes null. */
void sampler_free(struct sampler *sampler);

#endif
