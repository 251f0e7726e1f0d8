/* The memory of one group's replay, taken as needed and reused by the next group. */
#include "host/replay/machine.h"

#include <stdlib.h>
#include <string.h>

#define ARENA_LIMIT ((size_t)512 << 20)
#define FIRST_CHUNK_BYTES ((size_t)256 << 10)
#define CACHE_LINE 64

struct arena_chunk {
    struct arena_chunk *previous;
    size_t size, used;
    alignas(CACHE_LINE) char data[];
};

void *arena_take(struct replay *replay, size_t bytes)
{
    bytes = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    struct arena_chunk *chunk = replay->arena;
    if (!chunk || chunk->size - chunk->used < bytes) {
        size_t size = bytes + (chunk ? replay->arena_total : FIRST_CHUNK_BYTES);
        bool allowed = replay->arena_total + size <= ARENA_LIMIT;
        chunk = allowed ? aligned_alloc(CACHE_LINE, sizeof *chunk + size) : nullptr;
        if (!chunk)
            replay_stop(replay, CLTRAIL_REPLAY_NO_MEMORY);
        *chunk = (struct arena_chunk){.previous = replay->arena, .size = size};
        replay->arena = chunk;
        replay->arena_total += size;
    }
    chunk->used += bytes;
    return chunk->data + chunk->used - bytes;
}

void *arena_take_zeroed(struct replay *replay, size_t bytes)
{
    return memset(arena_take(replay, bytes), 0, bytes);
}

static void free_chunks(struct arena_chunk *chunk)
{
    while (chunk) {
        struct arena_chunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
}

/* Keeps the newest chunk, which is the largest. */
void arena_reset(struct replay *replay)
{
    if (!replay->arena)
        return;
    free_chunks(replay->arena->previous);
    replay->arena->previous = nullptr;
    replay->arena->used = 0;
    replay->arena_total = replay->arena->size;
}

void arena_free(struct replay *replay)
{
    free_chunks(replay->arena);
}
