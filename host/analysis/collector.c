#include "host/analysis/collector.h"

#include "host/analysis/item_counts.h"
#include "host/analysis/pattern.h"

enum { MAX_SPLITS = 32 };

/* The distinct bytes of larger accesses are estimated, which bounds the time of one batch. */
enum { MAX_FOOTPRINT_ACCESS = 16 << 10 };

/* Two multiply-adds take about as long as a branch, or as moving a sector. */
static const double float_operations_per_step = 4;

/* Counts by work-item may go this far past the allowance, so that footprints cannot starve them. */
enum { ITEM_COUNT_OVERDRAFT = 64 << 20 };

/* What is known of a site and object within the current group. */
struct progress {
    struct tally *tally;
    struct progress *next; /* of the same site */
    struct memory memory;
    bool active;
    uint64_t count, cost;
    uint64_t whole_batches;          /* which every work-item took part in */
    struct item_counts *item_counts; /* from the other batches; null until there is one */
    uint32_t last_lane;
    int64_t last_offset;
    /* In lockstep, the lanes still in a loop have all made the same number of trips. */
    uint64_t trips;
    uint32_t looping;
};

/* A branch whose lanes went different ways, and have not yet met again. */
struct split {
    struct tally *tally;
    uint32_t lanes;
    double requests_per_lane; /* before it */
};

struct collector {
    const struct model *model;
    atomic_llong *allowance;
    const struct cltrail_launch *launch;
    struct tallies *tallies;
    struct progress **by_site;
    GPtrArray *progress, *active;
    uint64_t *block_counts;
    struct item_counts *item_totals;
    long long item_count_bytes; /* taken from the allowance */

    struct cltrail_group group;
    uint64_t group_number;
    uint32_t warp_count, probe;
    struct split splits[MAX_SPLITS];
    uint32_t split_count;
    /* Requests since the last barrier: those of every warp, and each warp's others. */
    double shared_steps, warp_steps[MAX_WARPS];
    bool uneven;
    double arithmetic_cost;

    struct warps warps;
    struct patterns patterns;
    int64_t scratch[MAX_GROUP_ITEMS];
};

static void progress_free(void *pointer)
{
    struct progress *progress = pointer;
    g_free(progress->item_counts);
    g_free(progress);
}

struct collector *collector_new(const struct model *model, atomic_llong *allowance)
{
    struct collector *collector = g_new0(struct collector, 1);
    collector->model = model;
    collector->allowance = allowance;
    collector->progress = g_ptr_array_new_with_free_func(progress_free);
    collector->active = g_ptr_array_new();
    return collector;
}

void collector_free(struct collector *collector)
{
    g_ptr_array_unref(collector->progress);
    g_ptr_array_unref(collector->active);
    g_free(collector);
}

void collector_begin_launch(struct collector *collector, const struct cltrail_launch *launch)
{
    collector->launch = launch;
    collector->tallies = tallies_new(launch->kernel);
    collector->by_site = g_new0(struct progress *, launch->kernel->site_count);
    collector->block_counts = g_new0(uint64_t, launch->kernel->block_count);
    collector->item_totals = item_counts_new(launch->group_items);
    collector->item_count_bytes = 0;
}

uint64_t *collector_block_counts(struct collector *collector)
{
    return collector->block_counts;
}

struct tallies *collector_end_launch(struct collector *collector)
{
    struct tallies *tallies = collector->tallies;
    for (uint32_t block = 0; block < tallies->kernel->block_count; block++)
        tallies->block_counts[block] = (double)collector->block_counts[block];
    g_ptr_array_set_size(collector->progress, 0);
    *collector->allowance += collector->item_count_bytes;
    g_free(collector->item_totals);
    g_free(collector->block_counts);
    g_free(collector->by_site);
    return tallies;
}

void collector_begin_group(struct collector *collector, uint64_t number,
                           const struct cltrail_group *group)
{
    collector->group = *group;
    collector->group_number = number;
    collector->warp_count = ((group->items - 1) >> collector->model->lane_shift) + 1;
    warps_begin(&collector->warps, group->items);
    collector->split_count = 0;
    collector->probe = (uint32_t)number;
}

static struct progress *new_progress(struct collector *collector, uint32_t site, uint32_t object)
{
    const struct cltrail_kernel *kernel = collector->launch->kernel;
    struct progress *progress = g_new0(struct progress, 1);
    if (site_is_access(&kernel->sites[site]))
        progress->memory = memory_of(collector->launch,
                                     object < kernel->object_count ? object : CLTRAIL_NO_OBJECT);
    progress->tally = tallies_find(collector->tallies, site, object, progress->memory.space);
    progress->tally->footprint.allowance = collector->allowance;
    progress->next = collector->by_site[site];
    collector->by_site[site] = progress;
    g_ptr_array_add(collector->progress, progress);
    return progress;
}

static inline struct progress *find_progress(struct collector *collector, uint32_t site,
                                             uint32_t object)
{
    struct progress *progress = collector->by_site[site];
    while (progress && progress->tally->object != object)
        progress = progress->next;
    if (!progress)
        progress = new_progress(collector, site, object);
    if (!progress->active) {
        progress->active = true;
        progress->last_lane = UINT32_MAX;
        g_ptr_array_add(collector->active, progress);
    }
    return progress;
}

static void count_items(struct collector *collector, struct progress *progress,
                        const struct cltrail_batch *batch)
{
    progress->count += batch->count;
    if (batch->count < collector->group.items && !progress->item_counts &&
        *collector->allowance > -ITEM_COUNT_OVERDRAFT) {
        long long bytes = (long long)item_counts_bytes(collector->launch->group_items);
        progress->item_counts = item_counts_new(collector->launch->group_items);
        *collector->allowance -= bytes;
        collector->item_count_bytes += bytes;
    }
    if (batch->count == collector->group.items || !progress->item_counts)
        progress->whole_batches++;
    else
        item_counts_add_one(progress->item_counts, (const mask_row *)collector->warps.mask);
}

/* The current warps each take `steps`. Each open split is blamed for the requests beyond those that
 * its lanes needed before it. */
static void count_steps(struct collector *collector, double steps)
{
    const struct warps *warps = &collector->warps;
    uint32_t lanes = warps->lane_count;
    while (collector->split_count && collector->splits[collector->split_count - 1].lanes <= lanes)
        collector->split_count--;
    double unexplained = warps->count;
    for (uint32_t depth = collector->split_count; depth-- > 0;) {
        const struct split *split = &collector->splits[depth];
        double needed = MIN(lanes * split->requests_per_lane, unexplained);
        split->tally->split_count += lanes * steps;
        split->tally->split_requests += warps->count * steps;
        split->tally->idle_requests += (unexplained - needed) * steps;
        unexplained = needed;
    }

    if (warps->count == collector->warp_count) {
        collector->shared_steps += steps;
        return;
    }
    collector->uneven = true;
    for (uint32_t warp = 0; warp < warps->count; warp++)
        collector->warp_steps[warps->numbers[warp]] += steps;
}

static void open_split(struct collector *collector, struct tally *tally, uint32_t lanes)
{
    for (uint32_t depth = 0; depth < collector->split_count; depth++)
        if (collector->splits[depth].tally == tally) {
            collector->split_count = depth + 1;
            return;
        }
    if (collector->split_count < MAX_SPLITS)
        collector->splits[collector->split_count++] =
            (struct split){tally, lanes, (double)collector->warps.count / lanes};
}

static void end_phase(struct collector *collector, struct tally *barrier)
{
    double most = 0, sum = 0;
    for (uint32_t warp = 0; collector->uneven && warp < collector->warp_count; warp++) {
        most = MAX(most, collector->warp_steps[warp]);
        sum += collector->warp_steps[warp];
        collector->warp_steps[warp] = 0;
    }
    if (barrier) {
        barrier->phase_steps += (collector->shared_steps + most) * collector->warp_count;
        barrier->waiting_steps += most * collector->warp_count - sum;
    }
    collector->shared_steps = 0;
    collector->uneven = false;
}

/* All but `staying` lanes have left, by the condition, a break or a return. */
static void leave_loop(struct progress *progress, uint32_t staying)
{
    if (progress->looping > staying)
        trips_add(progress->tally->trips, progress->trips, progress->looping - staying);
    progress->looping = staying;
}

void collector_loop(struct collector *collector, const struct cltrail_batch *batch)
{
    struct progress *progress = find_progress(collector, batch->site, 0);
    if (!progress->tally->trips)
        return;
    leave_loop(progress, 0);
    progress->looping = batch->count;
    progress->trips = collector->launch->kernel->sites[batch->site].form == CLTRAIL_FORM_DO_LOOP;
}

/* Values without a label of their own all go one way. */
static const int64_t *switch_targets(const struct cltrail_site *site,
                                     const struct cltrail_batch *batch, int64_t *targets)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        uint32_t label = 0;
        if (i > 0 && batch->values[i] == batch->values[i - 1])
            label = (uint32_t)targets[i - 1];
        while (label < site->case_count && site->cases[label] != batch->values[i])
            label++;
        targets[i] = label;
    }
    return targets;
}

static void count_branch(struct collector *collector, struct progress *progress,
                         const struct cltrail_site *site, const struct cltrail_batch *batch)
{
    struct tally *tally = progress->tally;
    const struct warps *warps = &collector->warps;
    size_t count = batch->count;
    bool mixed = false;
    if (tally->cases) {
        const int64_t *outcomes = switch_targets(site, batch, collector->scratch);
        for (size_t i = 0; i < count; i++) {
            tally->cases[outcomes[i]]++;
            mixed |= outcomes[i] != outcomes[0];
        }
        tally->divergent_requests += mixed ? warps_divergent(warps, outcomes) : 0;
    } else {
        uint32_t taken = 0;
        for (uint32_t word = 0; word < warps->mask_words; word++)
            taken += (uint32_t)__builtin_popcountll(batch->taken[word]);
        tally->taken += taken;
        mixed = taken > 0 && taken < count;
        tally->divergent_requests +=
            mixed ? warps_divided(warps, collector->model, batch->taken) : 0;
        if (tally->trips) {
            leave_loop(progress, taken);
            progress->trips++;
        }
    }
    if (mixed)
        open_split(collector, tally, batch->count);
}

static int64_t distance(int64_t from, int64_t to)
{
    return (int64_t)((uint64_t)to - (uint64_t)from);
}

/* Each batch votes with one pair of neighbours, and with its first lane's last two offsets. */
static void vote_strides(struct collector *collector, struct progress *progress,
                         const struct cltrail_batch *batch, const int64_t *offsets)
{
    struct tally *tally = progress->tally;
    const uint16_t *lanes = batch->lanes;
    uint32_t width = collector->group.size[0];
    if (batch->count > 1) {
        collector->probe = collector->probe * 1664525 + 1013904223;
        uint32_t i = (uint32_t)((uint64_t)collector->probe * (batch->count - 1) >> 32);
        bool rows = width > 1 && width < collector->group.items;
        if (rows && i > 0 && lanes[i + 1] / width != lanes[i] / width)
            i--;
        /* With idle lanes between, it is the distance that neighbours would have had. */
        int64_t gap = lanes[i + 1] - lanes[i], bytes = distance(offsets[i], offsets[i + 1]);
        if (gap == 1 || (batch->affine && (!rows || lanes[i + 1] / width == lanes[i] / width)))
            stride_vote(&tally->lane_stride, gap == 1 ? bytes : bytes / gap, batch->count);
    }
    tally->affine_count += batch->affine && batch->count > 1 ? batch->count : 0;
    if (lanes[0] == progress->last_lane)
        stride_vote(&tally->loop_stride, distance(progress->last_offset, offsets[0]), batch->count);
    progress->last_lane = lanes[0];
    progress->last_offset = offsets[0];
}

static void add_footprint(struct footprint *footprint, const struct pattern *pattern,
                          const struct access *access, uint64_t size, uint32_t count)
{
    if (!pattern || !pattern->run_count) {
        footprint_add_each(footprint, access->start, size, access->offsets, count, access->bytes);
        return;
    }
    uint64_t origin = access->start + (uint64_t)access->offsets[0];
    for (const struct run *run = pattern->runs; run < pattern->runs + pattern->run_count; run++)
        footprint_add(footprint, origin + run->offset, run->bytes, run->times);
}

static void count_access(struct collector *collector, struct progress *progress,
                         const struct cltrail_site *site, const struct cltrail_batch *batch)
{
    const struct model *model = collector->model;
    const struct cltrail_launch *launch = collector->launch;
    const struct memory *memory = &progress->memory;
    struct tally *tally = progress->tally;
    struct access access = {
        .offsets = access_offsets(site, memory, batch, collector->scratch),
        .start = memory->start,
        .bytes = access_bytes(site, memory),
        .banked = memory->space == CLTRAIL_SPACE_LOCAL && model->banks,
        .atomic = site->kind == CLTRAIL_KIND_ATOMIC,
    };
    /* The allocations that are folded into one object are told apart by their addresses. */
    if (batch->object >= launch->kernel->object_count && batch->object != CLTRAIL_NO_OBJECT)
        access.start = memory_of(launch, batch->object).identity;

    const struct pattern *pattern = nullptr;
    /* A scattered choice of lanes seldom comes back, so its pattern is not worth keeping. */
    uint32_t span = batch->lanes[batch->count - 1] - batch->lanes[0] + 1u;
    if (batch->affine && !memory->image && 2 * batch->count > span)
        pattern = pattern_find(&collector->patterns, model, &collector->group, &collector->warps,
                               batch->step, &access);
    struct access_cost cost =
        pattern ? pattern->cost : access_cost(model, &collector->warps, &access);
    if (access.bytes <= MAX_FOOTPRINT_ACCESS)
        add_footprint(&tally->footprint, pattern, &access, memory->size, batch->count);

    tally->bytes += (double)batch->count * access.bytes;
    tally->atomic_passes += (double)cost.atomic_passes;
    /* Drivers tile images as they please, so no layout can be held against the kernel. */
    if (memory->image)
        cost.moved = cost.ideal;
    if (memory->space == CLTRAIL_SPACE_LOCAL) {
        if (!access.banked)
            cost.moved = cost.ideal = collector->warps.count;
        tally->bank_passes += (double)cost.moved;
        tally->ideal_bank_passes += (double)cost.ideal;
    } else {
        tally->sectors += (double)cost.moved;
        tally->ideal_sectors += (double)cost.ideal;
    }
    progress->cost +=
        cost.moved + (access.atomic ? cost.atomic_passes - collector->warps.count : 0);
    vote_strides(collector, progress, batch, access.offsets);
}

VECTORISED void collector_batch(struct collector *collector, const struct cltrail_batch *batch)
{
    const struct cltrail_kernel *kernel = collector->launch->kernel;
    const struct cltrail_site *site = &kernel->sites[batch->site];
    bool is_access = site_is_access(site);
    if (!batch->count)
        return;
    struct progress *progress =
        find_progress(collector, batch->site, is_access ? folded_object(kernel, batch->object) : 0);
    warps_set(&collector->warps, collector->model, batch);
    progress->tally->requests += collector->warps.count;
    count_items(collector, progress, batch);
    if (site->kind == CLTRAIL_KIND_BRANCH || site->kind == CLTRAIL_KIND_BARRIER)
        progress->cost += collector->warps.count;

    if (is_access) {
        count_steps(collector, 1);
        count_access(collector, progress, site, batch);
    } else if (site->kind == CLTRAIL_KIND_BRANCH) {
        count_steps(collector, 1);
        count_branch(collector, progress, site, batch);
    } else if (site->kind == CLTRAIL_KIND_BARRIER && site->form != CLTRAIL_FORM_SUB_GROUP) {
        collector->split_count = 0;
        end_phase(collector, progress->tally);
    }
}

void collector_arithmetic(struct collector *collector, const struct cltrail_batch *batch)
{
    if (!batch->count)
        return;
    double steps =
        collector->launch->kernel->blocks[batch->site].float_operations / float_operations_per_step;
    warps_set(&collector->warps, collector->model, batch);
    collector->arithmetic_cost += steps * collector->warps.count;
    count_steps(collector, steps);
}

static void add_group(struct collector *collector, struct tally *tally, uint64_t events,
                      double cost, uint64_t busiest_item)
{
    double count = (double)events;
    tally->count += count;
    tally->count_spread.within += count * count;
    tally->cost += cost;
    tally->cost_spread.within += cost * cost;
    tally->item_peak += (double)busiest_item * collector->group.items;
    peak_offer(&tally->peak,
               (struct peak){count, collector->launch->number, collector->group_number});
}

void collector_end_group(struct collector *collector)
{
    uint64_t events = 0, cost = 0, whole_batches = 0;
    for (guint i = 0; i < collector->active->len; i++) {
        struct progress *progress = collector->active->pdata[i];
        struct item_counts *counts = progress->item_counts;
        uint64_t most =
            counts && counts->bound ? item_counts_take(counts, collector->item_totals) : 0;
        leave_loop(progress, 0);
        add_group(collector, progress->tally, progress->count, (double)progress->cost,
                  progress->whole_batches + most);
        cost += progress->cost;
        events += progress->count;
        whole_batches += progress->whole_batches;
        progress->count = progress->cost = progress->whole_batches = 0;
        progress->active = false;
    }
    uint64_t busiest = item_counts_take(collector->item_totals, nullptr);
    g_ptr_array_set_size(collector->active, 0);
    end_phase(collector, nullptr);

    struct tallies *tallies = collector->tallies;
    add_group(collector, &tallies->total, events, (double)cost + collector->arithmetic_cost,
              whole_batches + busiest);
    tallies->arithmetic_cost += collector->arithmetic_cost;
    collector->arithmetic_cost = 0;
    tallies->groups++;
    tallies->items += collector->group.items;
    tallies->lane_slots += collector->warp_count << collector->model->lane_shift;
}
