/* When a launch's work-groups ran and passed their marks, from a recording with --device-clock.
 * Times are ticks of the device's clock from the start of the first group. */
#ifndef CLTRAIL_TIMELINE_GROUP_TIMES_H
#define CLTRAIL_TIMELINE_GROUP_TIMES_H

#include "host/timeline/tally.h"

struct group_time {
    uint64_t group, begin, end;
    int64_t unit; /* the compute unit, or -1 */
};

/* The first work-item of a group to pass a mark, each time that some do. */
struct mark_time {
    const char *name; /* owned by the trace */
    uint64_t group, time, group_begin;
    int64_t value;
};

struct group_times {
    GArray *groups; /* by their beginnings; never empty */
    GArray *marks;  /* by group */
    uint64_t span;  /* above 0 */
};

/* Null if the launch has no times. Reading stops when `*budget`, a count of events, is spent. */
struct group_times *group_times_read(const struct source *source, uint64_t number,
                                     uint64_t *budget);
void group_times_free(struct group_times *times);

/* Appends a row on the spread of the groups' times, and one for each mark. */
void group_times_summarize(const struct group_times *times, const char *kernel, uint64_t launch,
                           json_t *group_rows, json_t *mark_rows);

#endif
