/* What lies inside blocks, with each encoder beside its decoder. Decoders leave failure in the
 * cursor, and what they return points into its bytes. */
#ifndef CLTRAIL_RECORDS_H
#define CLTRAIL_RECORDS_H

#include "cltrail/reader.h"
#include "host/format/bytes.h"
#include "host/format/writer.h"

#define RECORD_MAX_ARGUMENTS 8192
#define RECORD_MAX_TEXT_BYTES 8192 /* of a note, or of all that describes a device */
#define RECORD_MAX_COMMAND_WORDS 4096

/* Only the members that the process knows at its start. The decoder allocates `command`. */
void put_process(struct bytes *out, const struct cltrail_process *process);
void get_process(struct cursor *in, struct cltrail_process *process);

void put_device(struct bytes *out, const struct cltrail_device *device);
void get_device(struct cursor *in, struct cltrail_device *device);

/* A log is a list of entries: a launch's number, as a step from the last entry's, and a body. */
#define LOG_ENTRY_HEAD_BYTES (2 * VARINT_MAX_BYTES)
uint8_t *log_entry_head_write(uint8_t *at, uint64_t last_launch, uint64_t launch, size_t size);
struct cursor get_log_entry(struct cursor *in, uint64_t *launch);

/* `allocations` is the key of their list, or 0. get_launch leaves the cursor at the arguments. */
void put_launch(struct bytes *out, const struct trace_launch *launch, uint64_t allocations);
void get_launch(struct cursor *in, struct trace_launch *launch, uint64_t *allocations);
void get_argument(struct cursor *in, struct cltrail_argument *argument);

/* A body in the log of results starts with one of these. */
enum result_type { RESULT_OUTCOME, RESULT_RUN };

void put_outcome(struct bytes *out, uint64_t launch, const struct trace_outcome *outcome);
void get_outcome(struct cursor *in, uint64_t launch, struct trace_outcome *outcome);

/* Work-groups whose records lie together: each one's size in words, then the words. */
struct run {
    uint64_t key, size;  /* of those bytes */
    const uint8_t *data; /* where they are so few that the log holds them; else see the key */
    size_t spans_size;
    const uint8_t *spans; /* which groups: varints in pairs, a gap and a count */
};

void put_run(struct bytes *out, const struct run *run);
void get_run(struct cursor *in, struct run *run);

#endif
