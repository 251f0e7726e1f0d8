/* Each loop is cut into equal stretches, so that drift is followed, and one iteration stands for
 * each: the one nearest the stretch's mean in every feature. What one choice gets wrong is carried
 * into the next one's aim, so that errors cancel and do not add up. */
#include "host/timeline/phases/choose.h"

#include <math.h>

#define KEPT_SHARE 0.02

enum {
    MOST_ITERATIONS = 64,              /* of one loop in one window */
    EVENT_BUDGET = 1000 * 1000 * 1000, /* that are replayed to size a window's launches */
};

enum feature { TIME, ACCESSES, RECORDED, ITEMS, BYTES, FEATURE_COUNT };

/* How much each counts: the reciprocal of the error that is aimed at, in percent. */
static const double importance[FEATURE_COUNT] = {1 / 5.0, 1 / 1.0, 1 / 2.0, 1 / 2.0, 1 / 10.0};

struct iteration {
    uint32_t first, end;
    double features[FEATURE_COUNT];
    bool is_traced, is_masked, is_shadowed;
};

struct sizer {
    const struct series *series;
    struct cltrail_replayer *replayer;
    GHashTable *known; /* accesses by content key */
    const struct cltrail_kernel *kernel;
    uint64_t events, accesses, allowance; /* of one launch */
};

struct known_size {
    uint64_t content_key;
    double accesses;
};

static bool count_events(void *context, const struct cltrail_batch *batch)
{
    struct sizer *sizer = context;
    sizer->events += batch->count;
    sizer->accesses +=
        sizer->kernel->sites[batch->site].kind <= CLTRAIL_KIND_ATOMIC ? batch->count : 0;
    return sizer->events <= 4 * sizer->allowance;
}

/* From as many work-groups as the launch's share of the budget allows, spread over it. */
static double estimate_accesses(struct sizer *sizer, const struct cltrail_launch *launch)
{
    struct known_size *known = g_hash_table_lookup(sizer->known, &launch->content_key);
    if (known)
        return known->accesses;
    struct cltrail_visitor visitor = {.context = sizer, .batch = count_events};
    uint64_t replayed = 0, stride = 1;
    sizer->kernel = launch->kernel;
    sizer->events = sizer->accesses = 0;
    for (uint64_t group = cltrail_next_available(launch, 0);
         group != CLTRAIL_NO_GROUP && sizer->events < sizer->allowance;
         group = cltrail_next_available(launch, group + stride)) {
        cltrail_replay(sizer->replayer, launch, group, CLTRAIL_ALL_LANES, &visitor);
        sizer->events += launch->group_items + 1;
        double each = (double)sizer->events / ++replayed;
        stride =
            (uint64_t)MIN(each * launch->groups / sizer->allowance, launch->groups - group) + 1;
    }
    struct known_size size = {launch->content_key,
                              replayed ? (double)sizer->accesses * launch->groups / replayed : 0};
    g_hash_table_add(sizer->known, g_memdup2(&size, sizeof size));
    return size.accesses;
}

static struct iteration measure(struct sizer *sizer, uint32_t first, uint32_t end)
{
    const struct source *source = sizer->series->source;
    struct iteration iteration = {.first = first, .end = end, .is_traced = true};
    for (uint32_t at = first; at < end; at++) {
        const struct point *point = &sizer->series->points[at];
        iteration.features[TIME] += point->end - point->begin;
        iteration.features[ITEMS] += point->items;
        iteration.features[BYTES] += point->bytes;
        iteration.is_masked |= point->masked;
        iteration.is_shadowed |= point->masked && point->disturbed;
        if (source->process->api_only || point->launch >= source->process->launch_count)
            continue;
        const struct cltrail_launch *launch =
            cltrail_launch_open(source->trace, source_launch(source, point->launch));
        if (launch && launch->kernel && sizer->replayer) {
            iteration.features[ACCESSES] += estimate_accesses(sizer, launch);
            iteration.features[RECORDED] += point->masked ? 0 : launch->recorded_bytes;
        }
        iteration.is_traced &= launch && !(launch->flags & CLTRAIL_LAUNCH_SKIPPED) &&
                               launch->status == CLTRAIL_STATUS_FINISHED;
        cltrail_launch_close(launch);
    }
    return iteration;
}

/* The mean of a launch in each feature, over the iterations that can tell. */
static void average(const struct iteration *iterations, uint32_t count, double *means)
{
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        double sums[2] = {0}, launches[2] = {0};
        for (const struct iteration *at = iterations; at < iterations + count; at++) {
            bool tells = feature == TIME       ? !at->is_shadowed
                         : feature == ACCESSES ? at->is_traced
                         : feature == RECORDED ? at->is_traced && !at->is_masked
                                               : true;
            sums[tells] += at->features[feature];
            launches[tells] += at->end - at->first;
        }
        means[feature] = sums[launches[true] > 0] / launches[launches[true] > 0];
    }
}

static void add_excerpt(struct choice *choice, const struct series *series, uint32_t first,
                        uint32_t end, double weight)
{
    const struct point *points = series->points;
    struct excerpt excerpt = {
        .first_launch = points[first].launch,
        .end_launch = points[end - 1].launch + 1,
        .first_command = points[first].command,
        .end_command = end < series->count ? points[end].command : points[end - 1].command + 1,
        .begin = points[first].begin,
        .end = end < series->count ? points[end].begin : points[end - 1].end,
        .weight = weight,
    };
    g_array_append_val(choice->excerpts, excerpt);
    choice->totals->launches_kept += end - first;
}

/* `debts` is what the choices so far fall short by, in each feature. */
static void choose_one(struct choice *choice, const struct series *series,
                       const struct iteration *iterations, uint32_t count, double *debts)
{
    double means[FEATURE_COUNT], least = INFINITY;
    double launches = iterations[count - 1].end - iterations[0].first;
    const struct iteration *best = iterations;
    average(iterations, count, means);
    for (const struct iteration *at = iterations; at < iterations + count; at++) {
        double distance = 0, length = at->end - at->first;
        for (enum feature i = 0; i < FEATURE_COUNT; i++) {
            double miss = at->features[i] / length - means[i] - debts[i] / launches;
            distance += means[i] ? pow(importance[i] * miss / means[i], 2) : 0;
        }
        distance += pow(length * count / launches - 1, 2);
        /* Any traced iteration is better than an untraced one, and so on. */
        distance = distance / (1 + distance) + 4 * !at->is_traced + 2 * at->is_masked +
                   (at->end == series->count);
        best = distance < least ? at : best;
        least = MIN(least, distance);
    }
    double weight = launches / (best->end - best->first);
    for (enum feature i = 0; i < FEATURE_COUNT; i++)
        debts[i] += means[i] * launches - best->features[i] * weight;
    choice->totals->kernel_ns += means[TIME] * launches;
    choice->totals->kernel_ns_predicted += best->features[TIME] * weight;
    add_excerpt(choice, series, best->first, best->end, weight);
}

static void choose_in_loop(struct choice *choice, struct sizer *sizer, const struct loop *loop,
                           double share)
{
    uint32_t count = loop->starts->len;
    uint32_t kept = CLAMP((uint32_t)(count * share), 1, MOST_ITERATIONS);
    g_autofree struct iteration *iterations = g_new(struct iteration, count);
    for (uint32_t i = 0; i < count; i++)
        iterations[i] = measure(sizer, loop_start(loop, i), loop_start(loop, i + 1));
    double debts[FEATURE_COUNT] = {0};
    for (uint64_t i = 0; i < kept; i++) {
        uint32_t first = i * count / kept, end = (i + 1) * count / kept;
        choose_one(choice, sizer->series, iterations + first, end - first, debts);
    }
}

/* Nothing stands for launches that do not repeat, so they are all kept. */
static void keep_whole(struct choice *choice, const struct series *series, const struct loop *loop)
{
    for (uint32_t at = loop->first; at < loop->end; at++) {
        choice->totals->kernel_ns += series->points[at].end - series->points[at].begin;
        choice->totals->kernel_ns_predicted += series->points[at].end - series->points[at].begin;
    }
    add_excerpt(choice, series, loop->first, loop->end, 1);
}

void choose_excerpts(void *context, const struct series *series, const GArray *loops)
{
    struct choice *choice = context;
    uint32_t count = loop_at(loops, loops->len - 1)->end;
    choice->totals->launches += count;
    choice->last_command = series->points[count - 1].command;
    if (!choice->excerpts->len)
        choice->first_command = series->points[0].command;

    /* What is left of the budget when each loop has one iteration; but even beside much that must
     * be kept whole, loops get a quarter of it. */
    double budget = KEPT_SHARE * count;
    for (guint i = 0; i < loops->len; i++) {
        const struct loop *loop = loop_at(loops, i);
        budget -= loop->period ? loop->period : loop->end - loop->first;
    }
    double share = budget < 0 ? KEPT_SHARE / 4 : budget / count;

    g_autoptr(GHashTable) known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct sizer sizer = {.series = series,
                          .replayer = cltrail_replayer_new(),
                          .known = known,
                          .allowance = EVENT_BUDGET / count};
    for (guint i = 0; i < loops->len; i++)
        if (loop_at(loops, i)->period)
            choose_in_loop(choice, &sizer, loop_at(loops, i), share);
        else
            keep_whole(choice, series, loop_at(loops, i));
    cltrail_replayer_free(sizer.replayer);
}
