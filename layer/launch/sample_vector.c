#include "layer/launch/sample_vector.h"

#include "host/replay/replay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECTOR_SHIFT = 5,
    MOST_EVENTS = 1 << 24, /* of a launch that is much longer than the one before */
    MOST_STEPS = 1 << 22,  /* of a group */
};

struct gauge {
    const struct ir_program *program;
    struct replay_launch launch;
    double share;
    uint64_t groups, events;
    uint64_t counts[]; /* as in a vector; then the launch's arrays and values */
};

static size_t vector_bytes(uint32_t size)
{
    return sizeof(struct vector) + size * sizeof(float);
}

struct vector *vector_copy(const struct vector *vector)
{
    struct vector *copy = vector ? malloc(vector_bytes(vector->size)) : nullptr;
    return copy ? memcpy(copy, vector, vector_bytes(vector->size)) : nullptr;
}

double vector_distance_along(const struct vector *to, const struct vector *a,
                             const struct vector *b, double share)
{
    double differences[2] = {}, totals[2] = {1e-9, 1e-9};
    for (uint32_t i = 0; to && a && b && i < to->size; i++) {
        double expected = fmax(a->values[i] + share * (b->values[i] - a->values[i]), 0);
        differences[i < to->blocks] += fabs(to->values[i] - expected);
        totals[i < to->blocks] += fmax(to->values[i], expected);
    }
    return fmax(differences[0] / totals[0], differences[1] / totals[1]);
}

double vector_growth(const struct vector *from, const struct vector *to)
{
    double before = 1e-9, after = 1e-9;
    for (uint32_t i = 0; from && to && i < to->size; i++) {
        before += from->values[i];
        after += to->values[i];
    }
    return (after - before) / fmax(before, after);
}

static uint32_t vector_size(const struct ir_program *program)
{
    return program->kernel.block_count + program->kernel.site_count;
}

static void copy_arguments(struct gauge *gauge, const struct trace_launch *launch)
{
    struct replay_argument *arguments = (void *)(gauge->counts + vector_size(gauge->program));
    struct cltrail_allocation *allocations = (void *)(arguments + launch->argument_count);
    char *values = (char *)(allocations + launch->allocation_count);
    for (uint32_t i = 0; i < launch->allocation_count; i++)
        allocations[i] = launch->allocations[i];
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const struct cltrail_argument *given = &launch->arguments[i];
        arguments[i].size = given->size;
        arguments[i].null = given->kind == CLTRAIL_ARGUMENT_NULL;
        memcpy(arguments[i].extent, given->extent, sizeof given->extent);
        if (given->kind == CLTRAIL_ARGUMENT_VALUE) {
            arguments[i].data = values;
            values = mempcpy(values, given->value, given->size);
        }
    }
    gauge->launch.arguments = arguments;
    gauge->launch.allocations = allocations;
}

struct gauge *gauge_new(const struct ir_program *program, const struct trace_launch *launch,
                        double share)
{
    size_t bytes = sizeof(struct gauge) + vector_size(program) * sizeof(uint64_t) +
                   launch->argument_count * sizeof(struct replay_argument) +
                   launch->allocation_count * sizeof(struct cltrail_allocation);
    for (uint32_t i = 0; i < launch->argument_count; i++)
        if (launch->arguments[i].kind == CLTRAIL_ARGUMENT_VALUE)
            bytes += launch->arguments[i].size;
    struct gauge *gauge = calloc(1, bytes);
    if (!gauge)
        return nullptr;
    gauge->program = program;
    gauge->share = share;
    gauge->launch = (struct replay_launch){.dimensions = launch->geometry.dimensions,
                                           .checked = launch->flags & CLTRAIL_LAUNCH_CHECKED,
                                           .step_limit = MOST_STEPS,
                                           .argument_count = launch->argument_count,
                                           .allocation_count = launch->allocation_count};
    for (int axis = 0; axis < 3; axis++) {
        gauge->launch.global_size[axis] = launch->geometry.global_size[axis];
        gauge->launch.global_offset[axis] = launch->geometry.global_offset[axis];
        gauge->launch.local_size[axis] = launch->geometry.local_size[axis];
    }
    copy_arguments(gauge, launch);
    return gauge;
}

static bool count_sectors(void *context, const struct cltrail_batch *batch)
{
    struct gauge *gauge = context;
    const struct cltrail_kernel *kernel = &gauge->program->kernel;
    gauge->events += batch->count;
    if (kernel->sites[batch->site].kind <= CLTRAIL_KIND_ATOMIC && batch->values) {
        uint64_t sectors = batch->count > 0;
        for (uint32_t i = 1; i < batch->count; i++)
            sectors += (batch->values[i] ^ batch->values[i - 1]) >> SECTOR_SHIFT != 0;
        gauge->counts[kernel->block_count + batch->site] += sectors;
    }
    return gauge->events < MOST_EVENTS;
}

/* Multiples of the golden ratio spread evenly, and keep to no row or column of the grid. */
static bool is_gauged(const struct gauge *gauge, uint64_t group)
{
    return (double)(group * UINT64_C(0x9e3779b97f4a7c15)) <= gauge->share * 0x1p64;
}

void gauge_add(struct gauge *gauge, uint64_t first_group, size_t count, const ct_entry *entries,
               const uint32_t *records)
{
    struct replay *replay = replay_new();
    struct cltrail_visitor visitor = {gauge, count_sectors, .block_counts = gauge->counts};
    for (size_t i = 0; replay && i < count && gauge->events < MOST_EVENTS; i++) {
        if (!entries[i].words || !is_gauged(gauge, first_group + i))
            continue;
        replay_group(replay, gauge->program, &gauge->launch, first_group + i, REPLAY_ALL_LANES,
                     records + entries[i].start, entries[i].words, &visitor);
        gauge->groups++;
    }
    replay_free(replay);
}

struct vector *gauge_finish(struct gauge *gauge, double *events_per_group)
{
    uint32_t size = vector_size(gauge->program);
    struct vector *vector = gauge->groups ? malloc(vector_bytes(size)) : nullptr;
    if (vector) {
        *vector = (struct vector){gauge->program->kernel.block_count, size};
        for (uint32_t i = 0; i < size; i++)
            vector->values[i] = (float)gauge->counts[i] / gauge->groups;
        *events_per_group = (double)gauge->events / gauge->groups;
    }
    free(gauge);
    return vector;
}
