#include "host/analysis/tally.h"

#include <math.h>

static void tally_free(void *pointer)
{
    struct tally *tally = pointer;
    footprint_clear(&tally->footprint);
    g_free(tally->trips);
    g_free(tally->cases);
    g_free(tally);
}

struct tallies *tallies_new(const struct cltrail_kernel *kernel)
{
    struct tallies *tallies = g_new0(struct tallies, 1);
    tallies->kernel = kernel;
    tallies->by_site = g_new0(struct tally *, kernel->site_count);
    tallies->all = g_ptr_array_new_with_free_func(tally_free);
    tallies->block_counts = g_new0(double, kernel->block_count);
    return tallies;
}

void tallies_free(struct tallies *tallies)
{
    if (!tallies)
        return;
    g_ptr_array_unref(tallies->all);
    g_free(tallies->by_site);
    g_free(tallies->block_counts);
    g_free(tallies);
}

struct tally *tallies_find(struct tallies *tallies, uint32_t site, uint32_t object,
                           enum cltrail_space space)
{
    struct tally *tally = tallies->by_site[site];
    while (tally && tally->object != object)
        tally = tally->next;
    if (tally)
        return tally;

    const struct cltrail_site *place = &tallies->kernel->sites[site];
    tally = g_new(struct tally, 1);
    *tally = (struct tally){site, object, space, .next = tallies->by_site[site]};
    if (site_is_loop(place))
        tally->trips = g_new0(struct trips, 1);
    if (place->form == CLTRAIL_FORM_SWITCH) {
        tally->case_count = place->case_count + 1;
        tally->cases = g_new0(double, tally->case_count);
    }
    tallies->by_site[site] = tally;
    g_ptr_array_add(tallies->all, tally);
    return tally;
}

static void widen_trips(struct trips *trips, uint64_t least, uint64_t most)
{
    trips->least = trips->loops ? MIN(trips->least, least) : least;
    trips->most = MAX(trips->most, most);
}

void trips_add(struct trips *trips, uint64_t trip_count, double loops)
{
    widen_trips(trips, trip_count, trip_count);
    trips->loops += loops;
    trips->sum += loops * (double)trip_count;
    trips->squares += loops * (double)trip_count * (double)trip_count;
    trips->buckets[trip_count ? MIN(g_bit_storage(trip_count), TRIP_BUCKETS - 1) : 0] += loops;
}

static void merge_trips(struct trips *into, const struct trips *from, double scale)
{
    if (!from->loops)
        return;
    widen_trips(into, from->least, from->most);
    into->loops += from->loops * scale;
    into->sum += from->sum * scale;
    into->squares += from->squares * scale;
    for (int bucket = 0; bucket < TRIP_BUCKETS; bucket++)
        into->buckets[bucket] += from->buckets[bucket] * scale;
}

static void merge_stride(struct stride *into, const struct stride *from, double scale)
{
    stride_vote(into, from->bytes, from->lead * scale);
    into->votes += (from->votes - from->lead) * scale;
}

/* Ties go to the earliest, so that the choice does not depend on threads. */
void peak_offer(struct peak *peak, struct peak other)
{
    bool earlier =
        other.launch != peak->launch ? other.launch < peak->launch : other.group < peak->group;
    if (other.count > peak->count || (other.count == peak->count && earlier))
        *peak = other;
}

static void tally_add(struct tally *into, struct tally *from, double scale)
{
#define ADD(name) into->name += from->name * scale;
    TALLY_SUMS(ADD)
#undef ADD
    merge_stride(&into->lane_stride, &from->lane_stride, scale);
    merge_stride(&into->loop_stride, &from->loop_stride, scale);
    if (from->trips)
        merge_trips(into->trips, from->trips, scale);
    for (uint32_t label = 0; label < from->case_count; label++)
        into->cases[label] += from->cases[label] * scale;
    peak_offer(&into->peak, from->peak);
    spread_add(&into->count_spread, &from->count_spread);
    spread_add(&into->cost_spread, &from->cost_spread);
    footprint_move(&into->footprint, &from->footprint);
}

void tallies_add(struct tallies *into, struct tallies *from, double scale)
{
    for (guint i = 0; i < from->all->len; i++) {
        struct tally *tally = from->all->pdata[i];
        tally_add(tallies_find(into, tally->site, tally->object, tally->space), tally, scale);
    }
    tally_add(&into->total, &from->total, scale);
    for (uint32_t block = 0; block < from->kernel->block_count; block++)
        into->block_counts[block] += from->block_counts[block] * scale;
    into->arithmetic_cost += from->arithmetic_cost * scale;
    into->groups += from->groups * scale;
    into->items += from->items * scale;
    into->lane_slots += from->lane_slots * scale;
}

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    return (a->object > b->object) - (a->object < b->object);
}

void tallies_sort(struct tallies *tallies)
{
    g_ptr_array_sort(tallies->all, compare_tallies);
}

static double information(double share)
{
    return share > 0 && share < 1 ? -share * log2(share) : 0;
}

double tally_entropy(const struct tally *tally)
{
    double taken = ratio(tally->taken, tally->count), entropy = 0;
    if (!tally->cases)
        return information(taken) + information(1 - taken);
    for (uint32_t label = 0; label < tally->case_count; label++)
        entropy += information(ratio(tally->cases[label], tally->count));
    return entropy;
}
