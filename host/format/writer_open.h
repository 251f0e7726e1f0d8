/* What only the making and copying of trace files need of the writer. */
#ifndef CLTRAIL_WRITER_OPEN_H
#define CLTRAIL_WRITER_OPEN_H

#include "host/format/records.h"

/* Makes a directory that only its owner can read, and its parents. False with errno set. */
bool make_private_directory(const char *path);

/* Makes the directory if need be, and in it a new file for that process. Null with errno set. */
struct trace_writer *trace_writer_create(const char *directory, uint64_t run,
                                         const struct cltrail_process *process);

/* For copying blocks as they are. */
struct block_writer *trace_writer_blocks(struct trace_writer *writer);

#endif
