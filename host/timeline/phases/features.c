#include "host/timeline/phases/features.h"

#include <math.h>

enum { EVENT_BUDGET = 1000 * 1000 * 1000, SECTOR_SHIFT = 5, CACHE_LINES = 512 };

struct size {
    uint64_t content_key;
    double accesses, sectors, misses;
};

struct undisturbed {
    double ns, launches;
};

struct sizer {
    const struct series *series;
    struct cltrail_replayer *replayer;
    GHashTable *times;  /* struct undisturbed, by kernel */
    GHashTable *known;  /* struct size, by content key */
    uint64_t allowance; /* of events, for one launch */

    const struct cltrail_kernel *kernel;
    uint64_t events;
    struct size size;
    uint64_t lines[CACHE_LINES];
};

struct sizer *sizer_new(const struct series *series, uint32_t launches)
{
    struct sizer sizer = {series, cltrail_replayer_new(),
                          g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                          g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr),
                          .allowance = EVENT_BUDGET / launches};
    for (const struct point *point = series->points; point < series->points + launches; point++) {
        if (point->disturbed || !point->timed)
            continue;
        struct undisturbed *time = g_hash_table_lookup(sizer.times, GUINT_TO_POINTER(point->name));
        if (!time)
            g_hash_table_insert(sizer.times, GUINT_TO_POINTER(point->name),
                                time = g_new0(struct undisturbed, 1));
        time->ns += point->end - point->begin;
        time->launches++;
    }
    return g_memdup2(&sizer, sizeof sizer);
}

void sizer_free(struct sizer *sizer)
{
    cltrail_replayer_free(sizer->replayer);
    g_hash_table_unref(sizer->times);
    g_hash_table_unref(sizer->known);
    g_free(sizer);
}

static void count_accesses(struct sizer *sizer, const struct cltrail_batch *batch, bool is_cached)
{
    uint64_t start = (batch->object + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15), last = 0;
    uint32_t sectors = 0, misses = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        uint64_t sector = (uint64_t)batch->values[i] >> SECTOR_SHIFT, line = start + sector / 2;
        sectors += !i || sector != last;
        last = sector;
        if (is_cached && sizer->lines[line % CACHE_LINES] != line) {
            sizer->lines[line % CACHE_LINES] = line;
            misses++;
        }
    }
    sizer->size.accesses += batch->count;
    sizer->size.sectors += sectors;
    sizer->size.misses += misses;
}

static bool count_events(void *context, const struct cltrail_batch *batch)
{
    struct sizer *sizer = context;
    const struct cltrail_site *site = &sizer->kernel->sites[batch->site];
    sizer->events += batch->count;
    if (site->kind <= CLTRAIL_KIND_ATOMIC && batch->values)
        count_accesses(sizer, batch, site->space != CLTRAIL_SPACE_LOCAL);
    return sizer->events <= 4 * sizer->allowance;
}

/* From as many work-groups as the launch's share of the budget allows, spread over it. */
static struct size estimate_size(struct sizer *sizer, const struct cltrail_launch *launch)
{
    const struct size *known = g_hash_table_lookup(sizer->known, &launch->content_key);
    if (known)
        return *known;
    struct cltrail_visitor visitor = {.context = sizer, .batch = count_events};
    uint64_t replayed = 0, stride = 1;
    sizer->kernel = launch->kernel;
    sizer->events = 0;
    memset(sizer->lines, 0, sizeof sizer->lines);
    sizer->size = (struct size){.content_key = launch->content_key};
    for (uint64_t group = cltrail_next_available(launch, 0);
         group != CLTRAIL_NO_GROUP && sizer->events < sizer->allowance;
         group = cltrail_next_available(launch, group + stride)) {
        cltrail_replay(sizer->replayer, launch, group, CLTRAIL_ALL_LANES, &visitor);
        sizer->events += launch->group_items + 1;
        double each = (double)sizer->events / ++replayed;
        stride =
            (uint64_t)MIN(each * launch->groups / sizer->allowance, launch->groups - group) + 1;
    }
    double scale = (double)launch->groups / MAX(replayed, 1);
    sizer->size.accesses *= scale;
    sizer->size.sectors *= scale;
    sizer->size.misses *= scale;
    g_hash_table_add(sizer->known, g_memdup2(&sizer->size, sizeof sizer->size));
    return sizer->size;
}

static void add_events(struct sizer *sizer, const struct point *point, struct iteration *iteration)
{
    const struct source *source = sizer->series->source;
    const struct cltrail_launch *launch =
        cltrail_launch_open(source->trace, source_launch(source, point->launch));
    if (launch && launch->kernel && sizer->replayer) {
        struct size size = estimate_size(sizer, launch);
        iteration->features[FEATURE_ACCESSES] += size.accesses;
        iteration->features[FEATURE_SECTORS] += size.sectors;
        iteration->features[FEATURE_MISSES] += size.misses;
        iteration->features[FEATURE_RECORDED] +=
            launch->kernel->probe_count ? launch->recorded_bytes : 0;
    }
    iteration->is_traced &= launch && launch->status == CLTRAIL_STATUS_FINISHED &&
                            !(launch->flags & CLTRAIL_LAUNCH_SKIPPED);
    cltrail_launch_close(launch);
}

static struct iteration measure(struct sizer *sizer, uint32_t first, uint32_t end)
{
    const struct cltrail_process *process = sizer->series->source->process;
    struct iteration iteration = {.first = first, .end = end, .is_traced = true};
    double *features = iteration.features;
    for (uint32_t at = first; at < end; at++) {
        const struct point *point = &sizer->series->points[at];
        /* As in a report, undisturbed launches speak for the others where a kernel has any. */
        const struct undisturbed *instead =
            point->disturbed ? g_hash_table_lookup(sizer->times, GUINT_TO_POINTER(point->name))
                             : nullptr;
        features[FEATURE_TIME] +=
            instead ? instead->ns / instead->launches : (double)(point->end - point->begin);
        iteration.has_false_time |= instead != nullptr;
        features[FEATURE_ITEMS] += point->items;
        features[FEATURE_BYTES] += point->bytes;
        iteration.is_masked |= point->masked;
        if (!process->api_only && point->launch < process->launch_count)
            add_events(sizer, point, &iteration);
    }
    for (enum feature i = FEATURE_ACCESSES; !iteration.is_traced && i <= FEATURE_RECORDED; i++)
        features[i] = NAN;
    for (enum feature i = 0; i < FEATURE_COUNT; i++)
        features[i] /= end - first;
    features[FEATURE_LENGTH] = end - first;
    return iteration;
}

static void fill_unknown(struct iteration *iterations, uint32_t count, enum feature feature)
{
    double known = 0;
    for (uint32_t i = count; i--;)
        known = isnan(iterations[i].features[feature]) ? known : iterations[i].features[feature];
    for (uint32_t i = 0; i < count; i++) {
        double *value = &iterations[i].features[feature];
        known = *value = isnan(*value) ? known : *value;
    }
}

struct iteration *measure_iterations(struct sizer *sizer, const GArray *population)
{
    uint32_t count = population->len;
    struct iteration *iterations = g_new(struct iteration, count);
    for (uint32_t i = 0; i < count; i++) {
        struct stretch stretch = g_array_index(population, struct stretch, i);
        iterations[i] = measure(sizer, stretch.first, stretch.end);
        iterations[i].features[FEATURE_POSITION] = i;
    }
    for (enum feature i = 0; i < FEATURE_COUNT; i++)
        fill_unknown(iterations, count, i);
    return iterations;
}
