/* Stands in for host/replay/arena.c. Each piece is an allocation of its own, so that
 * AddressSanitizer sees an overrun from one into the next. */
#include "host/replay/machine.h"

#include <stdlib.h>

enum { CACHE_LINE = 64, ARENA_LIMIT = 64 << 20 };

struct arena_chunk {
    struct arena_chunk *previous;
    void *data;
};

void *arena_take(struct replay *replay, size_t bytes)
{
    bytes = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    if ((replay->arena_total += bytes) > ARENA_LIMIT)
        replay_stop(replay, CLTRAIL_REPLAY_NO_MEMORY);
    struct arena_chunk *chunk = malloc(sizeof *chunk);
    *chunk = (struct arena_chunk){replay->arena, aligned_alloc(CACHE_LINE, bytes)};
    replay->arena = chunk;
    return chunk->data;
}

void arena_reset(struct replay *replay)
{
    for (struct arena_chunk *chunk; (chunk = replay->arena);) {
        replay->arena = chunk->previous;
        free(chunk->data);
        free(chunk);
    }
    replay->arena_total = 0;
}

void arena_free(struct replay *replay)
{
    arena_reset(replay);
}
