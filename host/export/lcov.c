/* lcov's tracefile: a record for each source file, with its kernels, lines and branches. Counts are
 * of work-items. */
#include "host/export/export.h"
#include "host/text/text.h"

#include <math.h>

struct file_coverage {
    const char *path;
    GPtrArray *kernels; /* struct kernel_profile, defined here */
    GTree *lines;       /* a double by line */
    GTree *branches;    /* a double for each way, in a GArray, by line, text and rank */
};

struct coverage {
    struct source_paths *paths;
    GPtrArray *files;
    GHashTable *by_path;
};

static int compare_lines(const void *a, const void *b, void *)
{
    return (a > b) - (a < b);
}

static int compare_keys(const void *a, const void *b, void *)
{
    return strcmp(a, b);
}

static void file_free(void *pointer)
{
    struct file_coverage *file = pointer;
    g_ptr_array_unref(file->kernels);
    g_tree_unref(file->lines);
    g_tree_unref(file->branches);
    g_free(file);
}

static struct file_coverage *find_file(struct coverage *coverage,
                                       const struct cltrail_kernel *kernel, const char *name)
{
    const char *path = source_path(coverage->paths, kernel, name);
    struct file_coverage *file = g_hash_table_lookup(coverage->by_path, path);
    if (!file) {
        file = g_new(struct file_coverage, 1);
        *file = (struct file_coverage){
            path, g_ptr_array_new(), g_tree_new_full(compare_lines, nullptr, nullptr, g_free),
            g_tree_new_full(compare_keys, nullptr, g_free, (GDestroyNotify)g_array_unref)};
        g_hash_table_insert(coverage->by_path, (void *)path, file);
        g_ptr_array_add(coverage->files, file);
    }
    return file;
}

static double *line_count(struct file_coverage *file, uint32_t line)
{
    double *count = g_tree_lookup(file->lines, GUINT_TO_POINTER(line));
    if (!count)
        g_tree_insert(file->lines, GUINT_TO_POINTER(line), count = g_new0(double, 1));
    return count;
}

/* A line runs as often as its busiest statement, summed over the calls of its function. */
static void add_lines(struct coverage *coverage, const struct kernel_profile *profile)
{
    const struct cltrail_kernel *kernel = profile->kernel;
    g_autoptr(GHashTable) busiest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (uint32_t index = 0; index < kernel->block_count; index++) {
        const struct cltrail_block *block = &kernel->blocks[index];
        double *count = &profile->tallies->block_counts[index];
        for (uint32_t i = 0; i < block->place_count; i++) {
            struct cltrail_place place = block->places[i];
            double *total = line_count(find_file(coverage, kernel, place.file), place.line);
            char *key = g_strdup_printf("%p %u", (void *)total, block->call);
            double *before = g_hash_table_lookup(busiest, key);
            *total += fmax(*count - (before ? *before : 0), 0);
            g_hash_table_insert(busiest, key, before && *before > *count ? before : count);
        }
    }
}

/* Kernels that share a helper share its branches. */
static void add_branches(struct coverage *coverage, const struct kernel_profile *profile)
{
    const struct cltrail_kernel *kernel = profile->kernel;
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (uint32_t index = 0; index < kernel->site_count; index++) {
        const struct cltrail_site *site = &kernel->sites[index];
        const struct tally *tally = profile->tallies->by_site[index];
        if (site->kind != CLTRAIL_KIND_BRANCH)
            continue;
        struct file_coverage *file = find_file(coverage, kernel, site->place.file);
        guint count = site->form == CLTRAIL_FORM_SWITCH ? site->case_count + 1 : 2;
        char *like =
            g_strdup_printf("%010u %u %s %s", site->place.line, count, file->path, site->text);
        guint rank = GPOINTER_TO_UINT(g_hash_table_lookup(ranks, like));
        char *key = g_strdup_printf("%s %u", like, rank);
        g_hash_table_insert(ranks, like, GUINT_TO_POINTER(rank + 1));

        GArray *outcomes = g_tree_lookup(file->branches, key);
        if (!outcomes) {
            outcomes = g_array_set_size(g_array_new(false, true, sizeof(double)), count);
            g_tree_insert(file->branches, g_strdup(key), outcomes);
        }
        g_free(key);
        double *counts = (double *)outcomes->data;
        for (guint way = 0; tally && way < count; way++)
            counts[way] += tally->cases ? tally->cases[way]
                           : way == 0   ? tally->taken
                                        : tally->count - tally->taken;
        /* A condition on a line of its own starts no statement, but lcov wants its line. */
        double *line = line_count(file, site->place.line);
        *line = fmax(*line, tally ? tally->count : 0);
    }
}

static void print_functions(const struct file_coverage *file, FILE *out)
{
    g_autoptr(GHashTable) items = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < file->kernels->len; i++) {
        const struct kernel_profile *kernel = file->kernels->pdata[i];
        g_autofree char *name = g_strdelimit(text_safe(kernel->kernel->name), ",", '_');
        double *count = g_hash_table_lookup(items, name);
        if (!count) {
            fprintf(out, "FN:%u,%s\n", kernel->kernel->place.line, name);
            g_hash_table_insert(items, name, count = g_new0(double, 1));
            g_ptr_array_add(names, g_steal_pointer(&name));
        }
        *count += kernel->tallies->items;
    }
    for (guint i = 0; i < names->len; i++)
        fprintf(out, "FNDA:%.0f,%s\n", *(double *)g_hash_table_lookup(items, names->pdata[i]),
                (char *)names->pdata[i]);
    fprintf(out, "FNF:%u\nFNH:%u\n", names->len, names->len);
}

static void print_branches(const struct file_coverage *file, FILE *out)
{
    guint found = 0, hit = 0, block = 0;
    unsigned long last_line = 0;
    for (GTreeNode *node = g_tree_node_first(file->branches); node; node = g_tree_node_next(node)) {
        const GArray *outcomes = g_tree_node_value(node);
        const double *counts = (const double *)outcomes->data;
        unsigned long line = strtoul(g_tree_node_key(node), nullptr, 10);
        block = line == last_line ? block + 1 : 0;
        last_line = line;
        double reached = 0;
        for (guint way = 0; way < outcomes->len; way++)
            reached += counts[way];
        for (guint way = 0; way < outcomes->len; way++, found++) {
            fprintf(out, "BRDA:%lu,%u,%u,", line, block, way);
            if (reached)
                fprintf(out, "%.0f\n", counts[way]);
            else
                fputs("-\n", out);
            hit += counts[way] > 0;
        }
    }
    fprintf(out, "BRF:%u\nBRH:%u\n", found, hit);
}

static void print_lines(const struct file_coverage *file, FILE *out)
{
    guint hit = 0;
    for (GTreeNode *node = g_tree_node_first(file->lines); node; node = g_tree_node_next(node)) {
        double count = *(double *)g_tree_node_value(node);
        fprintf(out, "DA:%u,%.0f\n", GPOINTER_TO_UINT(g_tree_node_key(node)), count);
        hit += count > 0;
    }
    fprintf(out, "LF:%d\nLH:%u\n", g_tree_nnodes(file->lines), hit);
}

void export_lcov(const struct profile *profile, struct source_paths *paths, FILE *out)
{
    struct coverage coverage = {paths, g_ptr_array_new_with_free_func(file_free),
                                g_hash_table_new(nullptr, nullptr)};
    for (guint k = 0; k < profile->kernels->len; k++) {
        struct kernel_profile *kernel = profile->kernels->pdata[k];
        g_ptr_array_add(find_file(&coverage, kernel->kernel, kernel->kernel->place.file)->kernels,
                        kernel);
        add_lines(&coverage, kernel);
    }
    for (guint k = 0; k < profile->kernels->len; k++)
        add_branches(&coverage, profile->kernels->pdata[k]);
    for (guint i = 0; i < coverage.files->len; i++) {
        const struct file_coverage *file = coverage.files->pdata[i];
        fprintf(out, "TN:\nSF:%s\n", file->path);
        print_functions(file, out);
        print_branches(file, out);
        print_lines(file, out);
        fputs("end_of_record\n", out);
    }
    g_hash_table_unref(coverage.by_path);
    g_ptr_array_unref(coverage.files);
}
