/* Pairs the beginnings and ends of the app's named ranges. */
#ifndef CLTRAIL_TIMELINE_RANGES_H
#define CLTRAIL_TIMELINE_RANGES_H

#include "host/timeline/walk.h"

struct range {
    char *name;
    uint32_t thread, depth;
    uint64_t begin, end;
    double weight;
};

typedef void range_visitor(void *context, const struct range *range);

struct ranges *ranges_new(range_visitor *ended, void *context);

/* Takes any record of the calls. */
void ranges_add(struct ranges *ranges, const struct record *record);

/* Ends those that are still open at the last record, and frees. */
void ranges_finish(struct ranges *ranges);

#endif
