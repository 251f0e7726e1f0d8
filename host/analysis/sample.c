#include "host/analysis/sample.h"

#include <math.h>

enum { ORDERED_STRETCHES = 256, SCATTERED_STRETCHES = 32, LAUNCH_EFFORT = 20000, STEP_EFFORT = 5 };
enum { PILOT_LAUNCHES = 4, PILOT_GROUPS = 4 };
enum { WANTED_GROUPS = 8 }; /* of a sampled launch */

static const double pilot_share = 0.2;

/* One kernel's launches, and what they would take. */
struct demand {
    GPtrArray *launches;
    double item_effort, groups, effort;
};

/* A number below `bound` that looks random. */
static uint64_t scatter(uint64_t seed, uint64_t bound)
{
    seed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    seed = (seed ^ seed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (uint64_t)((unsigned __int128)(seed ^ seed >> 32) * bound >> 64);
}

static uint64_t share_of(uint64_t total, uint64_t part, uint64_t parts)
{
    return (uint64_t)((unsigned __int128)total * part / parts);
}

void sample_stretch(const struct sample *sample, const struct cltrail_launch *launch, uint64_t nth,
                    uint64_t *first, uint64_t *end)
{
    /* A prime step visits every stretch once. */
    const uint64_t prime = (UINT64_C(1) << 61) - 1, golden_prime = 2654435761;
    uint64_t step = sample->stretches % golden_prime ? golden_prime : prime;
    uint64_t stretch =
        sample->in_order ? nth : (uint64_t)((unsigned __int128)nth * step % sample->stretches);
    *first = share_of(launch->groups, stretch, sample->stretches);
    *end = share_of(launch->groups, stretch + 1, sample->stretches);
    if (sample->whole)
        return;
    uint64_t wanted = *first + scatter(stretch + (launch->number << 24), *end - *first);
    uint64_t group = cltrail_next_available(launch, wanted);
    *first = MIN(group < *end ? group : cltrail_next_available(launch, *first), *end);
    *end = MIN(*first + 1, *end);
}

struct pilot {
    double effort, limit;
};

static bool pilot_batch(void *context, const struct cltrail_batch *batch)
{
    struct pilot *pilot = context;
    pilot->effort += (double)batch_effort(batch);
    return pilot->effort < pilot->limit;
}

/* Replays a few groups to learn the effort of one work-item. */
static double item_effort(struct cltrail_trace *trace, const GPtrArray *launches, double limit)
{
    struct pilot pilot = {0, limit};
    struct cltrail_visitor visitor = {.context = &pilot, .batch = pilot_batch};
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    if (replayer)
        cltrail_replayer_limit(replayer, (uint64_t)(limit / STEP_EFFORT) + 1);
    guint tried = MIN(launches->len, PILOT_LAUNCHES);
    double items = 0;
    for (guint i = 0; replayer && i < tried; i++) {
        const struct distinct_launch *distinct =
            launches->pdata[share_of(launches->len, 2 * i + 1, 2 * (uint64_t)tried)];
        const struct cltrail_launch *launch = cltrail_launch_open(trace, distinct->number);
        struct sample sample = {distinct, 1, .stretches = MIN(distinct->groups, PILOT_GROUPS)};
        for (uint64_t nth = 0; launch && nth < sample.stretches && pilot.effort < limit; nth++) {
            uint64_t group, end;
            sample_stretch(&sample, launch, nth, &group, &end);
            if (group == end)
                continue;
            pilot.effort += GROUP_EFFORT;
            items += launch->group_items;
            if (cltrail_replay(replayer, launch, group, CLTRAIL_ALL_LANES, &visitor) ==
                CLTRAIL_REPLAY_TOO_LONG)
                pilot.effort = limit;
        }
        if (launch)
            cltrail_launch_close(launch);
    }
    cltrail_replayer_free(replayer);
    return items ? pilot.effort / items : 1;
}

uint64_t sample_groups(const struct sample *sample)
{
    return sample->whole ? sample->launch->groups_available : sample->stretches;
}

void sample_thin(struct sample *sample, double groups)
{
    groups = fmax(groups, LEAST_GROUPS);
    if (groups < (double)sample_groups(sample)) {
        sample->whole = false;
        sample->stretches = (uint64_t)groups;
    }
}

static void add_sample(GArray *samples, const struct demand *demand,
                       const struct distinct_launch *launch, double factor, double groups)
{
    struct sample sample = {launch,
                            factor,
                            demand->item_effort * launch->group_items,
                            MIN(launch->groups, SCATTERED_STRETCHES),
                            true,
                            false};
    sample_thin(&sample, groups);
    g_array_append_val(samples, sample);
}

static double launch_size(const struct distinct_launch *launch)
{
    return launch->weight * (double)launch->groups * launch->group_items;
}

/* Lays the launches end to end by size, and takes one at a random point of each equal interval.
 * One that is as long as an interval is always taken. */
static void sample_kernel(GArray *samples, const struct demand *demand, double budget)
{
    const GPtrArray *launches = demand->launches;
    double total = 0;
    for (guint i = 0; i < launches->len; i++)
        total += launch_size(launches->pdata[i]);
    double group_effort = (demand->effort - (double)LAUNCH_EFFORT * launches->len) / demand->groups;
    double groups_each = fmin(WANTED_GROUPS, demand->groups / launches->len);
    double affordable = fmax(budget / (LAUNCH_EFFORT + groups_each * group_effort), 2);
    bool all = affordable >= launches->len || total <= 0;
    double interval = all ? 0 : total / floor(affordable);
    double item_budget =
        (budget - LAUNCH_EFFORT * fmin(affordable, launches->len)) / demand->item_effort;

    double position = 0;
    uint64_t points = 0;
    for (guint i = 0; i < launches->len; i++) {
        const struct distinct_launch *launch = launches->pdata[i];
        double size = launch_size(launch), factor = 1;
        if (size < interval) {
            position += size / interval;
            uint64_t before = points;
            while ((double)points + (double)scatter(points, 1024) / 1024 < position)
                points++;
            if (points == before)
                continue;
            factor = (double)(points - before) * interval / size;
        }
        double share = total > 0 ? size * factor / total : 0;
        add_sample(samples, demand, launch, factor, item_budget * share / launch->group_items);
    }
}

static int compare_efforts(const void *left, const void *right)
{
    const struct demand *a = left, *b = right;
    return (a->effort > b->effort) - (a->effort < b->effort);
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return (a->launch > b->launch) - (a->launch < b->launch);
}

static GArray *take_everything(const struct workload *workload)
{
    GArray *samples = g_array_new(false, false, sizeof(struct sample));
    for (guint i = 0; i < workload->launches->len; i++) {
        const struct distinct_launch *launch = workload_launch(workload, i);
        struct sample sample = {launch, 1, 0, MIN(launch->groups, ORDERED_STRETCHES), true, true};
        g_array_append_val(samples, sample);
    }
    return samples;
}

GArray *sample_workload(const struct workload *workload, double budget)
{
    if (isinf(budget))
        return take_everything(workload);
    guint kernels = workload->kernels->len;
    struct demand *demands = g_new0(struct demand, kernels);
    for (guint i = 0; i < kernels; i++)
        demands[i].launches = g_ptr_array_new();
    for (guint i = 0; i < workload->launches->len; i++) {
        struct distinct_launch *launch = workload_launch(workload, i);
        g_ptr_array_add(demands[launch->kernel].launches, launch);
    }
    for (guint i = 0; i < kernels; i++) {
        struct demand *demand = &demands[i];
        demand->item_effort =
            item_effort(workload->trace, demand->launches, budget * pilot_share / kernels);
        for (guint j = 0; j < demand->launches->len; j++) {
            const struct distinct_launch *launch = demand->launches->pdata[j];
            double groups = (double)launch->groups_available;
            demand->groups += groups;
            demand->effort += LAUNCH_EFFORT + groups * launch->group_items * demand->item_effort;
        }
    }

    /* Each kernel may have an equal part; what the small ones leave goes to the others. */
    if (kernels)
        qsort(demands, kernels, sizeof *demands, compare_efforts);
    GArray *samples = g_array_new(false, false, sizeof(struct sample));
    for (guint i = 0; i < kernels; i++) {
        double part = budget / (kernels - i);
        if (demands[i].effort > part)
            sample_kernel(samples, &demands[i], part);
        else
            for (guint j = 0; j < demands[i].launches->len; j++)
                add_sample(samples, &demands[i], demands[i].launches->pdata[j], 1, INFINITY);
        budget -= fmin(part, demands[i].effort);
        g_ptr_array_unref(demands[i].launches);
    }
    g_free(demands);
    g_array_sort(samples, compare_samples);
    return samples;
}
