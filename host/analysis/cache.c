#include "host/analysis/cache.h"

const char *cache_shape_fault(const struct cache_shape *shape)
{
    if (shape->line_bytes < 4 || (shape->line_bytes & (shape->line_bytes - 1)))
        return "the line size must be a power of two, and at least 4";
    if (shape->ways < 1 || shape->ways > CACHE_MAX_WAYS)
        return "there must be from 1 to 1024 ways";
    if (!shape->bytes || shape->bytes % ((uint64_t)shape->line_bytes * shape->ways))
        return "the size must be a multiple of the ways times the line size";
    if (shape->bytes / shape->line_bytes > CACHE_MAX_LINES)
        return "a level can have at most 4194304 lines";
    return nullptr;
}

void cache_init(struct cache *cache, const struct cache_shape *shape)
{
    *cache = (struct cache){*shape, cache_sets(shape), (uint32_t)__builtin_ctz(shape->line_bytes),
                            g_new0(uint64_t, shape->bytes / shape->line_bytes)};
}

void cache_clear(struct cache *cache)
{
    g_clear_pointer(&cache->tags, g_free);
}

bool cache_access(struct cache *cache, uint64_t address)
{
    uint64_t line = address >> cache->line_shift, sets = cache->sets;
    uint64_t set = sets & (sets - 1) ? line % sets : line & (sets - 1);
    uint64_t *tags = cache->tags + set * cache->shape.ways, moving = line + 1;
    for (uint32_t way = 0; way < cache->shape.ways; way++) {
        uint64_t displaced = tags[way];
        tags[way] = moving;
        if (displaced == line + 1)
            return true;
        moving = displaced;
    }
    return false;
}
