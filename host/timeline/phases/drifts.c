/* Loops whose iterations change in length, such as time steps whose solver needs more and more
 * rounds. No one lag fits them, so they are followed by a symbol that occurs once in each. */
#include "host/timeline/phases/loops.h"

#include <math.h>

enum {
    SHORTEST = 4,
    LEAST_CHANGES = 3, /* with fewer, the lengths are phases of their own */
    MEMORY = 4,        /* lengths that return within this many iterations are a longer period */
    CLASSES = 64,      /* of symbols, so that a set of them is a word */
};

/* The latest occurrences of one symbol that were evenly enough spaced. */
struct track {
    uint32_t first, last, iterations, changes;
    uint32_t lengths[MEMORY]; /* the latest first */
    uint64_t contents;        /* the classes in each iteration */
};

static uint64_t class_bit(uint32_t symbol)
{
    return UINT64_C(1) << symbol % CLASSES;
}

static bool is_near(uint32_t a, uint32_t b)
{
    return MAX(a, b) - MIN(a, b) <= MAX(2, MIN(a, b) / 3);
}

static void keep_if_drifting(GArray *tracks, const struct track *track, size_t places)
{
    /* At most about one gap in three of a random sequence is near the one before. */
    if (track->changes >= LEAST_CHANGES &&
        (track->iterations - 1) * log(3) > evidence_needed(places))
        g_array_append_vals(tracks, track, 1);
}

static GArray *follow_symbols(const uint32_t *symbols, uint32_t first, uint32_t end)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(struct track));
    g_autoptr(GArray) tracks = g_array_new(FALSE, FALSE, sizeof(struct track));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* of tracks, plus 1 */
    uint32_t seen_until[CLASSES] = {0};
    for (uint32_t at = first; at < end; at++) {
        void *key = GUINT_TO_POINTER(symbols[at]);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        seen_until[symbols[at] % CLASSES] = at + 1;
        if (!place) {
            g_array_append_vals(tracks, &(struct track){.first = at, .last = at}, 1);
            g_hash_table_insert(places, key, GUINT_TO_POINTER(tracks->len));
            continue;
        }
        struct track *track = &g_array_index(tracks, struct track, place - 1);
        uint32_t length = at - track->last;
        uint64_t contents = 0;
        for (unsigned i = 0; length >= SHORTEST && i < CLASSES; i++)
            contents |= (uint64_t)(seen_until[i] > track->last) << i;
        if (!contents || contents != track->contents || !is_near(length, track->lengths[0])) {
            keep_if_drifting(kept, track, end - first);
            *track = (struct track){.first = track->last, .contents = contents};
        }
        bool is_new = track->iterations >= 1;
        for (unsigned i = 0; i < MEMORY; i++)
            is_new &= track->lengths[i] != length;
        memmove(track->lengths + 1, track->lengths, (MEMORY - 1) * sizeof *track->lengths);
        track->lengths[0] = length;
        track->changes += is_new && (track->iterations >= MEMORY || track->changes == 0);
        track->iterations++;
        track->last = at;
    }
    for (guint i = 0; i < tracks->len; i++)
        keep_if_drifting(kept, &g_array_index(tracks, struct track, i), end - first);
    return kept;
}

/* Of two symbols of one loop, the one that opens it. */
static int best_first(const void *a, const void *b)
{
    const struct track *x = a, *y = b;
    if (x->iterations != y->iterations)
        return x->iterations > y->iterations ? -1 : 1;
    return (x->first > y->first) - (x->first < y->first);
}

/* How many launches from `at` on, in a direction, may belong to an iteration. */
static uint32_t overhang(const struct search *search, const uint32_t *symbols,
                         const struct track *track, int64_t at, int direction, uint32_t limit)
{
    uint32_t count = 0;
    for (; count < limit && !search_is_claimed(search, at); at += direction, count++)
        if (!(class_bit(symbols[at]) & track->contents) || symbols[at] == symbols[track->first])
            break;
    return count;
}

static void add_track(struct search *search, const uint32_t *symbols, const struct track *track)
{
    for (uint32_t at = track->first; at <= track->last; at++)
        if (search_is_claimed(search, at))
            return;
    struct loop *loop = loops_add_regular(search->loops, track->first, track->last + 1, 0);
    g_autofree float *lengths = g_new(float, track->iterations + 1);
    for (uint32_t at = track->first; at <= track->last; at++)
        if (symbols[at] == symbols[track->first]) {
            lengths[loop->starts->len] = at - loop_start(loop, MAX(loop->starts->len, 1) - 1);
            g_array_append_val(loop->starts, at);
        }
    loop->period = (uint32_t)quantile(lengths + 1, track->iterations, 0.5);
    loop->drifts = true;
    loop->fit = 0.9f;

    /* The symbol need not open its iterations: share one iteration between the two ends. */
    uint32_t tail = overhang(search, symbols, track, track->last + 1, 1, track->lengths[0] * 4 / 3);
    uint32_t room = tail + 1 < track->lengths[0] * 3 / 4 ? (uint32_t)lengths[1] : 0;
    loop->end += tail;
    loop->first -= overhang(search, symbols, track, (int64_t)track->first - 1, -1, room);
    g_array_index(loop->starts, uint32_t, 0) = loop->first;
    search_claim(search, loop->first, loop->end);
}

GArray *find_drifts(const uint32_t *symbols, uint32_t first, uint32_t end)
{
    struct search search = search_begin(NULL, first, end);
    g_autoptr(GArray) tracks = follow_symbols(symbols, first, end);
    g_array_sort(tracks, best_first);
    for (guint i = 0; i < tracks->len; i++)
        add_track(&search, symbols, &g_array_index(tracks, struct track, i));
    return search_end(&search);
}
