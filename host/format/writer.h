/* Writes one process's trace file (docs/format.md).
 *
 * Every function may be called from any thread, keeps errno, copies what it is given, and does
 * nothing on a null writer. Whatever a call has written survives a crash or SIGKILL once the call
 * returns, but see trace_writer_flush. After a failed write the writer drops the rest, and the
 * file says why. Functions marked "bulk" may wait for compression or the disk: call them from a
 * thread that is not the app's. A forked child must leave its parent's writer alone, and open its
 * own. */
#ifndef CLTRAIL_WRITER_H
#define CLTRAIL_WRITER_H

#include "cltrail/launch.h"
#include "host/format/fields.h"
#include "host/format/options.h"
#include "kernels/layout.h"

#define TRACE_CHUNK_BYTES (1u << 18) /* stored buffers are written and read in such pieces */

struct trace_writer;

/* Makes options->output if need be, and a new file in it that describes this process. Returns null
 * with errno set on failure. */
struct trace_writer *trace_writer_open(const struct options *options);

/* Marks the file complete. Writing may go on afterwards (the app's own atexit may call OpenCL);
 * seal again then. */
void trace_writer_seal(struct trace_writer *writer);

/* Seals and frees; for when no other thread can be using the writer. */
void trace_writer_close(struct trace_writer *writer);

/* Groups and stored buffers may wait in memory until the next flush. Outcomes
 * should not be written before them. */
bool trace_writer_is_behind(const struct trace_writer *writer);
void trace_writer_flush(struct trace_writer *writer);

/* The errno that stopped the writing, or 0. */
int trace_writer_error(const struct trace_writer *writer);

/* Returns the device's number, from 0. Null strings are allowed. */
uint32_t trace_write_device(struct trace_writer *writer, const struct cltrail_device *device);

/* Something the user should know that belongs to no launch; `info` and `record` show it. Equal
 * notes are kept once. */
void trace_write_note(struct trace_writer *writer, const char *text);

/* Stores the fields `program` and `sources` of the instrumenter's reply, each file once, and
 * returns a key for trace_launch.program. Takes milliseconds: keep the key. */
uint64_t trace_write_program(struct trace_writer *writer, struct field program,
                             struct field sources);

struct trace_launch {
    const char *kernel;
    uint64_t program;            /* 0 if untraced */
    const char *reason, *remedy; /* why it is untraced, and what the user can do; or null */
    uint32_t device, queue;      /* queues are numbered by the caller */
    uint32_t flags;              /* of enum cltrail_launch_flag */
    struct cltrail_geometry geometry;
    uint32_t argument_count, allocation_count;
    const struct cltrail_argument *arguments;
    const struct cltrail_allocation *allocations;
};

/* Call before the driver's enqueue, which may be what crashes. Returns the launch's number, from
 * 0. Makes a system call once in a thousand launches or so. */
uint64_t trace_write_launch(struct trace_writer *writer, const struct trace_launch *launch);

/* Bulk. The records of `count` work-groups whose linear ids in the launch follow each other from
 * `first_group`; entries[i].start counts from `records`. Entries of no words are passed over. Runs
 * may come in any order, before the launch's outcome. */
void trace_write_groups(struct trace_writer *writer, uint64_t launch, uint64_t first_group,
                        size_t count, const ct_entry *entries, const uint32_t *records);

struct trace_outcome {
    enum cltrail_status status; /* FINISHED, TRUNCATED or FAILED */
    int32_t error;              /* OpenCL's code, if it failed */
    bool refused;               /* the enqueue itself failed, so readers do not count it */
    /* Why it is truncated. With FINISHED, a reason means that it ran untraced after all. */
    const char *reason, *remedy;
    /* A launch that was sampled out adds its weight to an earlier, traced one that resembles it. */
    bool represented;
    uint64_t representative;
    double weight; /* launches of the whole run that it counts for; 0 means 1 */
};

/* For every launch, traced or not. A later outcome replaces an earlier one; at most one of them
 * names a representative. As cheap as trace_write_launch. A refused launch is taken
 * out of the trace if no other has followed it, and its number is given out again. */
void trace_write_outcome(struct trace_writer *writer, uint64_t launch,
                         const struct trace_outcome *outcome);

/* A name for cltrail_argument.stored. Launches may use it before the contents are written. */
uint64_t trace_new_stored(struct trace_writer *writer);

/* Bulk. Part of a stored buffer, from the argument's own start. `offset` is a multiple of
 * TRACE_CHUNK_BYTES, and so is `size` except at the end. Equal chunks are kept once. */
void trace_write_stored(struct trace_writer *writer, uint64_t stored, uint64_t offset,
                        const void *data, size_t size);

/* Bulk. A block of at most 16 MiB that means nothing to this module, on a channel below 256.
 * Readers see `tag` without reading the block. `calls` is the number of API calls that it logs. */
void trace_write_channel(struct trace_writer *writer, unsigned channel, uint64_t tag,
                         uint64_t calls, const void *data, size_t size);

#endif
