#include "host/analysis/diff.h"

#include <math.h>

static const double z_95 = 1.96;

const char *metric_name(enum metric metric)
{
#define METRIC_NAME(id, name) name,
    static const char *const names[] = {METRICS(METRIC_NAME)};
    return names[metric];
}

static void add_figures(struct figures *figures, const struct cltrail_kernel *kernel,
                        const struct tally *tally, double scale)
{
    const double values[METRIC_COUNT] = {
        [METRIC_COST] = tally->cost,
        [METRIC_ACCESSES] = site_is_access(tally_site(kernel, tally)) ? tally->count : 0,
        [METRIC_REQUESTS] = tally->requests,
        [METRIC_SECTORS] = tally->sectors,
        [METRIC_BANK_PASSES] = tally->bank_passes,
        [METRIC_ATOMIC_PASSES] = tally->atomic_passes,
        [METRIC_DIVERGENT] = tally->divergent_requests,
    };
    figures->present = true;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        figures->values[metric] += values[metric] * scale;
}

static void kernel_change_free(void *pointer)
{
    struct kernel_change *change = pointer;
    g_ptr_array_unref(change->sites);
    g_free(change);
}

/* Edits move lines and rename hashed files, so sites are paired by what they say, and those left
 * over by what they do. Like sites pair in their order. */
static char *site_key(const struct site_change *site, enum side side, bool by_text)
{
    const struct cltrail_kernel *kernel = site->kernels[side];
    const struct cltrail_site *place = tally_site(kernel, site->tallies[side]);
    return g_strdup_printf("%d %d %s\n%s\n%s", place->kind, place->form,
                           site_is_access(place) ? object_name(kernel, site->tallies[side]->object)
                                                 : "",
                           by_text ? place->function : "", by_text ? place->text : "");
}

static void pair_sites(struct kernel_change *change, bool by_text)
{
    GHashTable *waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    GPtrArray *kept = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < change->sites->len; i++) {
        struct site_change *site = g_steal_pointer(&change->sites->pdata[i]);
        bool paired = site->tallies[OLD] && site->tallies[NEW];
        enum side side = site->tallies[OLD] ? OLD : NEW;
        char *key = site_key(site, side, by_text);
        GQueue *queue = g_hash_table_lookup(waiting, key);
        struct site_change *partner = side == NEW && queue ? g_queue_pop_head(queue) : nullptr;
        if (side == OLD && !paired) {
            if (!queue)
                g_hash_table_insert(waiting, g_strdup(key), queue = g_queue_new());
            g_queue_push_tail(queue, site);
        }
        if (partner) {
            partner->sides[NEW] = site->sides[NEW];
            partner->kernels[NEW] = site->kernels[NEW];
            partner->tallies[NEW] = site->tallies[NEW];
            g_free(site);
        } else {
            g_ptr_array_add(kept, site);
        }
        g_free(key);
    }
    g_hash_table_unref(waiting);
    g_ptr_array_unref(change->sites);
    change->sites = kept;
}

static void add_profile(struct diff *diff, GHashTable *by_name, const struct profile *profile,
                        enum side side)
{
    for (guint k = 0; k < profile->kernels->len; k++) {
        const struct kernel_profile *kernel = profile->kernels->pdata[k];
        struct kernel_change *change = g_hash_table_lookup(by_name, kernel->kernel->name);
        if (!change) {
            change = g_new0(struct kernel_change, 1);
            change->name = kernel->kernel->name;
            change->sites = g_ptr_array_new_with_free_func(g_free);
            g_hash_table_insert(by_name, (char *)change->name, change);
            g_ptr_array_add(diff->kernels, change);
        }
        /* Launches that have no events would otherwise look like a saving. */
        double scale =
            kernel->untraced_launches ? ratio(kernel->run_items, kernel->tallies->items) : 1;
        double error = kernel_error(kernel, &kernel->tallies->total);
        double variance = isnan(error) ? 0 : pow(error / z_95 * kernel_cost(kernel) * scale, 2);
        change->launches[side] += kernel->launches;
        change->sides[side].present = diff->totals[side].present = true;
        change->sides[side].variance += variance;
        diff->totals[side].variance += variance;
        change->sides[side].values[METRIC_COST] += kernel->tallies->arithmetic_cost * scale;
        diff->totals[side].values[METRIC_COST] += kernel->tallies->arithmetic_cost * scale;
        for (guint i = 0; i < kernel->tallies->all->len; i++) {
            const struct tally *tally = kernel->tallies->all->pdata[i];
            struct site_change *site = g_new0(struct site_change, 1);
            site->kernels[side] = kernel->kernel;
            site->tallies[side] = tally;
            add_figures(&site->sides[side], kernel->kernel, tally, scale);
            add_figures(&change->sides[side], kernel->kernel, tally, scale);
            add_figures(&diff->totals[side], kernel->kernel, tally, scale);
            g_ptr_array_add(change->sites, site);
        }
    }
}

static int compare_changes(const struct figures *a, const struct figures *b)
{
    double left = fabs(a[NEW].values[METRIC_COST] - a[OLD].values[METRIC_COST]);
    double right = fabs(b[NEW].values[METRIC_COST] - b[OLD].values[METRIC_COST]);
    return (left < right) - (left > right);
}

static int compare_sites(const void *left, const void *right)
{
    return compare_changes((*(struct site_change *const *)left)->sides,
                           (*(struct site_change *const *)right)->sides);
}

static int compare_kernels(const void *left, const void *right)
{
    return compare_changes((*(struct kernel_change *const *)left)->sides,
                           (*(struct kernel_change *const *)right)->sides);
}

struct diff *diff_profiles(const struct profile *before, const struct profile *after)
{
    struct diff *diff = g_new0(struct diff, 1);
    diff->kernels = g_ptr_array_new_with_free_func(kernel_change_free);
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    add_profile(diff, by_name, before, OLD);
    add_profile(diff, by_name, after, NEW);
    g_hash_table_unref(by_name);
    for (guint k = 0; k < diff->kernels->len; k++) {
        struct kernel_change *change = diff->kernels->pdata[k];
        pair_sites(change, true);
        pair_sites(change, false);
        g_ptr_array_sort(change->sites, compare_sites);
    }
    g_ptr_array_sort(diff->kernels, compare_kernels);
    return diff;
}

void diff_free(struct diff *diff)
{
    g_ptr_array_unref(diff->kernels);
    g_free(diff);
}

double figures_error(const struct figures *figures)
{
    return ratio(z_95 * sqrt(figures->variance), figures->values[METRIC_COST]);
}

bool diff_exceeds(const struct figures sides[SIDES], enum metric metric, double threshold)
{
    double before = sides[OLD].values[metric], after = sides[NEW].values[metric];
    if (!sides[OLD].present || !sides[NEW].present || (metric == METRIC_TIME && !before))
        return false;
    double error =
        metric == METRIC_TIME ? 0 : hypot(figures_error(&sides[OLD]), figures_error(&sides[NEW]));
    /* Scaled counts are summed in an order that depends on threads. */
    const double rounding = 1e-9;
    return after > before * (1 + threshold + error + rounding);
}
