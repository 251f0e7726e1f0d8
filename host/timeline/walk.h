/* Reads a process's timeline records in the order of time, in memory that does not grow with their
 * number. Times are nanoseconds from the first call of the whole trace. */
#ifndef CLTRAIL_TIMELINE_WALK_H
#define CLTRAIL_TIMELINE_WALK_H

#include "cltrail/reader.h"
#include "host/format/timeline/decoder.h"

#include <glib.h>

enum {
    WALK_CALLS = 1 << CHANNEL_CALLS,
    WALK_COMMANDS = 1 << CHANNEL_COMMANDS,
    WALK_NOTES = 1 << CHANNEL_NOTES,
};

/* One process's records. */
struct source {
    struct cltrail_trace *trace;
    uint32_t index;
    const struct cltrail_process *process;
    uint64_t origin; /* its first time, on its own clock */
    uint64_t start;  /* the same moment, on the trace's */
};

/* One for each process, then one whose trace is null; for g_free. */
struct source *sources_open(struct cltrail_trace *trace);

/* "rank 2" or "process 4711", and its program; for g_free. */
char *source_label(const struct source *source);

/* Commands come by their starts, and all else by its end. */
struct walk *walk_new(const struct source *source, unsigned channels);
void walk_free(struct walk *walk);

/* Null at the end. A record lasts until the next call. */
struct record *walk_next(struct walk *walk);

static inline uint64_t record_number(const struct record *record, unsigned field)
{
    return record->values[field].number;
}

static inline const char *record_text(const struct record *record, unsigned field)
{
    return record->values[field].bytes ? record->values[field].bytes : "";
}

static inline int32_t call_status(const struct record *call)
{
    return (int32_t)record_number(call, 0);
}

/* The id of the command that a call enqueued, or 0. */
static inline uint64_t call_command(const struct record *call)
{
    return call->schema->role == ROLE_ENQUEUE ? record_number(call, call->schema->field_count - 1)
                                              : 0;
}

static inline enum command_kind command_kind(const struct record *command)
{
    return (enum command_kind)MIN(record_number(command, FIELD_COMMAND_KIND), KIND_OTHER);
}

static inline bool command_has(const struct record *command, enum command_flag flag)
{
    return record_number(command, FIELD_COMMAND_FLAGS) & flag;
}

/* The launch that a field names, as the whole trace numbers it; or CLTRAIL_NO_LAUNCH. */
static inline uint64_t source_launch(const struct source *source, uint64_t number)
{
    return number > INT64_MAX ? CLTRAIL_NO_LAUNCH : source->process->first_launch + number;
}

#endif
