#include "host/reader/channels.h"

#include "host/reader/trace.h"

static const struct block *find_block(const struct cltrail_trace *trace, uint32_t process,
                                      size_t index)
{
    return trace->processes[process].lists[BLOCK_CHANNEL].blocks[index];
}

size_t channel_block_count(const struct cltrail_trace *trace, uint32_t process)
{
    return trace->processes[process].lists[BLOCK_CHANNEL].count;
}

struct channel_block channel_block(const struct cltrail_trace *trace, uint32_t process,
                                   size_t index)
{
    const struct block *block = find_block(trace, process, index);
    return (struct channel_block){block->channel, block->first, block->count, block->size};
}

void *channel_block_read(struct cltrail_trace *trace, uint32_t process, size_t index)
{
    pthread_mutex_lock(&trace->lock);
    void *contents =
        process_read(&trace->processes[process], find_block(trace, process, index), &trace->codec);
    pthread_mutex_unlock(&trace->lock);
    return contents;
}

void channel_block_reject(struct cltrail_trace *trace, uint32_t process, size_t index)
{
    process_report_block(&trace->processes[process], find_block(trace, process, index));
}
