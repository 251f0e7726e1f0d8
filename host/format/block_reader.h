/* Lists and reads the blocks of one trace file, and of the journal that a crash left beside it. */
#ifndef CLTRAIL_BLOCK_READER_H
#define CLTRAIL_BLOCK_READER_H

#include "host/format/codec.h"

#define BLOCK_FILE_ERROR_BYTES 160

/* Immutable once open, so threads may share it. */
struct block_file {
    char *path;
    int descriptor; /* or -1, and each read opens the file anew */
    uint64_t size;
    struct file_header header;
    struct block *blocks; /* in the order written, without the index and the end */
    size_t block_count;
    struct bytes journal[LOG_COUNT]; /* listed as blocks that lie past the end of the file */
    bool complete;                   /* its process closed it */
    bool being_written;
    uint64_t damaged_parts, first_damage; /* stretches that held no block, and where they start */
    bool journal_damaged;
};

/* Reads only the header. On failure, `error` is the rest of a sentence that starts with the path.
 */
bool block_file_peek(struct block_file *file, const char *path, char error[BLOCK_FILE_ERROR_BYTES]);

/* After block_file_peek. False if out of memory. */
bool block_file_list(struct block_file *file);

/* Accepts a file whose opening failed. */
void block_file_close(struct block_file *file);

/* Writes block->size bytes to `out`. False unless they match the block's key. */
bool block_file_read(const struct block_file *file, const struct block *block, struct codec *codec,
                     void *out);

/* Its block->packed_size bytes, unchecked. */
bool block_file_read_packed(const struct block_file *file, const struct block *block, void *out);

/* Whether the header in the file is the one that the index gave. */
bool block_file_header_intact(const struct block_file *file, const struct block *block);

#endif
