/* The summary of a timeline. It is built as JSON (docs/timeline.md), from which its text and its
 * HTML are made. */
#ifndef CLTRAIL_TIMELINE_SUMMARY_H
#define CLTRAIL_TIMELINE_SUMMARY_H

#include "host/timeline/tally.h"
#include "host/timeline/timeline.h"

struct timeline_summary {
    struct source *sources;
    GArray *phases;
    json_t *json;
    GHashTable *kernels; /* their rows in the JSON, by name */
    uint64_t wall_ns, call_records, command_records;
};

/* Each part is made, given every process in turn, and finished into the JSON, which frees it. */

struct call_summary *call_summary_new(struct timeline_summary *summary);
void call_summary_add(struct call_summary *calls, const struct source *source);
void call_summary_finish(struct call_summary *calls);

struct command_summary *command_summary_new(struct timeline_summary *summary);
void command_summary_add(struct command_summary *commands, const struct source *source,
                         const struct notes *notes);
void command_summary_finish(struct command_summary *commands);

/* The list of that name in the JSON, made if need be. */
json_t *summary_list(const struct timeline_summary *summary, const char *name);

#endif
