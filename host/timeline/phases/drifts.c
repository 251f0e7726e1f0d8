/* Loops whose iterations change, such as time steps whose solver needs more and more rounds (a
 * drift), or now more and now fewer (a cycle). No one lag fits them, so they are followed by a
 * symbol that occurs once in each. */
#include "host/timeline/phases/loops.h"

#include <math.h>

enum {
    SHORTEST = 4,
    LEAST_CHANGES = 3, /* with fewer, the lengths are phases of their own */
    MEMORY = 4,        /* lengths that return within this many iterations are a longer period */
    CLASSES = 64,      /* of symbols, so that a set of them is a word */
};

enum { PAUSE = 4 /* usual distances, that end a cycle */, COMPARED = 256 };

#define LEAST_ORDER 0.3 /* the evidence that each iteration of a cycle must give */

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
    g_autofree uint32_t *back = distances_back(symbols + first, end - first);
    g_autofree uint32_t *track_at = g_new(uint32_t, end - first);
    uint32_t seen_until[CLASSES] = {};
    for (uint32_t at = first; at < end; at++) {
        seen_until[symbols[at] % CLASSES] = at + 1;
        if (back[at - first] == NEVER_BEFORE)
            continue;
        uint32_t before = at - back[at - first];
        if (back[before - first] == NEVER_BEFORE) {
            track_at[before - first] = tracks->len;
            g_array_append_vals(tracks, &(struct track){.first = before, .last = before}, 1);
        }
        track_at[at - first] = track_at[before - first];
        struct track *track = &g_array_index(tracks, struct track, track_at[at - first]);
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
    g_autofree float *lengths = g_new0(float, track->iterations + 1);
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
    struct search search = search_begin(nullptr, first, end);
    g_autoptr(GArray) tracks = follow_symbols(symbols, first, end);
    g_array_sort(tracks, best_first);
    for (guint i = 0; i < tracks->len; i++)
        add_track(&search, symbols, &g_array_index(tracks, struct track, i));
    return search_end(&search);
}

/* How much less entropy the distances have, taken as normal, than geometric ones of their mean.
 * Those are what chance gives, even if it never picks one symbol twice in a row. */
static double order_of(const float *lengths, uint32_t count)
{
    double sum = 0, squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += lengths[i];
        squares += (double)lengths[i] * lengths[i];
    }
    double mean = sum / count, variance = squares / count - mean * mean + 1.0 / 12;
    if (mean <= 2)
        return 0;
    double by_chance = (mean - 1) * log(mean - 1) - (mean - 2) * log(mean - 2);
    return by_chance - log(2 * G_PI * G_E * variance) / 2;
}

/* Whether iterations often differ from the one before. If not, exact loops describe them better. */
static bool varies(const uint32_t *symbols, const uint32_t *places, uint32_t iterations)
{
    uint32_t compared = MIN(iterations - 1, COMPARED), changes = 0;
    for (uint32_t i = 0; i < compared; i++) {
        const uint32_t *at =
            places + (compared < COMPARED ? i : symbol_of(0, i) % (iterations - 1));
        size_t length = at[1] - at[0];
        changes += at[2] - at[1] != length ||
                   memcmp(symbols + at[0], symbols + at[1], length * sizeof *symbols) != 0;
    }
    return changes >= 2 * LEAST_CHANGES;
}

/* Whether a known loop covers nearly all of a track with iterations about as long, or a third of it
 * with longer ones. */
static bool is_known(const GArray *known, const struct track *track)
{
    uint32_t length = track->last - track->first;
    for (uint32_t part = 1; part < 4; part++) {
        const struct loop *loop = loop_around(known, track->first + length / 4 * part);
        if (!loop)
            continue;
        double ratio = (double)loop->period * track->iterations / length;
        uint32_t shared = MIN(loop->end, track->last) - MAX(loop->first, track->first);
        if (ratio > 0.75 && shared >= length * (ratio > 1.5 ? 0.33 : 0.95))
            return true;
    }
    return false;
}

struct cycle_search {
    const uint32_t *symbols;
    const GArray *known;
    double needed;
    GArray *tracks;
};

/* `places` are a symbol's positions, and `lengths` their distances. */
static void try_cycle(struct cycle_search *search, const uint32_t *places, const float *lengths,
                      uint32_t iterations)
{
    double order = iterations >= LEAST_ITERATIONS ? order_of(lengths, iterations) : 0;
    struct track track = {places[0], places[iterations], .iterations = iterations};
    if (order < LEAST_ORDER || order * (iterations - 2) < search->needed ||
        is_known(search->known, &track) || !varies(search->symbols, places, iterations))
        return;
    track.lengths[0] = (uint32_t)quantile(lengths, iterations, 0.9);
    for (uint32_t at = places[iterations - LEAST_ITERATIONS]; at < track.last; at++)
        track.contents |= class_bit(search->symbols[at]);
    g_array_append_val(search->tracks, track);
}

static void try_symbol(struct cycle_search *search, const uint32_t *places, uint32_t gaps)
{
    g_autofree float *lengths = g_new(float, gaps);
    for (uint32_t i = 0; i < gaps; i++)
        lengths[i] = (float)(places[i + 1] - places[i]);
    float usual = quantile(lengths, gaps, 0.5);
    for (uint32_t first = 0, next = 0; first < gaps; first = ++next) {
        while (next < gaps && lengths[next] <= PAUSE * usual)
            next++;
        /* The symbol may also occur, more densely, in what leads up to the loop or follows it. */
        uint32_t end = next;
        for (uint32_t at = first; at < end && at < first + LEAST_ITERATIONS; at++)
            first = lengths[at] < usual / 2 ? at + 1 : first;
        for (uint32_t at = end; at > first && at + LEAST_ITERATIONS > end; at--)
            end = lengths[at - 1] < usual / 2 ? at - 1 : end;
        try_cycle(search, places + first, lengths + first, end - first);
    }
}

static int outermost_first(const void *a, const void *b)
{
    const struct track *x = a, *y = b;
    uint32_t x_period = (x->last - x->first) / x->iterations;
    uint32_t y_period = (y->last - y->first) / y->iterations;
    int x_scale = (int)g_bit_storage(x_period), y_scale = (int)g_bit_storage(y_period);
    return x_scale != y_scale ? y_scale - x_scale : best_first(a, b);
}

GArray *find_cycles(const uint32_t *symbols, uint32_t first, uint32_t end, const GArray *known)
{
    uint32_t count = end - first;
    g_autoptr(GArray) tracks = g_array_new(FALSE, FALSE, sizeof(struct track));
    struct cycle_search cycles = {symbols, known, evidence_needed(count), tracks};
    g_autofree uint32_t *back = distances_back(symbols + first, count);
    g_autofree uint32_t *places = g_new(uint32_t, count);
    /* From its last occurrence, each symbol is followed back and struck out. */
    for (uint32_t last = count; last-- > 0;) {
        uint32_t from = count;
        for (uint32_t at = last, distance; (distance = back[at]); at -= distance) {
            places[--from] = first + at;
            back[at] = 0;
            if (distance == NEVER_BEFORE)
                break;
        }
        if (count - from > LEAST_ITERATIONS)
            try_symbol(&cycles, places + from, count - from - 1);
    }
    struct search search = search_begin(nullptr, first, end);
    g_array_sort(tracks, outermost_first);
    for (guint i = 0; i < tracks->len; i++)
        add_track(&search, symbols, &g_array_index(tracks, struct track, i));
    return search_end(&search);
}
