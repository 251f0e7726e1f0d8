/* Finds accesses of one launch that conflict and that nothing orders. Groups are fed one after
 * another, each in lockstep.
 *
 * For every byte that the current group touches it remembers the last store and two of each other
 * sort of access, which is enough to find a race on that byte if there is one. Of earlier groups it
 * keeps only a bit for each byte and sort. Where those bits show a race, a second pass finds out
 * who made the earlier access. */
#ifndef CLTRAIL_ANALYSIS_RACES_H
#define CLTRAIL_ANALYSIS_RACES_H

#include "host/analysis/memory.h"

struct witness {
    uint32_t group;
    uint32_t phase; /* barriers of any sort that its group had passed, plus 1; 0 if unused */
    uint16_t lane, site;
};

enum { RACES_MAX_SITES = UINT16_MAX + 1 };

/* The batch's entry `index` conflicts with `earlier`. */
typedef void race_found(void *context, const struct cltrail_batch *batch, uint32_t index,
                        struct witness earlier);

/* Keeps to about `memory_limit` bytes by watching only a part of the memory at a time. */
struct races *races_new(const struct cltrail_launch *launch, uint64_t memory_limit,
                        race_found *found, void *context);
void races_free(struct races *races);

void races_begin_group(struct races *races, uint64_t group);
void races_barrier(struct races *races, const struct cltrail_site *site);

/* Entries that lie outside a sized memory are passed over. Loads are watched only in memory where
 * they are known to meet stores. If that is learnt too late, or memory runs out, this returns
 * false: feed the launch again, from its first group. */
bool races_access(struct races *races, const struct cltrail_batch *batch,
                  const struct memory *memory);

/* After the last group: true if there is more to find, so feed the launch again. */
bool races_next_pass(struct races *races);

/* Whether groups raced on so much memory that only some of those races were reported. Each site
 * that made the later access still has one. */
bool races_saturated(const struct races *races);

#endif
