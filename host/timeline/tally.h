/* Counts and times by name, and their rows in JSON. */
#ifndef CLTRAIL_TIMELINE_TALLY_H
#define CLTRAIL_TIMELINE_TALLY_H

#include "host/timeline/notes.h"

#include <jansson.h>

/* An entry of a named table. Sums are scaled to the whole run. */
struct tally {
    const char *name;
    double count, total_ns, bytes, failed;
    uint64_t min_ns, max_ns;
    uint64_t first_ns; /* when the first one began */
};

static inline struct tally *tally_find(GHashTable *table, const char *name)
{
    return named_entry(table, name, sizeof(struct tally));
}

void tally_add(struct tally *tally, uint64_t begin, uint64_t ns, double weight);

/* The entries, each of which starts with a tally: longest first, then most frequent. */
GPtrArray *tallies_sorted(GHashTable *table);

/* The name under `key`, then count, total_ns, mean_ns, min_ns and max_ns. */
json_t *tally_json(const struct tally *tally, const char *key);
json_t *tallies_json(GHashTable *table, const char *key);

/* These set null for NAN and for a null text. */
void set_whole(json_t *object, const char *key, double number);
void set_real(json_t *object, const char *key, double number);
void set_text(json_t *object, const char *key, const char *text);

/* Keeps the `limit` rows with the longest duration_ns, longest first. Takes the row. */
bool is_among_longest(const json_t *rows, size_t limit, uint64_t ns);
void keep_longest(json_t *rows, size_t limit, json_t *row);

#endif
