/* Each use takes the next slot, and frees that of its line's last use. So a distance is the number
 * of later slots, less those that have been freed. */
#include "host/analysis/reuse.h"

#include "host/analysis/lanes.h"

#include <glib.h>

enum { FAN_BITS = 4, FAN = 1 << FAN_BITS, MOST_LEVELS = 5 };
enum { FIRST_ENTRY_BITS = 8, SLOTS_PER_ENTRY = 8, LOOK_AHEAD = 12 };

/* For each child, the freed slots under the children after it. */
typedef uint32_t node[FAN];
typedef uint32_t half_node __attribute__((vector_size(sizeof(node) / 2), aligned(4), may_alias));

struct last_use {
    uint64_t line;
    uint32_t after; /* its slot plus 1; 0 in an empty entry */
};

struct reuse {
    struct last_use *uses; /* by open addressing */
    uint32_t entry_bits, live;
    uint32_t slots, next;
    uint64_t *freed;           /* a bit for each slot */
    node *levels[MOST_LEVELS]; /* a tree over those words, from its leaves up */
    uint32_t level_count;
};

static void make_entries(struct reuse *reuse, uint32_t bits)
{
    reuse->entry_bits = bits;
    reuse->uses = g_new0(struct last_use, (size_t)1 << bits);
}

static void make_slots(struct reuse *reuse)
{
    reuse->slots = SLOTS_PER_ENTRY << reuse->entry_bits;
    reuse->freed = g_new0(uint64_t, reuse->slots / 64);
    reuse->level_count = 0;
    for (uint32_t children = reuse->slots / 64; children > 1;) {
        children = (children + FAN - 1) / FAN;
        reuse->levels[reuse->level_count++] =
            g_aligned_alloc0(children, sizeof(node), sizeof(node));
    }
}

static void free_slots(const struct reuse *reuse)
{
    g_free(reuse->freed);
    for (uint32_t level = 0; level < reuse->level_count; level++)
        g_aligned_free(reuse->levels[level]);
}

struct reuse *reuse_new(void)
{
    struct reuse *reuse = g_new0(struct reuse, 1);
    make_entries(reuse, FIRST_ENTRY_BITS);
    make_slots(reuse);
    return reuse;
}

void reuse_free(struct reuse *reuse)
{
    free_slots(reuse);
    g_free(reuse->uses);
    g_free(reuse);
}

static inline size_t home_of(const struct reuse *reuse, uint64_t line)
{
    return line * UINT64_C(0x9e3779b97f4a7c15) >> (64 - reuse->entry_bits);
}

static inline struct last_use *find_use(const struct reuse *reuse, uint64_t line)
{
    size_t at = home_of(reuse, line);
    while (reuse->uses[at].line != line && reuse->uses[at].after)
        at = (at + 1) & (((size_t)1 << reuse->entry_bits) - 1);
    return &reuse->uses[at];
}

static inline uint32_t distance_from(const struct reuse *reuse, uint32_t slot)
{
    uint32_t freed = (uint32_t)__builtin_popcountll(reuse->freed[slot / 64] >> slot % 64);
    for (uint32_t level = 0, child = slot / 64; level < reuse->level_count; level++, child /= FAN)
        freed += reuse->levels[level][child / FAN][child % FAN];
    return reuse->next - 1 - slot - freed;
}

static inline void free_slot(struct reuse *reuse, uint32_t slot)
{
    static const uint32_t ones_then_zeros[2 * FAN] = {[0 ... FAN - 1] = 1};
    reuse->freed[slot / 64] |= UINT64_C(1) << slot % 64;
    for (uint32_t level = 0, child = slot / 64; level < reuse->level_count; level++, child /= FAN) {
        half_node *counts = (half_node *)reuse->levels[level][child / FAN];
        const half_node *before = (const half_node *)(ones_then_zeros + FAN - child % FAN);
        counts[0] += before[0];
        counts[1] += before[1];
    }
}

static bool is_crowded(const struct reuse *reuse)
{
    return reuse->live >= (UINT32_C(5) << reuse->entry_bits) / 8;
}

/* Closes the gaps between slots. A crowded table also grows, or forgets what is past the horizon.
 */
G_GNUC_NO_INLINE static void compact(struct reuse *reuse)
{
    struct reuse old = *reuse;
    bool is_moving = is_crowded(reuse);
    if (is_moving) {
        make_entries(reuse, old.entry_bits + (old.live < 2 * REUSE_HORIZON));
        reuse->live = MIN(old.live, REUSE_HORIZON);
    }
    for (struct last_use *use = old.uses; use < old.uses + ((size_t)1 << old.entry_bits); use++) {
        uint32_t distance = use->after ? distance_from(&old, use->after - 1) : REUSE_NEVER;
        if (distance < reuse->live)
            *(is_moving ? find_use(reuse, use->line) : use) =
                (struct last_use){use->line, reuse->live - distance};
    }
    if (is_moving)
        g_free(old.uses);
    free_slots(&old);
    make_slots(reuse);
    reuse->next = reuse->live;
}

VECTORISED void reuse_distances(struct reuse *reuse, const uint64_t *lines, size_t count,
                                uint32_t *distances)
{
    for (size_t i = 0; i < MIN(count, LOOK_AHEAD); i++)
        __builtin_prefetch(&reuse->uses[home_of(reuse, lines[i])]);
    for (size_t i = 0; i < count; i++) {
        if (reuse->next == reuse->slots || is_crowded(reuse))
            compact(reuse);
        if (i + LOOK_AHEAD < count)
            __builtin_prefetch(&reuse->uses[home_of(reuse, lines[i + LOOK_AHEAD])]);
        struct last_use *use = find_use(reuse, lines[i]);
        uint32_t distance = REUSE_NEVER;
        if (use->after) {
            distance = distance_from(reuse, use->after - 1);
            free_slot(reuse, use->after - 1);
        } else {
            reuse->live++;
        }
        *use = (struct last_use){lines[i], ++reuse->next};
        distances[i] = distance < REUSE_HORIZON ? distance : REUSE_NEVER;
    }
}
