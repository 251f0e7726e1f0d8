#include "host/analysis/pattern.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static int compare_offsets(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Joins equal and adjoining accesses that follow one another. */
static void find_runs(struct pattern *pattern, const int64_t *offsets, uint32_t count,
                      uint64_t origin, uint32_t bytes)
{
    struct run *last = nullptr;
    pattern->run_count = 0;
    for (uint32_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && offsets[end] == offsets[first]; end++)
            ;
        struct run run = {(uint64_t)offsets[first] - origin, bytes, end - first};
        if (last && last->times == run.times && last->offset + last->bytes == run.offset) {
            last->bytes += bytes;
        } else if (pattern->run_count < PATTERN_MAX_RUNS) {
            last = &pattern->runs[pattern->run_count++];
            *last = run;
        } else {
            pattern->run_count = 0;
            return;
        }
    }
}

const struct pattern *pattern_find(struct patterns *patterns, const struct model *model,
                                   const struct cltrail_group *group, struct warps *warps,
                                   const int64_t step[3], const struct access *access)
{
    uint64_t origin = (uint64_t)access->offsets[0];
    uint64_t period = access->banked ? 1 << MODEL_BANK_SHIFT : model_sector_bytes(model);
    uint64_t alignment = (access->start + origin) & (period - 1);
    struct pattern_key key = {
        .lanes = warps_hash(warps),
        .group_shape = (uint64_t)group->size[0] << 32 | group->size[1],
        .access = (uint64_t)access->bytes << 32 | alignment << 2 | (uint64_t)access->banked << 1 |
                  access->atomic,
        .step = {step[0], step[1], step[2]},
    };
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = key.lanes + key.access;
    for (int axis = 0; axis < 3; axis++)
        hash = (hash + (uint64_t)step[axis]) * odd;
    struct pattern *pattern = &patterns->slots[hash >> (64 - PATTERN_SLOT_BITS)];
    if (memcmp(&pattern->key, &key, sizeof key) == 0)
        return pattern;

    uint32_t count = warps->lane_count;
    const int64_t *offsets = access->offsets;
    /* Sorting pays only for patterns that come back, as those of whole groups do. */
    if (count == group->items && group->size[0] < count) {
        memcpy(patterns->sorted, offsets, count * sizeof *offsets);
        qsort(patterns->sorted, count, sizeof *offsets, compare_offsets);
        offsets = patterns->sorted;
    }
    pattern->key = key;
    pattern->cost = access_cost(model, warps, access);
    find_runs(pattern, offsets, count, origin, access->bytes);
    return pattern;
}
