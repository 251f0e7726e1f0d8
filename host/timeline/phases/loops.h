/* Stretches of a signal that repeat, and the ways of finding them. Positions index the
 * signal. Each search returns loops that do not overlap, in order. */
#ifndef CLTRAIL_PHASES_LOOPS_H
#define CLTRAIL_PHASES_LOOPS_H

#include "host/timeline/phases/signal.h"

#include <glib.h>

enum { LEAST_ITERATIONS = 4 };

struct loop {
    uint32_t first, end;
    uint32_t period; /* 0 if there is none; the median length if it drifts */
    bool drifts;
    float fit;           /* the share of it that follows the pattern */
    const float *signal; /* the measure that shows it, or null if identities do */
    GArray *starts;      /* of its iterations, as uint32_t; each ends where the next starts */
};

/* The array owns its loops' starts. */
GArray *loops_new(void);

static inline struct loop *loop_at(const GArray *loops, size_t index)
{
    return &g_array_index(loops, struct loop, index);
}

static inline uint32_t loop_start(const struct loop *loop, size_t iteration)
{
    return iteration < loop->starts->len ? g_array_index(loop->starts, uint32_t, iteration)
                                         : loop->end;
}

/* Appends a loop of as many whole iterations as fit; or with no period, the whole stretch. */
struct loop *loops_add_regular(GArray *loops, uint32_t first, uint32_t end, uint32_t period);

/* Appends the iterations of a loop that lie within a stretch, if there are any. */
void loops_add_part(GArray *loops, const struct loop *loop, uint32_t first, uint32_t end);

void loops_sort(GArray *loops);

/* The one of some sorted loops that holds a position, or null. */
const struct loop *loop_around(const GArray *loops, uint32_t position);

/* Puts `over` in the place of what they overlap in `loops`. Takes both, which are sorted. */
GArray *loops_overlay(GArray *loops, GArray *over);

/* The evidence, as the logarithm of a likelihood, that a loop needs among this many places where
 * chance could have put one. */
double evidence_needed(size_t places);

/* Where to look, and what was found there. */
struct search {
    struct correlator *correlator;
    uint32_t first, end;
    uint8_t *claimed;
    GArray *loops;
};

struct search search_begin(struct correlator *correlator, uint32_t first, uint32_t end);
void search_claim(struct search *search, uint32_t first, uint32_t end);

/* What lies outside the search counts as claimed. */
static inline bool search_is_claimed(const struct search *search, int64_t position)
{
    return position < search->first || position >= search->end ||
           search->claimed[position - search->first];
}

/* Narrows a stretch to the part that no loop has claimed. Loops grow in from its ends. */
void search_trim(const struct search *search, uint32_t *first, uint32_t *end);

GArray *search_end(struct search *search);

/* Symbols that repeat exactly, but for rare insertions, and beyond chance; or that drift. */
GArray *find_repeats(struct correlator *correlator, const uint32_t *symbols, uint32_t first,
                     uint32_t end);

/* Every exact repetition, however short: for looking inside an iteration. */
GArray *find_all_repeats(struct correlator *correlator, const uint32_t *symbols, uint32_t first,
                         uint32_t end);

/* A symbol that comes back at slowly changing distances, with the same others in between. */
GArray *find_drifts(const uint32_t *symbols, uint32_t first, uint32_t end);

/* A symbol that comes back at steadier distances than chance gives, whatever lies in between; but
 * not where one of the `known` loops says as much. */
GArray *find_cycles(const uint32_t *symbols, uint32_t first, uint32_t end, const GArray *known);

/* A noisy measure that repeats with a period above 1. */
GArray *find_rhythms(struct correlator *correlator, const float *values, uint32_t first,
                     uint32_t end);

#endif
