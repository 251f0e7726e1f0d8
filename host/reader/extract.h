/* Copies chosen launches into a new trace, with weights. */
#ifndef CLTRAIL_EXTRACT_H
#define CLTRAIL_EXTRACT_H

#include "cltrail/reader.h"
#include "host/format/writer.h"

/* Starts a file in `directory` (made if need be) with that process's description, devices and
 * notes, marked as extracted. Add channels to it, check trace_writer_error after
 * trace_writer_seal, and close it. Null with errno set on failure. */
struct trace_writer *extract_process(struct cltrail_trace *trace, uint32_t process,
                                     const char *directory);

/* Copies a launch of that process with all that it needs, to count for `weight` launches. Returns
 * its number in the new file. */
uint64_t extract_launch(struct trace_writer *writer, const struct cltrail_launch *launch,
                        double weight);

#endif
