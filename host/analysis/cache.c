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
    return NULL;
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
    GHashTable *slots; /* by line; the slot plus 1 */
    uint64_t *lines, *marks;
    uint32_t *tree;
    uint32_t words, next, live;
};

enum { FIRST_WORDS = 16 };

static void allocate_slots(struct reuse *reuse, uint32_t words)
{
    reuse->lines = g_new(uint64_t, (size_t)words * 64);
    reuse->marks = g_new0(uint64_t, words);
    reuse->tree = g_new0(uint32_t, words + 1);
    reuse->words = words;
    reuse->next = reuse->live = 0;
}

static void free_slots(const struct reuse *reuse)
{
    g_free(reuse->lines);
    g_free(reuse->marks);
    g_free(reuse->tree);
}

struct reuse *reuse_new(void)
{
    struct reuse *reuse = g_new(struct reuse, 1);
    reuse->slots = g_hash_table_new(NULL, NULL);
    allocate_slots(reuse, FIRST_WORDS);
    return reuse;
}

void reuse_free(struct reuse *reuse)
{
    g_hash_table_unref(reuse->slots);
    free_slots(reuse);
    g_free(reuse);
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

static void append(struct reuse *reuse, uint64_t line)
{
    reuse->lines[reuse->next] = line;
    flip_mark(reuse, reuse->next++, 1);
    g_hash_table_insert(reuse->slots, GSIZE_TO_POINTER(line), GUINT_TO_POINTER(reuse->next));
}

static void compact(struct reuse *reuse)
{
    struct reuse old = *reuse;
    uint32_t kept = MIN(old.live, REUSE_HORIZON), to_forget = old.live - kept;
    allocate_slots(reuse, MAX(kept / 64 * 3, FIRST_WORDS));
    for (uint32_t slot = 0; slot < old.next; slot++) {
        if (!(old.marks[slot / 64] >> slot % 64 & 1))
            continue;
        if (to_forget) {
            to_forget--;
            g_hash_table_remove(reuse->slots, GSIZE_TO_POINTER(old.lines[slot]));
        } else {
            append(reuse, old.lines[slot]);
        }
    }
    free_slots(&old);
}

uint64_t reuse_distance(struct reuse *reuse, uint64_t line)
{
    uint64_t distance = REUSE_NEVER;
    uint32_t after = GPOINTER_TO_UINT(g_hash_table_lookup(reuse->slots, GSIZE_TO_POINTER(line)));
    if (after) {
        flip_mark(reuse, after - 1, (uint32_t)-1);
        distance = reuse->live - marks_before(reuse, after - 1);
    }
    if (reuse->next == reuse->words * 64)
        compact(reuse);
    append(reuse, line);
    return distance < REUSE_HORIZON ? distance : REUSE_NEVER;
}
