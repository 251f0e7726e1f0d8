/* Appends blocks to a file, keeps equal data once, and indexes what it wrote. Safe from any thread.
 * The first failure stops all writing, and is noted in the file's header. */
#ifndef CLTRAIL_BLOCK_WRITER_H
#define CLTRAIL_BLOCK_WRITER_H

#include "host/format/codec.h"

struct block_writer;

/* Creates `path`, which must be absolute and new, and holds an flock on it. Takes `run`,
 * `write_error` and `launches` from `header`. Null with errno set on failure. */
struct block_writer *block_writer_create(const char *path, const struct file_header *header);

/* Returns the errno of the first failure, or 0. With `sync`, the file is on disk by then. */
int block_writer_close(struct block_writer *writer, bool sync);

/* Data and stored blocks of a large file may wait in memory, until a flush or any other block. */
bool block_writer_is_behind(const struct block_writer *writer);
void block_writer_flush(struct block_writer *writer);

int block_writer_error(const struct block_writer *writer);
void block_writer_fail(struct block_writer *writer, int error);

/* Packs and appends; the caller has set the block's type, channel, first and count. Returns the
 * key, or 0 on failure. DATA and NOTE blocks equal to a recent one are not written again. */
uint64_t block_writer_add(struct block_writer *writer, struct block block, const void *data,
                          size_t size, enum packing packing);

/* The same, for a block whose size and key are set too. */
uint64_t block_writer_add_keyed(struct block_writer *writer, struct block block, const void *data,
                                enum packing packing);

/* Whether a DATA block with that key was written recently. */
bool block_writer_holds(struct block_writer *writer, uint64_t key);

/* Appends a block whose header is complete. */
bool block_writer_add_packed(struct block_writer *writer, struct block block, const void *packed);

/* Writes the rest of the index, and an end that says whether the trace is complete. After a failure
 * it notes instead how many launches there were. More blocks may follow. */
void block_writer_seal(struct block_writer *writer, bool complete, uint64_t launches);

/* Whether a file may grow to `size`. Past its limit a process gets SIGXFSZ, which kills it. */
bool file_size_allowed(uint64_t size);

#endif
