#include "host/analysis/cache.h"

#include "host/analysis/lanes.h"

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

/* Each use takes the next slot, and only a line's last use is marked, so a distance is a count of
 * marks. A Fenwick tree sums them by the word. */
struct reuse {
    struct last_use {
        uint64_t line;
        uint32_t after; /* its slot plus 1; 0 in an empty entry */
    } *uses;            /* by open addressing, with an entry for each slot and more */
    uint32_t use_bits;
    uint64_t *lines, *marks;
    uint32_t *tree;
    uint32_t words, next, live;
};

enum { FIRST_WORDS = 16 };

static void allocate_slots(struct reuse *reuse, uint32_t words)
{
    reuse->use_bits = g_bit_storage((size_t)words * 80);
    reuse->uses = g_new0(struct last_use, (size_t)1 << reuse->use_bits);
    reuse->lines = g_new(uint64_t, (size_t)words * 64);
    reuse->marks = g_new0(uint64_t, words);
    reuse->tree = g_new0(uint32_t, words + 1);
    reuse->words = words;
    reuse->next = reuse->live = 0;
}

static void free_slots(const struct reuse *reuse)
{
    g_free(reuse->uses);
    g_free(reuse->lines);
    g_free(reuse->marks);
    g_free(reuse->tree);
}

struct reuse *reuse_new(void)
{
    struct reuse *reuse = g_new(struct reuse, 1);
    allocate_slots(reuse, FIRST_WORDS);
    return reuse;
}

void reuse_free(struct reuse *reuse)
{
    free_slots(reuse);
    g_free(reuse);
}

static struct last_use *find_use(const struct reuse *reuse, uint64_t line)
{
    size_t at = line * UINT64_C(0x9e3779b97f4a7c15) >> (64 - reuse->use_bits);
    while (reuse->uses[at].line != line && reuse->uses[at].after)
        at = (at + 1) & (((size_t)1 << reuse->use_bits) - 1);
    return &reuse->uses[at];
}

static void flip_mark(struct reuse *reuse, uint32_t slot, uint32_t change)
{
    reuse->marks[slot / 64] ^= UINT64_C(1) << slot % 64;
    reuse->live += change;
    for (uint32_t node = slot / 64 + 1; node <= reuse->words; node += node & -node)
        reuse->tree[node] += change;
}

static uint32_t marks_before(const struct reuse *reuse, uint32_t slot)
{
    uint64_t below = (UINT64_C(1) << slot % 64) - 1;
    uint32_t count = (uint32_t)__builtin_popcountll(reuse->marks[slot / 64] & below);
    for (uint32_t node = slot / 64; node > 0; node &= node - 1)
        count += reuse->tree[node];
    return count;
}

static void append(struct reuse *reuse, struct last_use *use, uint64_t line)
{
    reuse->lines[reuse->next] = line;
    flip_mark(reuse, reuse->next++, 1);
    *use = (struct last_use){line, reuse->next};
}

G_GNUC_NO_INLINE static void compact(struct reuse *reuse)
{
    g_clear_pointer(&reuse->uses, g_free);
    struct reuse old = *reuse;
    uint32_t kept = MIN(old.live, REUSE_HORIZON), to_forget = old.live - kept;
    allocate_slots(reuse, MAX(kept / 64 * 3, FIRST_WORDS));
    for (uint32_t slot = 0; slot < old.next; slot++) {
        if (!(old.marks[slot / 64] >> slot % 64 & 1))
            continue;
        if (to_forget)
            to_forget--;
        else
            append(reuse, find_use(reuse, old.lines[slot]), old.lines[slot]);
    }
    free_slots(&old);
}

VECTORISED uint64_t reuse_distance(struct reuse *reuse, uint64_t line)
{
    if (reuse->next == reuse->words * 64)
        compact(reuse);
    uint64_t distance = REUSE_NEVER;
    struct last_use *use = find_use(reuse, line);
    if (use->after) {
        flip_mark(reuse, use->after - 1, (uint32_t)-1);
        distance = reuse->live - marks_before(reuse, use->after - 1);
    }
    append(reuse, use, line);
    return distance < REUSE_HORIZON ? distance : REUSE_NEVER;
}
