/* Blocks that wait to be packed and written, and the threads that do it, so that whoever keeps the
 * device busy need not. They are written in any order. Safe from any thread. */
#ifndef CLTRAIL_BACKLOG_H
#define CLTRAIL_BACKLOG_H

#include "host/format/block_writer.h"

struct parcel {
    struct bytes bytes;
    struct parcel *next;
    struct block block;
    enum packing packing;
};

/* Null if out of memory. */
struct backlog *backlog_new(struct block_writer *blocks);
void backlog_free(struct backlog *backlog); /* takes null */

/* An empty parcel, to be filled and put back. It waits while all are in use. */
struct parcel *backlog_take(struct backlog *backlog);

/* Adds its bytes as a data block, and returns their key. */
uint64_t backlog_put(struct backlog *backlog, struct parcel *parcel, enum packing packing);

bool backlog_is_empty(const struct backlog *backlog);

/* Returns when what was put before has been added to the block writer. */
void backlog_wait(struct backlog *backlog);

#endif
