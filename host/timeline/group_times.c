#include "host/timeline/group_times.h"

#include <math.h>

enum { GROUP_LIMIT = 1 << 18, MARK_LIMIT = 1 << 18 };

struct collector {
    const struct cltrail_kernel *kernel;
    struct group_time group;
    GArray *marks;
    uint64_t *budget;
};

static bool collect(void *context, const struct cltrail_batch *batch)
{
    struct collector *collector = context;
    const struct cltrail_site *site = &collector->kernel->sites[batch->site];
    *collector->budget -= MIN(*collector->budget, batch->count);
    if (!batch->times || !batch->values || !batch->count)
        return *collector->budget;
    uint32_t first = 0, last = 0;
    for (uint32_t i = 1; i < batch->count; i++) {
        first = batch->times[i] < batch->times[first] ? i : first;
        last = batch->times[i] > batch->times[last] ? i : last;
    }
    struct group_time *group = &collector->group;
    group->begin = MIN(group->begin, (uint64_t)batch->times[first]);
    group->end = MAX(group->end, (uint64_t)batch->times[last]);
    struct mark_time mark = {site->text, group->group, batch->times[first], 0,
                             batch->values[first]};
    if (site->form == CLTRAIL_FORM_ITEM_START)
        group->unit = (int32_t)mark.value;
    else if (site->form != CLTRAIL_FORM_ITEM_END && collector->marks->len < MARK_LIMIT)
        g_array_append_val(collector->marks, mark);
    return *collector->budget;
}

static bool has_clock(const struct cltrail_kernel *kernel)
{
    for (uint32_t i = 0; kernel && i < kernel->site_count; i++)
        if (kernel->sites[i].form == CLTRAIL_FORM_ITEM_START)
            return true;
    return false;
}

static void replay_groups(const struct cltrail_launch *launch, struct group_times *times,
                          uint64_t *budget)
{
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    struct collector collector = {
        .kernel = launch->kernel, .marks = times->marks, .budget = budget};
    for (uint64_t group = cltrail_next_available(launch, 0);
         replayer && group != CLTRAIL_NO_GROUP && *budget && times->groups->len < GROUP_LIMIT;
         group = cltrail_next_available(launch, group + 1)) {
        guint marks = times->marks->len;
        collector.group = (struct group_time){group, UINT64_MAX, 0, -1};
        enum cltrail_replay_result result =
            cltrail_replay(replayer, launch, group, CLTRAIL_ALL_LANES,
                           &(struct cltrail_visitor){.context = &collector, .batch = collect});
        *budget -= MIN(*budget, launch->group_items);
        if (result <= CLTRAIL_REPLAY_VERIFIED && collector.group.begin <= collector.group.end)
            g_array_append_val(times->groups, collector.group);
        else
            g_array_set_size(times->marks, marks);
        for (; marks < times->marks->len; marks++)
            g_array_index(times->marks, struct mark_time, marks).group_begin =
                collector.group.begin;
    }
    cltrail_replayer_free(replayer);
}

static int by_begin(const void *a, const void *b)
{
    const struct group_time *x = a, *y = b;
    return (x->begin > y->begin) - (x->begin < y->begin);
}

struct group_times *group_times_read(const struct source *source, uint64_t number, uint64_t *budget)
{
    if (!*budget || number >= source->process->launch_count)
        return nullptr;
    const struct cltrail_launch *launch =
        cltrail_launch_open(source->trace, source_launch(source, number));
    struct group_times *times = g_new0(struct group_times, 1);
    times->groups = g_array_new(FALSE, FALSE, sizeof(struct group_time));
    times->marks = g_array_new(FALSE, FALSE, sizeof(struct mark_time));
    if (launch && has_clock(launch->kernel))
        replay_groups(launch, times, budget);
    cltrail_launch_close(launch);
    if (!times->groups->len) {
        group_times_free(times);
        return nullptr;
    }
    g_array_sort(times->groups, by_begin);
    struct group_time *groups = (struct group_time *)times->groups->data;
    uint64_t origin = groups[0].begin;
    for (guint i = 0; i < times->groups->len; i++) {
        groups[i].begin -= origin;
        groups[i].end -= origin;
        times->span = MAX(times->span, MAX(groups[i].end, 1));
    }
    for (guint i = 0; i < times->marks->len; i++) {
        g_array_index(times->marks, struct mark_time, i).time -= origin;
        g_array_index(times->marks, struct mark_time, i).group_begin -= origin;
    }
    return times;
}

void group_times_free(struct group_times *times)
{
    g_array_unref(times->groups);
    g_array_unref(times->marks);
    g_free(times);
}

static int ascending(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* The share of the launch, at its end, in which at most half as many groups ran as at its peak. */
static double tail_share(const struct group_times *times, uint32_t *peak)
{
    const struct group_time *groups = (const struct group_time *)times->groups->data;
    uint32_t count = times->groups->len;
    g_autofree uint64_t *ends = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        ends[i] = groups[i].end;
    qsort(ends, count, sizeof *ends, ascending);
    uint64_t busy_until = times->span;
    *peak = 1;
    for (uint32_t ended = 0, begun = 0; ended < count; ended++) {
        while (begun < count && (begun <= ended || groups[begun].begin < ends[ended]))
            begun++;
        *peak = MAX(*peak, begun - ended);
        busy_until = 2 * (begun - ended) > *peak ? ends[ended] : busy_until;
    }
    return 1 - (double)busy_until / times->span;
}

static void add_units(json_t *row, const struct group_times *times)
{
    g_autoptr(GHashTable) units = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    double total = 0, busiest = 0;
    for (guint i = 0; i < times->groups->len; i++) {
        const struct group_time *group = &g_array_index(times->groups, struct group_time, i);
        if (group->unit < 0)
            continue;
        double *busy = g_hash_table_lookup(units, GSIZE_TO_POINTER(group->unit));
        if (!busy)
            g_hash_table_insert(units, GSIZE_TO_POINTER(group->unit), busy = g_new0(double, 1));
        total += group->end - group->begin;
        *busy += group->end - group->begin;
        busiest = MAX(busiest, *busy);
    }
    double count = g_hash_table_size(units);
    set_whole(row, "units", count ? count : NAN);
    set_real(row, "unit_imbalance", total ? busiest * count / total : NAN);
}

static void add_marks(const struct group_times *times, const char *kernel, json_t *rows)
{
    g_autoptr(GHashTable) table = named_table_new();
    for (guint i = 0; i < times->marks->len; i++) {
        const struct mark_time *mark = &g_array_index(times->marks, struct mark_time, i);
        tally_add(tally_find(table, mark->name), 0, mark->time - mark->group_begin, 1);
    }
    g_autoptr(GPtrArray) marks = tallies_sorted(table);
    for (guint i = marks->len; i--;) {
        const struct tally *mark = marks->pdata[i];
        json_t *row = json_object();
        set_text(row, "kernel", kernel);
        set_text(row, "mark", mark->name);
        set_whole(row, "count", mark->count);
        set_whole(row, "mean_ticks", mark->total_ns / mark->count);
        set_whole(row, "min_ticks", mark->min_ns);
        set_whole(row, "max_ticks", mark->max_ns);
        json_array_append_new(rows, row);
    }
}

void group_times_summarize(const struct group_times *times, const char *kernel, uint64_t launch,
                           json_t *group_rows, json_t *mark_rows)
{
    const struct group_time *groups = (const struct group_time *)times->groups->data;
    uint32_t count = times->groups->len, slowest = 0, peak;
    g_autofree uint64_t *lengths = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        lengths[i] = groups[i].end - groups[i].begin;
        slowest = lengths[i] > lengths[slowest] ? i : slowest;
    }
    qsort(lengths, count, sizeof *lengths, ascending);
    json_t *row = json_object();
    set_text(row, "kernel", kernel);
    set_whole(row, "launch", launch);
    set_whole(row, "groups", count);
    set_whole(row, "span_ticks", times->span);
    size_t middle = count / 2;
    set_whole(row, "median_ticks", lengths[middle]);
    set_whole(row, "max_ticks", lengths[count - 1]);
    set_whole(row, "slowest_group", groups[slowest].group);
    set_real(row, "tail", tail_share(times, &peak));
    set_whole(row, "peak_groups", peak);
    add_units(row, times);
    json_array_append_new(group_rows, row);
    add_marks(times, kernel, mark_rows);
}
