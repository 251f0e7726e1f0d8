/* Reads back what trace_write_channel wrote. Safe from any thread. */
#ifndef CLTRAIL_CHANNELS_H
#define CLTRAIL_CHANNELS_H

#include "cltrail/reader.h"

struct channel_block {
    unsigned channel;
    uint64_t tag, calls;
    size_t size;
};

/* The blocks of all of a process's channels, in the order written. */
size_t channel_block_count(const struct cltrail_trace *trace, uint32_t process);
struct channel_block channel_block(const struct cltrail_trace *trace, uint32_t process,
                                   size_t index);

/* The block's bytes, for the caller to free. Null if it is damaged, which has been reported. */
void *channel_block_read(struct cltrail_trace *trace, uint32_t process, size_t index);

/* Reports a block whose checksum is right but whose contents make no sense. */
void channel_block_reject(struct cltrail_trace *trace, uint32_t process, size_t index);

#endif
