/* Where the timeline's records go: a log for each thread's calls, one for commands and one for
 * notes. Full blocks wait for the worker, so the app's threads do not compress. */
#ifndef CLTRAIL_TIMELINE_LOG_H
#define CLTRAIL_TIMELINE_LOG_H

#include "host/format/timeline/encoder.h"

/* Each starts a record and locks its log: encode the fields, then call log_end. Null if there is no
 * memory, which the trace then says. */
struct encoder *log_call(const struct record_type *type, uint64_t begin, uint64_t end);
struct encoder *log_record(enum record_role role, uint64_t begin, uint64_t end);
void log_end(struct encoder *encoder);

/* Makes the next command the first of a block. */
void log_break_commands(void);

/* Tells the user that records were lost for want of memory. */
void log_out_of_memory(void);

/* Writes the full blocks; log_flush writes all that has been logged. */
void log_write_full(void);
void log_flush(void);

/* Starts afresh, in a new process or a forked child. */
void log_reset(void);

#endif
