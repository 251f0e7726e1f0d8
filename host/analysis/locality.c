#include "host/analysis/locality.h"

#include "host/analysis/addresses.h"

#include <math.h>

enum { MAX_THREADS = 3 }; /* each may hold 300 MiB */
enum { PENDING_LINES = 1024 };

struct simulator {
    struct locality *locality;
    const struct hierarchy *hierarchy;
    GMutex lock;
    GPtrArray *tables; /* for each kernel, its tallies by site and object */
};

/* The simulation of one launch. */
struct simulation {
    const struct cltrail_launch *launch;
    uint32_t level_count;
    struct cache caches[MAX_CACHE_LEVELS];
    struct reuse *reuse;
    struct addresses *addresses;
    GHashTable *tallies;
    uint64_t last_line;
    uint64_t lines[PENDING_LINES]; /* of one site, yet to be looked up */
};

static GHashTable *tally_table(void)
{
    return g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
}

static struct cache_tally *find_tally(GHashTable *table, uint32_t site, uint32_t object)
{
    void *key = GSIZE_TO_POINTER((uint64_t)object << 32 | (site ^ object << 16));
    struct cache_tally *tally = g_hash_table_lookup(table, key);
    if (!tally) {
        tally = g_new(struct cache_tally, 1);
        *tally = (struct cache_tally){.site = site, .object = object};
        g_hash_table_insert(table, key, tally);
    }
    return tally;
}

static void look_up(struct simulation *simulation, struct cache_tally *tally, size_t count)
{
    const struct cache *first = &simulation->caches[0];
    uint32_t distances[PENDING_LINES];
    reuse_distances(simulation->reuse, simulation->lines, count, distances);
    for (size_t i = 0; i < count; i++) {
        uint32_t distance = distances[i], level = 0;
        tally->distances[distance == REUSE_NEVER ? FIRST_USES
                         : distance              ? g_bit_storage(distance)
                                                 : 0]++;
        while (level < simulation->level_count &&
               !cache_access(&simulation->caches[level], simulation->lines[i] << first->line_shift))
            tally->misses[level++]++;
        tally->conflict_misses += level > 0 && distance < first->sets * first->shape.ways;
    }
}

static bool visit_batch(void *context, const struct cltrail_batch *batch)
{
    struct simulation *simulation = context;
    struct located located = addresses_locate(simulation->addresses, simulation->launch, batch);
    if (!located.offsets)
        return true;
    struct cache_tally *tally = find_tally(
        simulation->tallies, batch->site, folded_object(simulation->launch->kernel, batch->object));
    uint32_t shift = simulation->caches[0].line_shift;
    uint64_t lookups = 0, repeats = 0, line_mask = (UINT64_C(1) << shift) - 1;
    uint64_t last_line = simulation->last_line;
    size_t count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        uint64_t address = located.base + (uint64_t)located.offsets[i];
        uint64_t lines = (((address & line_mask) + located.bytes - 1) >> shift) + 1;
        lookups += lines;
        for (uint64_t line = address >> shift; lines-- > 0; line++) {
            bool is_repeat = line == last_line;
            simulation->lines[count] = last_line = line;
            repeats += is_repeat;
            count += !is_repeat;
            if (count == PENDING_LINES) {
                look_up(simulation, tally, count);
                count = 0;
            }
        }
    }
    look_up(simulation, tally, count);
    simulation->last_line = last_line;
    tally->accesses += batch->count;
    tally->lookups += (double)lookups;
    tally->distances[0] += (double)repeats;
    return true;
}

static void add_tally(struct cache_tally *into, const struct cache_tally *from, double scale)
{
    into->accesses += from->accesses * scale;
    into->lookups += from->lookups * scale;
    into->conflict_misses += from->conflict_misses * scale;
    for (int level = 0; level < MAX_CACHE_LEVELS; level++)
        into->misses[level] += from->misses[level] * scale;
    for (int bucket = 0; bucket < REUSE_BUCKETS; bucket++)
        into->distances[bucket] += from->distances[bucket] * scale;
}

static void hand_in(struct simulator *simulator, const struct distinct_launch *distinct,
                    GHashTable *tallies, double groups)
{
    double scale = distinct->weight * (double)distinct->groups / MAX(groups, 1);
    g_mutex_lock(&simulator->lock);
    struct kernel_locality *kernel = simulator->locality->kernels->pdata[distinct->kernel];
    kernel->launches += distinct->weight;
    kernel->groups += distinct->weight * (double)distinct->groups;
    kernel->groups_simulated += distinct->copies * groups;
    struct cache_tally total = {};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tallies);
    for (void *value; g_hash_table_iter_next(&iterator, nullptr, &value);) {
        const struct cache_tally *tally = value;
        add_tally(
            find_tally(simulator->tables->pdata[distinct->kernel], tally->site, tally->object),
            tally, scale);
        add_tally(&total, tally, 1);
    }
    double items = (double)distinct->groups * distinct->group_items;
    struct draw draw = {distinct->number,
                        distinct->weight,
                        distinct->weight_squares,
                        distinct->copies,
                        1,
                        1,
                        items};
    kernel->items += distinct->weight * items;
    kernel->in_part |= groups < (double)distinct->groups;
    draws_add(&kernel->draws, &draw, total.misses[0]);
    for (int level = 0; level < MAX_CACHE_LEVELS; level++) {
        struct spread spread = {};
        spread_close(&spread, &draw, total.misses[level]);
        spread_add(&kernel->misses[level], &spread);
    }
    g_mutex_unlock(&simulator->lock);
}

static void simulate_launch(void *context, struct cltrail_replayer *replayer,
                            const struct distinct_launch *distinct,
                            const struct cltrail_launch *launch)
{
    struct simulator *simulator = context;
    const struct hierarchy *hierarchy = simulator->hierarchy;
    struct workload *workload = simulator->locality->workload;
    struct simulation simulation = {launch,
                                    hierarchy->level_count,
                                    .reuse = reuse_new(),
                                    .addresses = addresses_new(),
                                    .tallies = tally_table(),
                                    .last_line = UINT64_MAX};
    for (uint32_t level = 0; level < hierarchy->level_count; level++)
        cache_init(&simulation.caches[level], &hierarchy->levels[level]);

    struct cltrail_visitor visitor = {.context = &simulation, .batch = visit_batch};
    uint64_t groups = 0;
    for (uint64_t group = cltrail_next_available(launch, 0);
         group != CLTRAIL_NO_GROUP && groups < workload->scope->group_limit;
         group = cltrail_next_available(launch, group + 1), groups++) {
        uint32_t replays = hierarchy->by_item ? cltrail_group(launch, group).items : 1;
        for (uint32_t lane = 0; lane < replays; lane++)
            cltrail_replay(replayer, launch, group, hierarchy->by_item ? lane : CLTRAIL_ALL_LANES,
                           &visitor);
        workload_advance(workload, "simulating work-groups", 1);
    }
    hand_in(simulator, distinct, simulation.tallies, (double)groups);

    for (uint32_t level = 0; level < hierarchy->level_count; level++)
        cache_clear(&simulation.caches[level]);
    g_hash_table_unref(simulation.tallies);
    addresses_free(simulation.addresses);
    reuse_free(simulation.reuse);
}

static void kernel_free(void *pointer)
{
    struct kernel_locality *kernel = pointer;
    g_ptr_array_unref(kernel->sites);
    g_free(kernel);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct cache_tally *a = *(struct cache_tally *const *)left;
    const struct cache_tally *b = *(struct cache_tally *const *)right;
    uint64_t first = (uint64_t)a->site << 32 | a->object,
             second = (uint64_t)b->site << 32 | b->object;
    return (first > second) - (first < second);
}

static void finish_kernel(struct kernel_locality *kernel, GHashTable *table)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *tally; g_hash_table_iter_next(&iterator, nullptr, &tally);) {
        g_hash_table_iter_steal(&iterator);
        g_ptr_array_add(kernel->sites, tally);
        add_tally(&kernel->total, tally, 1);
    }
    g_ptr_array_sort(kernel->sites, compare_tallies);
    draws_finish(&kernel->draws);
}

struct locality *locality_simulate(struct cltrail_trace *trace, const struct scope *scope,
                                   const struct hierarchy *hierarchy)
{
    struct locality *locality = g_new0(struct locality, 1);
    struct workload *workload = locality->workload = workload_new(trace, scope, false);
    locality->kernels = g_ptr_array_new_with_free_func(kernel_free);
    struct simulator simulator = {
        locality, hierarchy,
        .tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref)};
    g_mutex_init(&simulator.lock);
    while (workload_read(workload)) {
        for (guint i = locality->kernels->len; i < workload->kernels->len; i++) {
            struct kernel_locality *kernel = g_new0(struct kernel_locality, 1);
            kernel->kernel = workload->kernels->pdata[i];
            kernel->sites = g_ptr_array_new_with_free_func(g_free);
            g_ptr_array_add(locality->kernels, kernel);
            g_ptr_array_add(simulator.tables, tally_table());
        }
        workload_each(workload, MIN(scope->threads, MAX_THREADS), simulate_launch, &simulator);
    }
    for (guint i = 0; i < locality->kernels->len; i++) {
        struct kernel_locality *kernel = locality->kernels->pdata[i];
        finish_kernel(kernel, simulator.tables->pdata[i]);
        add_tally(&locality->total, &kernel->total, 1);
    }
    g_mutex_clear(&simulator.lock);
    g_ptr_array_unref(simulator.tables);
    return locality;
}

void locality_free(struct locality *locality)
{
    g_ptr_array_unref(locality->kernels);
    workload_free(locality->workload);
    g_free(locality);
}

double locality_error(const struct kernel_locality *kernel)
{
    double error = NAN;
    for (int level = 0; level < MAX_CACHE_LEVELS && !kernel->in_part; level++)
        error = fmax(error, spread_error(&kernel->misses[level], &kernel->draws,
                                         kernel->total.misses[level], kernel->items));
    return error;
}

double cache_miss_ratio(const struct cache_tally *tally, uint32_t bits)
{
    double misses = 0;
    for (uint32_t bucket = bits + 1; bucket < REUSE_BUCKETS; bucket++)
        misses += tally->distances[bucket];
    return tally->lookups ? misses / tally->lookups : 0;
}
