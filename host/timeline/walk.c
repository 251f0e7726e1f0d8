#include "host/timeline/walk.h"

#include "host/reader/channels.h"

/* Blocks are open while their times overlap, so about one a thread. Past these limits, which no
 * real run meets, the order suffers instead of the memory. */
enum { OPEN_BYTES = 256 << 20, OPEN_BLOCKS = 4096 };

/* Processes that start further apart than this (two years) have wrong clocks. */
#define START_LIMIT (UINT64_C(1) << 56)

struct entry {
    uint64_t key;
    size_t index;
};

struct open_block {
    struct entry next; /* the key of its next record, and its own index */
    bool by_begin;
    void *data;
    size_t size;
    struct decoder *decoder;
};

struct walk {
    const struct source *source;
    GArray *closed; /* of struct entry, by key */
    guint opened;
    struct open_block heap[OPEN_BLOCKS];
    size_t open_count, open_bytes;
    bool top_was_read;
    struct record record;
};

static int by_key(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    return (x->index > y->index) - (x->index < y->index);
}

struct walk *walk_new(const struct source *source, unsigned channels)
{
    struct walk *walk = g_new0(struct walk, 1);
    walk->source = source;
    walk->closed = g_array_new(FALSE, FALSE, sizeof(struct entry));
    for (size_t i = 0; i < channel_block_count(source->trace, source->index); i++) {
        struct channel_block block = channel_block(source->trace, source->index, i);
        struct entry entry = {block.tag, i};
        if (block.channel <= CHANNEL_NOTES && (channels >> block.channel & 1))
            g_array_append_val(walk->closed, entry);
    }
    g_array_sort(walk->closed, by_key);
    return walk;
}

static void close_block(struct open_block *block)
{
    decoder_free(block->decoder);
    free(block->data);
}

void walk_free(struct walk *walk)
{
    for (size_t i = 0; i < walk->open_count; i++)
        close_block(&walk->heap[i]);
    g_array_unref(walk->closed);
    g_free(walk);
}

static bool peek(struct open_block *block)
{
    uint64_t begin, end;
    bool more = decoder_peek(block->decoder, &begin, &end);
    block->next.key = block->by_begin ? begin : end;
    return more;
}

static void sink_top(struct walk *walk)
{
    struct open_block *heap = walk->heap;
    for (size_t at = 0, child; (child = 2 * at + 1) < walk->open_count; at = child) {
        if (child + 1 < walk->open_count && by_key(&heap[child + 1], &heap[child]) < 0)
            child++;
        if (by_key(&heap[at], &heap[child]) <= 0)
            break;
        struct open_block sunk = heap[at];
        heap[at] = heap[child];
        heap[child] = sunk;
    }
}

static void drop_top(struct walk *walk)
{
    walk->open_bytes -= walk->heap[0].size;
    close_block(&walk->heap[0]);
    walk->heap[0] = walk->heap[--walk->open_count];
    sink_top(walk);
}

static void open_block(struct walk *walk, size_t index)
{
    const struct source *source = walk->source;
    struct channel_block about = channel_block(source->trace, source->index, index);
    struct open_block block = {
        .next.index = index,
        .by_begin = about.channel == CHANNEL_COMMANDS,
        .data = channel_block_read(source->trace, source->index, index),
        .size = about.size,
    };
    if (block.data && !(block.decoder = decoder_new(block.data, block.size)))
        channel_block_reject(source->trace, source->index, index);
    if (!block.decoder || !peek(&block)) {
        close_block(&block);
        return;
    }
    size_t at = walk->open_count++;
    for (; at && by_key(&block, &walk->heap[(at - 1) / 2]) < 0; at = (at - 1) / 2)
        walk->heap[at] = walk->heap[(at - 1) / 2];
    walk->heap[at] = block;
    walk->open_bytes += block.size;
}

static void open_due_blocks(struct walk *walk)
{
    while (walk->opened < walk->closed->len && walk->open_count < OPEN_BLOCKS &&
           walk->open_bytes < OPEN_BYTES) {
        const struct entry *entry = &g_array_index(walk->closed, struct entry, walk->opened);
        if (walk->open_count && entry->key > walk->heap[0].next.key)
            return;
        walk->opened++;
        open_block(walk, entry->index);
    }
}

static void shift(const struct source *source, uint64_t *time)
{
    *time = MAX(*time, source->origin) - source->origin + source->start;
}

struct record *walk_next(struct walk *walk)
{
    const struct source *source = walk->source;
    struct record *record = &walk->record;
    /* Only now may the last record's block go, since it owns that record's schema. */
    if (walk->top_was_read && peek(&walk->heap[0]))
        sink_top(walk);
    else if (walk->top_was_read)
        drop_top(walk);
    walk->top_was_read = false;
    for (;;) {
        open_due_blocks(walk);
        if (!walk->open_count)
            return nullptr;
        if (decoder_next(walk->heap[0].decoder, record))
            break;
        channel_block_reject(source->trace, source->index, walk->heap[0].next.index);
        drop_top(walk);
    }
    walk->top_was_read = true;
    shift(source, &record->begin);
    shift(source, &record->end);
    if (record->schema->role == ROLE_COMMAND) {
        shift(source, &record->values[FIELD_COMMAND_QUEUED].number);
        shift(source, &record->values[FIELD_COMMAND_SUBMITTED].number);
    }
    return record;
}

/* Sets the origin, and returns its date in nanoseconds since 1970. */
static uint64_t find_origin(struct source *source)
{
    enum { EARLY_RECORDS = 256 };
    uint64_t origin = UINT64_MAX, offset = 0;
    struct walk *walk = walk_new(source, WALK_CALLS | WALK_COMMANDS | WALK_NOTES);
    const struct record *record;
    for (int i = 0; i < EARLY_RECORDS && (record = walk_next(walk)); i++) {
        origin = MIN(origin, record->begin);
        if (record->schema->role == ROLE_CLOCK)
            offset = record_number(record, FIELD_CLOCK_SINCE_1970) - record->end;
    }
    walk_free(walk);
    source->origin = origin == UINT64_MAX ? 0 : origin;
    return offset ? source->origin + offset : source->process->start_time;
}

struct source *sources_open(struct cltrail_trace *trace)
{
    uint32_t count = cltrail_process_count(trace);
    struct source *sources = g_new0(struct source, count + 1);
    uint64_t earliest = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        sources[i] = (struct source){trace, i, cltrail_process(trace, i), 0, 0};
        sources[i].start = find_origin(&sources[i]);
        earliest = MIN(earliest, sources[i].start);
    }
    for (uint32_t i = 0; i < count; i++)
        sources[i].start = MIN(sources[i].start - earliest, START_LIMIT);
    return sources;
}

char *source_label(const struct source *source)
{
    const struct cltrail_process *process = source->process;
    g_autofree char *program = g_path_get_basename(process->command_count ? *process->command : "");
    return process->rank >= 0 ? g_strdup_printf("rank %d (%s)", process->rank, program)
                              : g_strdup_printf("process %u (%s)", process->pid, program);
}
