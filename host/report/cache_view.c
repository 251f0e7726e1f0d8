#include "host/report/cache_view.h"

#include "host/report/json_values.h"
#include "host/report/words.h"

#include <math.h>

enum { KERNELS_SHOWN = 6, SITES_SHOWN = 10, BAR_COLUMNS = 40 };

static const char *order_text(const struct hierarchy *hierarchy)
{
#define GROUP_ORDER                                                                                \
    "each launch starts with empty caches, and its work-groups run one after another in linear "   \
    "order, "
    return hierarchy->by_item ? GROUP_ORDER "each work-item to its end before the next starts."
                              : GROUP_ORDER "the work-items of each in lockstep.";
}

static double hit_rate(const struct cache_tally *tally, uint32_t level)
{
    double lookups = cache_lookups(tally, level);
    return lookups ? 1 - tally->misses[level] / lookups : NAN;
}

static double least_distance(uint32_t bucket)
{
    return floor(exp2((double)bucket - 1));
}

/* The bucket that holds the middle one of the reuses, or FIRST_USES if there is none. */
static uint32_t median_bucket(const struct cache_tally *tally)
{
    double left = (tally->lookups - tally->distances[FIRST_USES]) / 2;
    uint32_t bucket = 0;
    while (bucket < FIRST_USES && (left <= 0 || (left -= tally->distances[bucket]) > 0))
        bucket++;
    return bucket;
}

static void print_row(const struct hierarchy *hierarchy, const char *line, const char *name,
                      const struct cache_tally *tally, FILE *out)
{
    text_print(out, "  %5s  %s %8s", line, name, words_count(tally->accesses).text);
    for (uint32_t level = 0; level < hierarchy->level_count; level++)
        fprintf(out, " %7s %9s",
                isnan(hit_rate(tally, level)) ? "" : words_percent(hit_rate(tally, level)).text,
                words_count(tally->misses[level]).text);
    uint32_t median = median_bucket(tally);
    fprintf(out, " %8s  ", words_percent(ratio(tally->conflict_misses, tally->misses[0])).text);
    if (median == FIRST_USES || median == 0)
        fputs(median ? "never\n" : "at once\n", out);
    else
        fprintf(out, "under %s\n", words_count(exp2(median)).text);
}

static int compare_sites(const void *left, const void *right)
{
    double a = (*(struct cache_tally *const *)left)->misses[0];
    double b = (*(struct cache_tally *const *)right)->misses[0];
    return (a < b) - (a > b);
}

static int compare_kernels(const void *left, const void *right)
{
    const struct cache_tally *a = &(*(struct kernel_locality *const *)left)->total;
    const struct cache_tally *b = &(*(struct kernel_locality *const *)right)->total;
    return compare_sites(&a, &b);
}

static GPtrArray *sorted_copy(GPtrArray *array, GCompareFunc compare)
{
    GPtrArray *copy = g_ptr_array_new();
    g_ptr_array_extend(copy, array, nullptr, nullptr);
    g_ptr_array_sort(copy, compare);
    return copy;
}

static void print_kernel(const struct kernel_locality *kernel, const struct hierarchy *hierarchy,
                         bool all, FILE *out)
{
    print_style(out, STYLE_BOLD);
    text_print(out, "\n%s", kernel->kernel->name);
    print_style(out, STYLE_PLAIN);
    text_print(out, " (%s): %s", words_place(kernel->kernel->place).text,
               words_of(kernel->launches, "launch", "launches").text);
    if (kernel->groups_simulated < kernel->groups)
        fprintf(
            out, ", %s",
            words_scaled(kernel->groups_simulated / kernel->groups, locality_error(kernel)).text);
    fprintf(out, "\n  %5s  %-*s %8s", "line", CELL_COLUMNS, "site", "accesses");
    for (uint32_t level = 1; level <= hierarchy->level_count; level++)
        fprintf(out, " L%u hits L%u misses", level, level);
    fputs(" conflict  median reuse\n", out);

    g_autoptr(GPtrArray) sites = sorted_copy(kernel->sites, compare_sites);
    guint shown = all ? sites->len : MIN(sites->len, SITES_SHOWN);
    for (guint i = 0; i < shown; i++) {
        const struct cache_tally *tally = sites->pdata[i];
        g_autofree char *line =
            g_strdup_printf("%u", kernel->kernel->sites[tally->site].place.line);
        print_row(hierarchy, line, words_cell(kernel->kernel, tally->site, tally->object).text,
                  tally, out);
    }
    g_autofree char *sum =
        g_strdup_printf("%-*s", CELL_COLUMNS, words_of(sites->len, "site", "sites in all").text);
    print_row(hierarchy, "", sum, &kernel->total, out);
}

static void print_curve(const struct cache_tally *total, uint32_t line_bytes, FILE *out)
{
    fprintf(out, "\nMiss ratio of a fully associative cache of %u-byte lines\n", line_bytes);
    double floor_ratio = cache_miss_ratio(total, REUSE_HORIZON_BITS);
    uint32_t last = 0;
    while (last < REUSE_HORIZON_BITS && cache_miss_ratio(total, last) > floor_ratio)
        last++;
    for (uint32_t bits = 0; bits <= last; bits++) {
        double miss_ratio = cache_miss_ratio(total, bits);
        g_autofree char *bar = g_strnfill(
            (gsize)round(BAR_COLUMNS * ratio(miss_ratio, cache_miss_ratio(total, 0))), '#');
        fprintf(out, "  %8s %6s  %s%s\n", words_bytes(exp2(bits) * line_bytes).text,
                words_percent(miss_ratio).text, bar, bits == last ? " (first uses only)" : "");
    }
}

void cache_print(const struct locality *locality, const struct hierarchy *hierarchy, bool all,
                 FILE *out)
{
    if (!locality->kernels->len) {
        fputs("Nothing was simulated: no launch has events.\n", out);
        print_untraced(out, "Untraced", locality->workload);
        return;
    }
    g_autoptr(GString) caches = g_string_new(nullptr);
    for (uint32_t level = 0; level < hierarchy->level_count; level++) {
        const struct cache_shape *shape = &hierarchy->levels[level];
        g_string_append_printf(caches, "L%u %s, %u ways, %u-byte lines; ", level + 1,
                               words_bytes((double)shape->bytes).text, shape->ways,
                               shape->line_bytes);
    }
    g_string_append(caches, "LRU");
    if (hierarchy->model)
        g_string_append_printf(caches, " (model %s)", hierarchy->model);
    print_wrapped(out, 0, "Caches: ", caches->str);
    print_wrapped(out, 0, "Order:  ", order_text(hierarchy));
    print_untraced(out, "Untraced", locality->workload);

    g_autoptr(GPtrArray) kernels = sorted_copy(locality->kernels, compare_kernels);
    guint shown = all ? kernels->len : MIN(kernels->len, KERNELS_SHOWN);
    for (guint i = 0; i < shown; i++)
        print_kernel(kernels->pdata[i], hierarchy, all, out);
    if (shown < kernels->len)
        fprintf(out, "\n--all or --kernel shows the other %s.\n",
                words_of(kernels->len - shown, "kernel", "kernels").text);
    fputs("\nconflict: the L1 misses that full associativity would avoid. reuse: in lines used "
          "between.\n",
          out);
    if (locality->total.lookups)
        print_curve(&locality->total, hierarchy->levels[0].line_bytes, out);
}

static void put_tally(json_t *json, const struct hierarchy *hierarchy,
                      const struct cache_tally *tally)
{
    json_t *levels = json_array(), *distances = json_array();
    for (uint32_t level = 0; level < hierarchy->level_count; level++) {
        json_t *entry = json_object();
        json_put_count(entry, "lookups", cache_lookups(tally, level));
        json_put_count(entry, "hits", cache_lookups(tally, level) - tally->misses[level]);
        json_put_count(entry, "misses", tally->misses[level]);
        json_put_figure(entry, "hit_rate", hit_rate(tally, level));
        json_array_append_new(levels, entry);
    }
    for (uint32_t bucket = 0; bucket < FIRST_USES; bucket++) {
        if (!tally->distances[bucket])
            continue;
        json_t *entry = json_object();
        json_put_count(entry, "at_least", least_distance(bucket));
        json_put_count(entry, "lookups", tally->distances[bucket]);
        json_array_append_new(distances, entry);
    }
    json_put_count(json, "accesses", tally->accesses);
    json_object_set_new(json, "levels", levels);
    json_put_count(json, "conflict_misses", tally->conflict_misses);
    json_put_count(json, "first_uses", tally->distances[FIRST_USES]);
    json_object_set_new(json, "reuse_distances", distances);
}

static void put_curve(json_t *json, const struct hierarchy *hierarchy,
                      const struct cache_tally *tally)
{
    json_t *curve = json_array();
    for (uint32_t bits = 0; bits <= REUSE_HORIZON_BITS; bits++) {
        json_t *point = json_object();
        json_put_count(point, "bytes", exp2(bits) * hierarchy->levels[0].line_bytes);
        json_put_figure(point, "miss_ratio", cache_miss_ratio(tally, bits));
        json_array_append_new(curve, point);
    }
    json_object_set_new(json, "miss_ratio_curve", curve);
}

static json_t *kernel_json(const struct kernel_locality *kernel, const struct hierarchy *hierarchy)
{
    json_t *json = json_object(), *sites = json_array();
    json_put_text(json, "name", kernel->kernel->name);
    json_put_count(json, "launches", kernel->launches);
    json_put_figure(json, "coverage", ratio(kernel->groups_simulated, kernel->groups));
    json_put_figure(json, "error", locality_error(kernel));
    put_tally(json, hierarchy, &kernel->total);
    put_curve(json, hierarchy, &kernel->total);
    for (guint i = 0; i < kernel->sites->len; i++) {
        const struct cache_tally *tally = kernel->sites->pdata[i];
        json_t *site = json_site(kernel->kernel, tally->site, tally->object);
        put_tally(site, hierarchy, tally);
        json_array_append_new(sites, site);
    }
    json_object_set_new(json, "sites", sites);
    return json;
}

json_t *cache_json(const struct locality *locality, const struct hierarchy *hierarchy)
{
    json_t *json = json_object(), *caches = json_array(), *kernels = json_array();
    for (uint32_t level = 0; level < hierarchy->level_count; level++) {
        const struct cache_shape *shape = &hierarchy->levels[level];
        json_array_append_new(caches,
                              json_pack("{sI si si}", "bytes", (json_int_t)shape->bytes, "ways",
                                        shape->ways, "line_bytes", shape->line_bytes));
    }
    json_object_set_new(json, "caches", caches);
    json_put_text(json, "order", order_text(hierarchy));
    json_object_set_new(json, "untraced", json_untraced(locality->workload));
    put_tally(json, hierarchy, &locality->total);
    put_curve(json, hierarchy, &locality->total);
    for (guint i = 0; i < locality->kernels->len; i++)
        json_array_append_new(kernels, kernel_json(locality->kernels->pdata[i], hierarchy));
    json_object_set_new(json, "kernels", kernels);
    return json;
}
