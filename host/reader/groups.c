/* The work-groups of a launch: where each lies in the grid, and which ones the trace holds. */
#include "host/reader/launch.h"

#include "host/replay/replay.h"

#include <stdckdint.h>

#define MAX_LAUNCH_ITEMS ((uint64_t)1 << 56)

enum { MAX_SPANS = 8 << 20, MIN_RECORD_BYTES = 8 /* its size, and one word */ };

bool launch_count_groups(struct cltrail_launch *launch)
{
    const struct cltrail_geometry *geometry = &launch->geometry;
    uint64_t items = 1, group_items = 1;
    for (int i = 0; i < 3; i++)
        if (ckd_mul(&items, items, geometry->global_size[i]) ||
            ckd_mul(&group_items, group_items, geometry->local_size[i]))
            return false;
    if (items > MAX_LAUNCH_ITEMS || group_items > REPLAY_MAX_GROUP_ITEMS || !geometry->dimensions)
        return false;
    if (!items || !group_items)
        return !items;
    launch->group_items = (uint32_t)group_items;
    launch->groups = 1;
    for (int i = 0; i < 3; i++) {
        launch->group_counts[i] = (geometry->global_size[i] - 1) / geometry->local_size[i] + 1;
        launch->groups *= launch->group_counts[i];
    }
    return true;
}

struct cltrail_group cltrail_group(const struct cltrail_launch *launch, uint64_t group)
{
    if (group >= launch->groups)
        return (struct cltrail_group){.items = 0};
    struct cltrail_group place = {.items = 1};
    for (int i = 0; i < 3; i++) {
        uint64_t local_size = launch->geometry.local_size[i];
        place.origin[i] = group % launch->group_counts[i] * local_size;
        group /= launch->group_counts[i];
        uint64_t left = launch->geometry.global_size[i] - place.origin[i];
        place.size[i] = (uint32_t)(left < local_size ? left : local_size);
        place.items *= place.size[i];
    }
    return place;
}

uint64_t cltrail_item(const struct cltrail_launch *launch, uint64_t group, uint32_t lane)
{
    struct cltrail_group place = cltrail_group(launch, group);
    uint64_t item = 0, stride = 1;
    for (int i = 0; i < 3 && place.items; i++) {
        item += (place.origin[i] + lane % place.size[i]) * stride;
        lane /= place.size[i];
        stride *= launch->geometry.global_size[i];
    }
    return item;
}

bool cltrail_find_item(const struct cltrail_launch *launch, uint64_t item, uint64_t *group,
                       uint32_t *lane)
{
    if (!launch->groups)
        return false;
    uint64_t group_stride = 1, lane_stride = 1;
    *group = *lane = 0;
    for (int i = 0; i < 3; i++) {
        uint64_t global_size = launch->geometry.global_size[i];
        uint64_t local_size = launch->geometry.local_size[i];
        uint64_t id = item % global_size, left = global_size - (id - id % local_size);
        item /= global_size;
        *group += id / local_size * group_stride;
        *lane += (uint32_t)(id % local_size * lane_stride);
        group_stride *= launch->group_counts[i];
        lane_stride *= left < local_size ? left : local_size;
    }
    return item == 0;
}

bool launch_add_run(struct launch *launch, struct log_entry entry)
{
    struct run run;
    get_run(&entry.body, &run);
    if (entry.body.failed || run.size > UINT32_MAX)
        return false;
    struct run_place place = {entry.block, run.key, 0, (uint32_t)run.size, 0};
    if (run.data)
        place.offset = (uint32_t)(run.data - entry.contents);
    else if (!(place.block = process_find_data(launch->process, run.key)))
        return true;
    else if (place.block->size != run.size)
        return false;

    size_t spans_before = launch->spans.size;
    struct cursor in = cursor_over(run.spans, run.spans_size);
    for (uint64_t end = 0; cursor_left(&in);) {
        struct span span = {.run = (uint32_t)(launch->runs.size / sizeof place),
                            .index = place.groups};
        span.first = end + get_bounded(&in, launch->info.groups - end);
        span.count = (uint32_t)get_bounded(&in, place.size / MIN_RECORD_BYTES - place.groups);
        end = span.first + span.count;
        place.groups += span.count;
        if (!span.count || end > launch->info.groups || launch_span_count(launch) == MAX_SPANS)
            cursor_fail(&in);
        put_raw(&launch->spans, &span, sizeof span);
    }
    if (!in.failed && place.groups)
        put_raw(&launch->runs, &place, sizeof place);
    if (!in.failed && !launch->spans.failed && !launch->runs.failed)
        return true;
    launch->spans.size = spans_before;
    return false;
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return a->run < b->run ? -1 : 1;
}

/* Whether a group needs no record to be replayed. */
static bool derives_everything(const struct cltrail_launch *launch)
{
    return launch->kernel->probe_count == 0;
}

void launch_order_spans(struct launch *launch)
{
    struct span *spans = (struct span *)launch->spans.data;
    size_t count = launch_span_count(launch), kept = 0;
    if (count > 1)
        qsort(spans, count, sizeof *spans, compare_spans);
    uint64_t end = 0, recorded = 0;
    for (size_t i = 0; i < count; i++) {
        struct span span = spans[i];
        if (span.first + span.count <= end)
            continue;
        uint32_t repeated = span.first < end ? (uint32_t)(end - span.first) : 0;
        span.first += repeated;
        span.index += repeated;
        span.count -= repeated;
        spans[kept++] = span;
        end = span.first + span.count;
        recorded += span.count;
    }
    launch->spans.size = kept * sizeof *spans;

    struct cltrail_launch *info = &launch->info;
    const struct run_place *runs = (const struct run_place *)launch->runs.data;
    for (size_t i = 0; i < launch->runs.size / sizeof *runs; i++)
        info->recorded_bytes += runs[i].size - runs[i].groups * sizeof(uint32_t);
    if (!info->kernel || info->status == CLTRAIL_STATUS_FAILED || launch->lacks_stored)
        return;
    info->groups_available = derives_everything(info) ? info->groups : recorded;
    info->groups_checksummed = info->flags & CLTRAIL_LAUNCH_CHECKED ? recorded : 0;
}

const struct span *launch_next_span(const struct launch *launch, uint64_t group)
{
    const struct span *spans = launch_spans(launch);
    size_t count = launch_span_count(launch), at;
    FIRST_WHERE(at, count, spans[at].first + spans[at].count > group);
    return at < count ? &spans[at] : nullptr;
}

static uint64_t next_recorded(const struct cltrail_launch *launch, uint64_t group)
{
    const struct span *span = launch_next_span(launch_of(launch), group);
    return !span ? CLTRAIL_NO_GROUP : span->first > group ? span->first : group;
}

uint64_t cltrail_next_available(const struct cltrail_launch *launch, uint64_t group)
{
    if (!launch->groups_available || group >= launch->groups)
        return CLTRAIL_NO_GROUP;
    return derives_everything(launch) ? group : next_recorded(launch, group);
}

uint64_t cltrail_next_checksummed(const struct cltrail_launch *launch, uint64_t group)
{
    return launch->groups_checksummed ? next_recorded(launch, group) : CLTRAIL_NO_GROUP;
}
