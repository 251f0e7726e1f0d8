/* Turns the batches of a launch's work-groups into tallies. A collector belongs to one thread. */
#ifndef CLTRAIL_ANALYSIS_COLLECTOR_H
#define CLTRAIL_ANALYSIS_COLLECTOR_H

#include "host/analysis/model.h"
#include "host/analysis/tally.h"

/* `allowance` is the memory left to all collectors; see struct footprint. */
struct collector *collector_new(const struct model *model, atomic_llong *allowance);
void collector_free(struct collector *collector);

void collector_begin_launch(struct collector *collector, const struct cltrail_launch *launch);
void collector_begin_group(struct collector *collector, uint64_t number,
                           const struct cltrail_group *group);
void collector_batch(struct collector *collector, const struct cltrail_batch *batch);
void collector_loop(struct collector *collector, const struct cltrail_batch *batch);
void collector_arithmetic(struct collector *collector, const struct cltrail_batch *batch);
void collector_end_group(struct collector *collector);

/* For cltrail_visitor.block_counts, until the launch ends. */
uint64_t *collector_block_counts(struct collector *collector);

/* The tallies of the groups since the launch began. The caller owns them. */
struct tallies *collector_end_launch(struct collector *collector);

#endif
