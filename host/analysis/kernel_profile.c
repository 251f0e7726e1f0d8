#include "host/analysis/kernel_profile.h"

#include <math.h>

struct kernel_profile *kernel_profile_new(const struct cltrail_kernel *kernel)
{
    struct kernel_profile *profile = g_new0(struct kernel_profile, 1);
    profile->kernel = kernel;
    profile->tallies = tallies_new(kernel);
    profile->objects = g_new0(struct object_profile, kernel->object_count + 1);
    profile->largest_launch = CLTRAIL_NO_LAUNCH;
    return profile;
}

void kernel_profile_free(struct kernel_profile *profile)
{
    tallies_free(profile->tallies);
    g_free(profile->objects);
    g_free(profile);
}

/* From the analysed groups to all of the launch's. */
static double group_scale(const struct launch_profile *launch)
{
    return ratio((double)launch->launch->groups, launch->tallies->groups);
}

/* A footprint that holds only a part of the bytes requested is scaled up to all, but never past
 * the memory's size. Groups share bytes, so this errs towards too little reuse. */
static double unique_bytes(struct launch_profile *launch, struct footprint *footprint,
                           double requested, const struct memory *memory)
{
    struct footprint_summary seen = footprint_summary(footprint);
    if (memory->space == CLTRAIL_SPACE_LOCAL)
        return seen.unique_bytes;
    requested *= group_scale(launch);
    if (seen.requested_bytes >= requested)
        return seen.unique_bytes;
    launch->unique_estimated = true;
    double scaled =
        requested * (seen.requested_bytes ? seen.unique_bytes / seen.requested_bytes : 1);
    return memory->sized ? fmax(fmin(scaled, (double)memory->size), seen.unique_bytes) : scaled;
}

struct object_state {
    struct memory memory;
    struct footprint loads, all;
    double requested;
};

static void measure_objects(struct launch_profile *launch, struct object_state *states)
{
    const struct cltrail_kernel *kernel = launch->launch->kernel;
    for (guint i = 0; i < launch->tallies->all->len; i++) {
        struct tally *tally = launch->tallies->all->pdata[i];
        if (!tally->bytes)
            continue;
        struct object_state *state = &states[tally->object];
        struct object_profile *object = &launch->objects[tally->object];
        bool loads = tally_site(kernel, tally)->kind == CLTRAIL_KIND_LOAD;
        double unique = unique_bytes(launch, &tally->footprint, tally->bytes, &state->memory);
        tally->unique_bytes = tally->space == CLTRAIL_SPACE_LOCAL ? unique * launch->tallies->groups
                                                                  : unique / group_scale(launch);
        *(loads ? &object->loaded_bytes : &object->stored_bytes) += tally->bytes;
        state->requested += tally->bytes;
        bool reads = tally_site(kernel, tally)->kind != CLTRAIL_KIND_STORE &&
                     (loads || tally->space == CLTRAIL_SPACE_LOCAL);
        footprint_move(reads ? &state->loads : &state->all, &tally->footprint);
    }
    for (uint32_t index = 0; index <= kernel->object_count; index++) {
        struct object_state *state = &states[index];
        struct object_profile *object = &launch->objects[index];
        object->space = state->memory.space;
        object->size = state->memory.size;
        object->unique_loaded_bytes =
            unique_bytes(launch, &state->loads, object->loaded_bytes, &state->memory);
        footprint_move(&state->all, &state->loads);
        object->unique_bytes = unique_bytes(launch, &state->all, state->requested, &state->memory);
        if (object->space == CLTRAIL_SPACE_LOCAL) {
            object->unread_bytes = object->unique_bytes - object->unique_loaded_bytes;
            footprint_clear(&state->all);
            state->requested = 0;
        }
    }
}

/* Aliases count once. Entropy over all memories is that of the choice of one, plus its own. */
static void measure_memories(struct launch_profile *launch, struct object_state *states)
{
    uint32_t count = launch->launch->kernel->object_count + 1;
    double weighted = 0;
    for (struct object_state *state = states; state < states + count; state++) {
        if (!state->requested)
            continue;
        for (struct object_state *alias = state + 1; alias < states + count; alias++) {
            if (alias->memory.identity != state->memory.identity)
                continue;
            footprint_move(&state->all, &alias->all);
            state->requested += alias->requested;
            if (alias->memory.start != state->memory.start)
                state->memory.size += alias->memory.size;
            state->memory.size = MAX(state->memory.size, alias->memory.size);
            alias->requested = 0;
        }
        double unique = unique_bytes(launch, &state->all, state->requested, &state->memory);
        struct footprint_summary seen = footprint_summary(&state->all);
        double entropy = seen.unique_bytes ? seen.entropy + log2(unique / seen.unique_bytes)
                                           : fmax(log2(unique / FOOTPRINT_LINE_BYTES), 0);
        weighted += state->requested * (entropy - log2(state->requested));
        launch->requested_bytes += state->requested;
        launch->unique_bytes += unique;
        footprint_clear(&state->all);
    }
    if (launch->requested_bytes)
        launch->entropy =
            fmax(weighted / launch->requested_bytes + log2(launch->requested_bytes), 0);
}

void launch_profile_measure(struct launch_profile *launch)
{
    uint32_t objects = launch->launch->kernel->object_count;
    struct object_state *states = g_new0(struct object_state, objects + 1);
    for (uint32_t index = 0; index <= objects; index++)
        states[index].memory =
            memory_of(launch->launch, index < objects ? index : CLTRAIL_NO_OBJECT);
    launch->objects = g_new0(struct object_profile, objects + 1);
    measure_objects(launch, states);
    measure_memories(launch, states);
    g_free(states);
}

static void close_tally(struct tally *tally, const struct draw *draw)
{
    spread_close(&tally->count_spread, draw, tally->count);
    spread_close(&tally->cost_spread, draw, tally->cost);
    tally->group_peak = tally->peak.count * draw->groups_taken;
}

static void add_objects(struct kernel_profile *profile, const struct launch_profile *launch,
                        double weight)
{
    double scale = weight * group_scale(launch);
    for (uint32_t index = 0; index <= profile->kernel->object_count; index++) {
        const struct object_profile *from = &launch->objects[index];
        struct object_profile *into = &profile->objects[index];
        double copies = from->space == CLTRAIL_SPACE_LOCAL ? (double)launch->launch->groups : 1;
        into->space = from->space;
        into->size = MAX(into->size, from->size);
        into->loaded_bytes += from->loaded_bytes * scale;
        into->stored_bytes += from->stored_bytes * scale;
        into->unique_loaded_bytes += from->unique_loaded_bytes * weight * copies;
        into->unique_bytes += from->unique_bytes * weight * copies;
        into->unread_bytes += from->unread_bytes * weight * copies;
    }
    profile->footprint_bytes = fmax(profile->footprint_bytes, launch->unique_bytes);
    profile->unique_bytes += launch->unique_bytes * weight;
    profile->entropy_sum += launch->entropy * launch->requested_bytes * scale;
    profile->entropy_weight += launch->requested_bytes * scale;
    profile->unique_estimated |= launch->unique_estimated;
}

void kernel_profile_add(struct kernel_profile *profile, struct launch_profile *launch,
                        uint32_t groups_at_once)
{
    struct tallies *tallies = launch->tallies;
    const struct distinct_launch *distinct = launch->sample->launch;
    double factor = launch->sample->factor, weight = distinct->weight * factor;
    double groups = (double)launch->launch->groups, scale = group_scale(launch);
    struct draw draw = {
        .launch = distinct->number,
        .weight = weight,
        .weight_squares =
            pow(distinct->weight, 2) * factor * (factor - 1) + distinct->weight_squares * factor,
        .copies = factor != 1 ? 1 : distinct->copies,
        .groups = groups,
        .groups_taken = tallies->groups,
        .items = tallies->items * scale,
    };
    for (guint i = 0; i < tallies->all->len; i++)
        close_tally(tallies->all->pdata[i], &draw);
    close_tally(&tallies->total, &draw);
    draws_add(&profile->draws, &draw, tallies->total.cost * scale);
    profile->analysed_items += tallies->groups * distinct->group_items * distinct->copies;
    profile->estimated |= draw.weight_squares > 0 || tallies->groups < groups || factor != 1;
    profile->cut_short |= launch->cut_short;

    double count = tallies->total.count * scale;
    double tail = tallies->total.peak.count * fmin(groups, groups_at_once) - count;
    profile->tail_count += fmax(tail, 0) * weight;
    if (count > profile->largest_count ||
        (count == profile->largest_count && distinct->number < profile->largest_launch)) {
        profile->largest_count = count;
        profile->largest_launch = distinct->number;
        profile->geometry = launch->launch->geometry;
        profile->size_left_open = launch->launch->flags & CLTRAIL_LAUNCH_NO_LOCAL_SIZE;
    }

    add_objects(profile, launch, weight);
    tallies_add(profile->tallies, tallies, weight * scale);
    tallies_free(tallies);
    g_free(launch->objects);
}

void kernel_profile_finish(struct kernel_profile *profile)
{
    struct tally *total = &profile->tallies->total;
    draws_finish(&profile->draws);
    tallies_sort(profile->tallies);
    for (guint i = 0; i < profile->tallies->all->len; i++) {
        const struct tally *tally = profile->tallies->all->pdata[i];
        total->requests += tally->requests;
        total->bytes += tally->space == CLTRAIL_SPACE_LOCAL ? 0 : tally->bytes;
        total->sectors += tally->sectors;
        profile->constant_sectors += tally->space == CLTRAIL_SPACE_CONSTANT ? tally->sectors : 0;
        total->ideal_sectors += tally->ideal_sectors;
        total->bank_passes += tally->bank_passes;
        total->ideal_bank_passes += tally->ideal_bank_passes;
        total->atomic_passes += tally->atomic_passes;
        total->divergent_requests += tally->divergent_requests;
    }
}

double kernel_coverage(const struct kernel_profile *profile)
{
    return fmin(ratio(profile->analysed_items, profile->run_items), 1);
}

double kernel_error(const struct kernel_profile *profile, const struct tally *tally)
{
    double items = profile->tallies->items;
    double of_count = spread_error(&tally->count_spread, &profile->draws, tally->count, items);
    double of_cost = spread_error(&tally->cost_spread, &profile->draws, tally->cost, items);
    return profile->cut_short ? NAN : fmax(of_count, of_cost);
}

double kernel_traffic(const struct kernel_profile *profile)
{
    return profile->tallies->total.sectors - profile->constant_sectors;
}

double kernel_accesses(const struct kernel_profile *profile)
{
    double accesses = 0;
    for (guint i = 0; i < profile->tallies->all->len; i++) {
        const struct tally *tally = profile->tallies->all->pdata[i];
        accesses += site_is_access(tally_site(profile->kernel, tally)) ? tally->count : 0;
    }
    return accesses;
}

double kernel_float_operations(const struct kernel_profile *profile)
{
    double operations = 0;
    for (uint32_t block = 0; block < profile->kernel->block_count; block++)
        operations +=
            profile->tallies->block_counts[block] * profile->kernel->blocks[block].float_operations;
    return operations;
}

double kernel_branch_entropy(const struct kernel_profile *profile)
{
    double bits = 0, branches = 0;
    for (guint i = 0; i < profile->tallies->all->len; i++) {
        const struct tally *tally = profile->tallies->all->pdata[i];
        if (tally_site(profile->kernel, tally)->kind == CLTRAIL_KIND_BRANCH) {
            bits += tally->count * tally_entropy(tally);
            branches += tally->count;
        }
    }
    return ratio(bits, branches);
}
