#include "host/timeline/tally.h"

#include "host/text/text.h"

#include <math.h>

void tally_add(struct tally *tally, uint64_t begin, uint64_t ns, double weight)
{
    tally->first_ns = tally->count ? MIN(tally->first_ns, begin) : begin;
    tally->min_ns = tally->count ? MIN(tally->min_ns, ns) : ns;
    tally->max_ns = MAX(tally->max_ns, ns);
    tally->count += weight;
    tally->total_ns += ns * weight;
}

static int longest_first(const void *a, const void *b)
{
    const struct tally *x = *(struct tally *const *)a, *y = *(struct tally *const *)b;
    if (x->total_ns != y->total_ns)
        return x->total_ns > y->total_ns ? -1 : 1;
    if (x->count != y->count)
        return x->count > y->count ? -1 : 1;
    return strcmp(x->name, y->name);
}

GPtrArray *tallies_sorted(GHashTable *table)
{
    GPtrArray *tallies = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *tally; g_hash_table_iter_next(&iterator, nullptr, &tally);)
        g_ptr_array_add(tallies, tally);
    g_ptr_array_sort(tallies, longest_first);
    return tallies;
}

json_t *tally_json(const struct tally *tally, const char *key)
{
    json_t *row = json_object();
    set_text(row, key, tally->name);
    set_whole(row, "count", tally->count);
    set_whole(row, "total_ns", tally->total_ns);
    set_whole(row, "mean_ns", tally->count ? tally->total_ns / tally->count : NAN);
    set_whole(row, "min_ns", tally->count ? (double)tally->min_ns : NAN);
    set_whole(row, "max_ns", tally->count ? (double)tally->max_ns : NAN);
    return row;
}

json_t *tallies_json(GHashTable *table, const char *key)
{
    json_t *rows = json_array();
    g_autoptr(GPtrArray) tallies = tallies_sorted(table);
    for (guint i = 0; i < tallies->len; i++)
        json_array_append_new(rows, tally_json(tallies->pdata[i], key));
    return rows;
}

void set_whole(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key,
                        isnan(number) ? json_null()
                                      : json_integer(llround(CLAMP(number, -0x1p62, 0x1p62))));
}

void set_real(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key, isfinite(number) ? json_real(number) : json_null());
}

void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, text ? text_json(text) : json_null());
}

static uint64_t duration_of(const json_t *row)
{
    return json_integer_value(json_object_get(row, "duration_ns"));
}

bool is_among_longest(const json_t *rows, size_t limit, uint64_t ns)
{
    return json_array_size(rows) < limit || ns > duration_of(json_array_get(rows, limit - 1));
}

void keep_longest(json_t *rows, size_t limit, json_t *row)
{
    size_t place = json_array_size(rows);
    while (place && duration_of(json_array_get(rows, place - 1)) < duration_of(row))
        place--;
    json_array_insert_new(rows, place, row);
    json_array_remove(rows, limit);
}
