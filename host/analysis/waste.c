#include "host/analysis/waste.h"

#include <math.h>
#include <string.h>

/* Less than this share of a kernel's cost or traffic is not worth a reader's time. */
static const double least_share = 0.04, least_traffic_share = 0.25;

/* Ratios of actual to ideal from which something counts as a fault. */
static const double least_excess = 1.5, least_rereads = 1.9, least_group_imbalance = 3;
static const double least_updates_per_address = 32, least_waiting_share = 0.25;

/* Caches serve many repeated reads, and all of a small table's. */
static const double reread_weight = 0.25, small_table_bytes = 4096;

/* A waiting warp takes no step itself: it only holds a place that another could use. */
static const double waiting_weight = 0.25;

struct search {
    const struct model *model;
    const struct kernel_profile *kernel;
    GArray *found;
};

static void add(struct search *search, enum waste_kind kind, const struct tally *tally,
                double steps)
{
    struct waste waste = {kind, search->kernel, tally, 1, steps, 0, tally ? tally->sectors : 0};
    if (steps > 0)
        g_array_append_val(search->found, waste);
}

const struct stride *crowding_stride(const struct model *model, const struct kernel_profile *kernel,
                                     const struct tally *tally)
{
    const struct cache_shape *cache = &model->caches[0];
    const uint64_t *local = kernel->geometry.local_size;
    const struct {
        const struct stride *stride;
        double lines; /* touched before any is touched again */
    } walks[] = {
        {&tally->lane_stride, (double)(local[0] > 1 ? local[0] : local[1])},
        {&tally->loop_stride, ratio(tally->count, kernel->tallies->items)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(walks) && tally->space != CLTRAIL_SPACE_IMAGE; i++) {
        const struct stride *stride = walks[i].stride;
        uint64_t sets = model_sets_reached(model, stride->bytes);
        if (stride_known(stride) && stride->bytes && sets <= cache_sets(cache) / 4 &&
            walks[i].lines > (double)(sets * cache->ways))
            return stride;
    }
    return nullptr;
}

static void search_access(struct search *search, const struct tally *tally)
{
    const struct model *model = search->model;
    const struct cltrail_site *site = tally_site(search->kernel->kernel, tally);
    double extra_sectors = tally->sectors - tally->ideal_sectors;
    double extra_passes = tally->bank_passes - tally->ideal_bank_passes;
    bool global = tally->space != CLTRAIL_SPACE_LOCAL;

    if (site->kind == CLTRAIL_KIND_ATOMIC &&
        (tally->atomic_passes >= 2 * least_excess * tally->requests ||
         (global && tally->bytes >= least_updates_per_address * tally->unique_bytes))) {
        add(search, WASTE_CONTENTION, tally,
            tally->atomic_passes - tally->requests + (global ? tally->sectors : extra_passes));
    } else if (!model->banks && crowding_stride(model, search->kernel, tally)) {
        add(search, WASTE_CACHE_SETS, tally,
            tally->count - tally->ideal_sectors - tally->ideal_bank_passes);
    } else if (!global) {
        if (tally->bank_passes >= least_excess * tally->ideal_bank_passes)
            add(search, WASTE_BANK_CONFLICTS, tally, extra_passes);
    } else if (tally->sectors >= least_excess * tally->ideal_sectors &&
               tally->sectors * model_sector_bytes(model) >= least_excess * tally->bytes) {
        add(search, WASTE_UNCOALESCED, tally, extra_sectors);
    }
}

static void search_site(struct search *search, const struct tally *tally)
{
    const struct cltrail_site *site = tally_site(search->kernel->kernel, tally);
    if (site_is_access(site))
        search_access(search, tally);
    else if (site->kind == CLTRAIL_KIND_BRANCH)
        add(search, tally->trips ? WASTE_UNEVEN_LOOP : WASTE_DIVERGENCE, tally,
            tally->idle_requests);
    else if (tally->waiting_steps >= least_waiting_share * tally->phase_steps)
        add(search, WASTE_BARRIER_WAIT, tally,
            waiting_weight * ratio(tally->waiting_steps, tally->phase_steps) *
                (tally->phase_steps - tally->waiting_steps));
}

int32_t main_tile(const struct kernel_profile *kernel, double *unread_share)
{
    int32_t tile = -1;
    double most = 0;
    *unread_share = 0;
    for (uint32_t index = 0; index < kernel->kernel->object_count; index++) {
        const struct object_profile *object = &kernel->objects[index];
        if (object->space == CLTRAIL_SPACE_LOCAL && object->stored_bytes > most) {
            tile = (int32_t)index;
            most = object->stored_bytes;
            *unread_share = ratio(object->unread_bytes, object->unique_bytes);
        }
    }
    return tile;
}

static double tile_store_passes(const struct kernel_profile *kernel, int32_t tile)
{
    double passes = 0;
    for (guint i = 0; i < kernel->tallies->all->len; i++) {
        const struct tally *tally = kernel->tallies->all->pdata[i];
        if (tally->object == (uint32_t)tile &&
            tally_site(kernel->kernel, tally)->kind == CLTRAIL_KIND_STORE)
            passes += tally->bank_passes;
    }
    return passes;
}

/* Only regular loads count: nothing can be staged ahead of a gather. */
static void search_rereads(struct search *search)
{
    const struct kernel_profile *kernel = search->kernel;
    uint32_t objects = kernel->kernel->object_count + 1;
    struct waste *by_object = g_new0(struct waste, objects);
    for (guint i = 0; i < kernel->tallies->all->len; i++) {
        const struct tally *tally = kernel->tallies->all->pdata[i];
        struct waste *waste = &by_object[tally->object];
        if (tally_site(kernel->kernel, tally)->kind != CLTRAIL_KIND_LOAD)
            continue;
        if (!waste->tally || tally->bytes > waste->tally->bytes)
            waste->tally = tally;
        waste->sites++;
        waste->sectors += tally->sectors;
        waste->steps += tally->ideal_sectors;
    }
    double unread_share;
    int32_t tile = main_tile(kernel, &unread_share);
    double unread_steps = unread_share * tile_store_passes(kernel, tile);
    for (uint32_t index = 0; index < objects; index++) {
        const struct object_profile *object = &kernel->objects[index];
        struct waste waste = by_object[index];
        if (!waste.tally || !stride_known(&waste.tally->lane_stride) ||
            (object->space != CLTRAIL_SPACE_GLOBAL && object->space != CLTRAIL_SPACE_IMAGE) ||
            object->loaded_bytes < least_rereads * object->unique_loaded_bytes ||
            object->unique_loaded_bytes <
                small_table_bytes * (kernel->launches - kernel->untraced_launches))
            continue;
        waste.kind = WASTE_REREADS;
        waste.kernel = kernel;
        waste.steps -= object->unique_loaded_bytes / model_sector_bytes(search->model);
        waste.steps *= reread_weight + (1 - reread_weight) * unread_share;
        waste.steps += unread_steps * ratio(waste.sectors, kernel_traffic(kernel));
        if (waste.steps > 0)
            g_array_append_val(search->found, waste);
    }
    g_free(by_object);
}

static void search_groups(struct search *search)
{
    const struct tallies *tallies = search->kernel->tallies;
    const struct tally *total = &tallies->total;
    if (total->group_peak >= least_group_imbalance * total->count) {
        double tail = search->kernel->tail_count;
        add(search, WASTE_UNEVEN_GROUPS, nullptr,
            total->requests * ratio(tail, tail + total->count));
    }
    /* A launch of one small group is a task, and no larger group would help it. */
    if (tallies->lane_slots >= least_excess * tallies->items &&
        tallies->groups > search->kernel->launches)
        add(search, WASTE_SMALL_GROUPS, nullptr,
            total->requests * (1 - ratio(tallies->items, tallies->lane_slots)));
}

static int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

/* Equal for the sites that a reader sees as one: those of an unrolled or macro-made line. */
static int compare_places(const struct waste *a, const struct waste *b)
{
    if (a->kind != b->kind || !a->tally)
        return compare_numbers(a->kind, b->kind);
    const struct cltrail_site *left = tally_site(a->kernel->kernel, a->tally);
    const struct cltrail_site *right = tally_site(b->kernel->kernel, b->tally);
    int order = compare_numbers(left->place.line, right->place.line);
    order = order ? order : compare_numbers(left->kind, right->kind);
    order = order ? order : compare_numbers(a->tally->object, b->tally->object);
    return order ? order : strcmp(left->place.file, right->place.file);
}

static int compare_steps(const void *left, const void *right)
{
    return compare_numbers(((const struct waste *)right)->steps,
                           ((const struct waste *)left)->steps);
}

static int compare_places_then_steps(const void *left, const void *right)
{
    int order = compare_places(left, right);
    return order ? order : compare_steps(left, right);
}

static void keep_notable(GArray *ranked, GArray *found, const struct kernel_profile *kernel)
{
    g_array_sort(found, compare_places_then_steps);
    for (guint first = 0, end; first < found->len; first = end) {
        struct waste waste = g_array_index(found, struct waste, first);
        for (end = first + 1; end < found->len; end++) {
            const struct waste *other = &g_array_index(found, struct waste, end);
            if (compare_places(&waste, other) != 0)
                break;
            waste.sites += other->sites;
            waste.steps += other->steps;
            waste.sectors += other->sectors;
        }
        waste.share = fmin(ratio(waste.steps, kernel_cost(kernel)), 1);
        if (waste.share >= least_share ||
            (waste.kind == WASTE_REREADS &&
             waste.sectors >= least_traffic_share * kernel_traffic(kernel)))
            g_array_append_val(ranked, waste);
    }
}

GArray *waste_rank(const struct profile *profile)
{
    GArray *ranked = g_array_new(false, false, sizeof(struct waste));
    for (guint k = 0; k < profile->kernels->len; k++) {
        struct search search = {profile->model, profile->kernels->pdata[k],
                                g_array_new(false, false, sizeof(struct waste))};
        const GPtrArray *tallies = search.kernel->tallies->all;
        for (guint i = 0; i < tallies->len; i++)
            search_site(&search, tallies->pdata[i]);
        search_rereads(&search);
        search_groups(&search);
        keep_notable(ranked, search.found, search.kernel);
        g_array_unref(search.found);
    }
    g_array_sort(ranked, compare_steps);
    return ranked;
}
