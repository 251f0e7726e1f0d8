#include "host/timeline/phases/populations.h"

enum {
    SHORT_ITERATION = 32,  /* launches; such a one is never taken apart */
    LEAST_IRREGULAR = 200, /* launches of one kernel, for a few to stand for them without a loop */
};

struct sorter {
    const uint32_t *names, *shapes;
    struct correlator *correlator;
    GPtrArray *populations;
    GHashTable *by_kernels;            /* of the current loop */
    GHashTable *shape_counts, *strays; /* by shape, of the whole window */
};

static GArray *add_population(struct sorter *sorter)
{
    GArray *population = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    g_ptr_array_add(sorter->populations, population);
    return population;
}

static void add_stretch(GArray *population, uint32_t first, uint32_t end)
{
    g_array_append_vals(population, &(struct stretch){first, end}, 1);
}

/* To the stretches that launch the same kernels in the same order. */
static void add_by_kernels(struct sorter *sorter, uint32_t first, uint32_t end)
{
    if (first == end)
        return;
    GBytes *key = g_bytes_new_static(sorter->names + first, (end - first) * sizeof *sorter->names);
    GArray *population = g_hash_table_lookup(sorter->by_kernels, key);
    population = population ? population : add_population(sorter);
    g_hash_table_insert(sorter->by_kernels, key, population);
    add_stretch(population, first, end);
}

static void add_inner_loops(struct sorter *sorter, uint32_t first, uint32_t end)
{
    g_autoptr(GArray) inner = find_all_repeats(sorter->correlator, sorter->names, first, end);
    for (guint i = 0; i < inner->len; first = loop_at(inner, i++)->end) {
        const struct loop *loop = loop_at(inner, i);
        add_by_kernels(sorter, first, loop->first);
        for (guint j = 0; j < loop->starts->len; j++)
            add_by_kernels(sorter, loop_start(loop, j), loop_start(loop, j + 1));
    }
    add_by_kernels(sorter, first, end);
}

/* The launches of a common kernel and shape that fall between its loops stand for one another. */
static bool add_stray(struct sorter *sorter, uint32_t at)
{
    void *shape = GUINT_TO_POINTER(sorter->shapes[at]);
    if (GPOINTER_TO_UINT(g_hash_table_lookup(sorter->shape_counts, shape)) < LEAST_IRREGULAR)
        return false;
    GArray *population = g_hash_table_lookup(sorter->strays, shape);
    if (!population)
        g_hash_table_insert(sorter->strays, shape,
                            population = g_array_new(FALSE, FALSE, sizeof(struct stretch)));
    add_stretch(population, at, at + 1);
    return true;
}

/* Outside loops, the launches of a rare kernel each stand for themselves. */
static void add_irregular(struct sorter *sorter, const struct loop *loop)
{
    guint known = sorter->populations->len;
    for (uint32_t at = loop->first; at < loop->end; at++)
        if (!add_stray(sorter, at))
            add_by_kernels(sorter, at, at + 1);
    for (guint i = known, end = sorter->populations->len; i < end; i++) {
        GArray *population = sorter->populations->pdata[i];
        if (population->len >= LEAST_IRREGULAR)
            continue;
        for (guint j = 1; j < population->len; j++)
            g_array_append_val(add_population(sorter),
                               g_array_index(population, struct stretch, j));
        g_array_set_size(population, 1);
    }
}

static void add_loop(struct sorter *sorter, const struct loop *loop, uint32_t launches)
{
    /* One iteration, such as all the steps between two checkpoints, may be too much to keep. */
    bool is_long = loop->period > MAX(SHORT_ITERATION, KEPT_SHARE / 2 * launches);
    GArray *population = is_long ? nullptr : add_population(sorter);
    for (guint i = 0; i < loop->starts->len; i++)
        if (is_long)
            add_inner_loops(sorter, loop_start(loop, i), loop_start(loop, i + 1));
        else
            add_stretch(population, loop_start(loop, i), loop_start(loop, i + 1));
}

static void keep_strays(void *, void *population, void *populations)
{
    g_ptr_array_add(populations, population);
}

GPtrArray *find_populations(const struct series *series, const GArray *loops)
{
    struct sorter sorter = {
        series->identities[IDENTITY_NAME],
        series->identities[IDENTITY_SHAPE],
        correlator_new(),
        g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr),
        g_hash_table_new(nullptr, nullptr),
        g_hash_table_new(nullptr, nullptr)};
    uint32_t launches = loop_at(loops, loops->len - 1)->end;
    for (uint32_t at = 0; at < launches; at++) {
        void *shape = GUINT_TO_POINTER(sorter.shapes[at]);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(sorter.shape_counts, shape));
        g_hash_table_insert(sorter.shape_counts, shape, GUINT_TO_POINTER(count + 1));
    }
    for (guint i = 0; i < loops->len; i++) {
        if (loop_at(loops, i)->period)
            add_loop(&sorter, loop_at(loops, i), launches);
        else
            add_irregular(&sorter, loop_at(loops, i));
        g_hash_table_remove_all(sorter.by_kernels);
    }
    g_hash_table_foreach(sorter.strays, keep_strays, sorter.populations);
    g_hash_table_unref(sorter.strays);
    g_hash_table_unref(sorter.shape_counts);
    g_hash_table_unref(sorter.by_kernels);
    correlator_free(sorter.correlator);
    return sorter.populations;
}
