/* An open launch, and where its work-groups' records lie. */
#ifndef CLTRAIL_READER_LAUNCH_H
#define CLTRAIL_READER_LAUNCH_H

#include "host/reader/images.h"

/* The records of some work-groups: a part of a block of data or of results. */
struct run_place {
    const struct block *block;
    uint64_t key;
    uint32_t offset, size, groups;
};

/* Neighbouring work-groups, whose records are numbers `index` and on in a run. */
struct span {
    uint64_t first;
    uint32_t count, run, index;
};

struct launch {
    struct cltrail_launch info;
    struct process *process;
    struct program_contents *program; /* null if untraced */
    struct stored *stored;            /* by argument; no chunks where there is no copy */
    bool lacks_stored;
    struct bytes runs, spans; /* arrays of the above; spans are in order and do not overlap */
    char *reason, *remedy;    /* from its outcome */
};

static inline const struct launch *launch_of(const struct cltrail_launch *info)
{
    return (const struct launch *)info;
}

static inline size_t launch_span_count(const struct launch *launch)
{
    return launch->spans.size / sizeof(struct span);
}

static inline const struct span *launch_spans(const struct launch *launch)
{
    return (const struct span *)launch->spans.data;
}

static inline const struct run_place *launch_run(const struct launch *launch,
                                                 const struct span *span)
{
    return (const struct run_place *)launch->runs.data + span->run;
}

/* groups.c */

/* Sets the counts of work-groups. False, leaving them 0, if the geometry cannot be replayed. */
bool launch_count_groups(struct cltrail_launch *launch);

/* Takes in a run from the log of results. False if it makes no sense. */
bool launch_add_run(struct launch *launch, struct log_entry entry);

/* After the last run: orders the spans, and counts what they hold. */
void launch_order_spans(struct launch *launch);

/* The first span that ends after that group, or null. */
const struct span *launch_next_span(const struct launch *launch, uint64_t group);

/* record_cache.c: the last run that a thread read. Starts zeroed. */
struct record_cache {
    struct codec codec;
    const struct block *block;
    uint8_t *contents;
    struct run_place run;
    struct bytes starts, aligned; /* a uint32_t for each record and one more; an unaligned run */
    const uint32_t *words;
};

/* The record of a group of that span, until the next call. Null if it is damaged. */
const uint32_t *record_find(struct record_cache *cache, const struct launch *launch,
                            const struct span *span, uint64_t group, size_t *words);
void record_cache_release(struct record_cache *cache);

#endif
