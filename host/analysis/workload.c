#include "host/analysis/workload.h"

#include "host/analysis/likeness.h"

#include <fnmatch.h>
#include <string.h>

enum { WINDOW_LAUNCHES = 1 << 20 };

static void untraced_free(void *pointer)
{
    struct untraced_launches *untraced = pointer;
    g_free((char *)untraced->name);
    g_free((char *)untraced->reason);
    g_free(untraced);
}

static guint untraced_hash(const void *pointer)
{
    const struct untraced_launches *untraced = pointer;
    return g_str_hash(untraced->name) ^ g_str_hash(untraced->reason);
}

static gboolean untraced_equal(const void *left, const void *right)
{
    const struct untraced_launches *a = left, *b = right;
    return strcmp(a->name, b->name) == 0 && strcmp(a->reason, b->reason) == 0;
}

struct workload *workload_new(struct cltrail_trace *trace, const struct scope *scope, bool partial)
{
    struct workload *workload = g_new(struct workload, 1);
    *workload = (struct workload){
        .kernels = g_ptr_array_new(),
        .launches = g_array_new(false, false, sizeof(struct distinct_launch)),
        .untraced = g_ptr_array_new_with_free_func(untraced_free),
        .end = scope->launch == CLTRAIL_NO_LAUNCH ? 0 : scope->launch,
        .trace = trace,
        .scope = scope,
        .partial = partial,
        .by_pointer = g_hash_table_new(nullptr, nullptr),
        .by_content = g_hash_table_new(kernel_hash, kernels_alike),
        .untraced_by_key = g_hash_table_new(untraced_hash, untraced_equal),
    };
    return workload;
}

void workload_free(struct workload *workload)
{
    g_hash_table_unref(workload->by_pointer);
    g_hash_table_unref(workload->by_content);
    g_hash_table_unref(workload->untraced_by_key);
    g_ptr_array_unref(workload->kernels);
    g_ptr_array_unref(workload->untraced);
    g_array_unref(workload->launches);
    g_free(workload);
}

bool scope_includes(const struct scope *scope, const struct cltrail_launch *launch)
{
    return !launch->refused &&
           (scope->launch == CLTRAIL_NO_LAUNCH || scope->launch == launch->number) &&
           (!scope->kernel_glob || fnmatch(scope->kernel_glob, launch->name, 0) == 0);
}

static void count_untraced(struct workload *workload, const struct cltrail_launch *launch)
{
    struct untraced_launches key = {launch->name, launch->reason, 0, 0};
    if (!*key.reason)
        key.reason = cltrail_status_name(launch->status);
    struct untraced_launches *untraced = g_hash_table_lookup(workload->untraced_by_key, &key);
    if (!untraced) {
        untraced = g_new(struct untraced_launches, 1);
        *untraced = (struct untraced_launches){g_strdup(key.name), g_strdup(key.reason), 0, 0};
        g_hash_table_add(workload->untraced_by_key, untraced);
        g_ptr_array_add(workload->untraced, untraced);
    }
    const uint64_t *size = launch->geometry.global_size;
    untraced->launches += launch->repeats;
    untraced->items += launch->repeats * (double)size[0] * (double)size[1] * (double)size[2];
}

static uint32_t kernel_index(struct workload *workload, const struct cltrail_kernel *kernel)
{
    void *position = g_hash_table_lookup(workload->by_pointer, kernel);
    if (position)
        return GPOINTER_TO_UINT(position) - 1;
    position = g_hash_table_lookup(workload->by_content, kernel);
    if (!position) {
        g_ptr_array_add(workload->kernels, (void *)kernel);
        position = GUINT_TO_POINTER(workload->kernels->len);
        g_hash_table_insert(workload->by_content, (void *)kernel, position);
    }
    g_hash_table_insert(workload->by_pointer, (void *)kernel, position);
    return GPOINTER_TO_UINT(position) - 1;
}

static void add_launch(struct workload *workload, GHashTable *positions,
                       const struct cltrail_launch *launch)
{
    void *key = GSIZE_TO_POINTER(launch->content_key + launch->groups_available);
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
    if (!position) {
        struct distinct_launch first = {
            .number = launch->number,
            .kernel = kernel_index(workload, launch->kernel),
            .groups = launch->groups,
            .groups_available = launch->groups_available,
            .group_items = launch->group_items,
        };
        g_array_append_val(workload->launches, first);
        position = workload->launches->len;
        g_hash_table_insert(positions, key, GUINT_TO_POINTER(position));
    }
    struct distinct_launch *distinct = workload_launch(workload, position - 1);
    double weight =
        workload->scope->launch == CLTRAIL_NO_LAUNCH ? cltrail_launch_weight(launch) : 1;
    distinct->copies++;
    distinct->weight += weight;
    distinct->weight_squares += MAX(weight * (weight - 1), 0);
}

bool workload_read(struct workload *workload)
{
    const struct scope *scope = workload->scope;
    uint64_t count = cltrail_launch_count(workload->trace);
    if (scope->launch != CLTRAIL_NO_LAUNCH)
        count = MIN(count, scope->launch + 1);
    count = MIN(count, workload->end + UINT32_MAX);

    GHashTable *positions = g_hash_table_new(nullptr, nullptr);
    g_array_set_size(workload->launches, 0);
    workload->first = workload->end;
    for (; workload->end < count && workload->launches->len < WINDOW_LAUNCHES; workload->end++) {
        if (scope->progress && workload->end % 4096 == 0)
            scope->progress("reading launches", workload->end, count);
        const struct cltrail_launch *launch = cltrail_launch_open(workload->trace, workload->end);
        if (!launch)
            continue;
        if (scope_includes(scope, launch)) {
            if (!workload->device)
                workload->device = launch->device;
            workload->launches_cut_out += launch->repeats - 1;
            /* A representative's weight speaks for a launch only in totals. */
            bool represented = launch->representative != CLTRAIL_NO_LAUNCH && !workload->partial &&
                               scope->launch == CLTRAIL_NO_LAUNCH;
            if (launch->kernel && launch->groups && (launch->groups_available || workload->partial))
                add_launch(workload, positions, launch);
            else if (!represented)
                count_untraced(workload, launch);
        }
        cltrail_launch_close(launch);
    }
    g_hash_table_unref(positions);
    return workload->end > workload->first;
}

void run_threads(uint32_t threads, GThreadFunc work, void *context)
{
    GPtrArray *started = g_ptr_array_new();
    for (uint32_t i = 1; i < threads; i++) {
        GThread *thread = g_thread_try_new("analysis", work, context, nullptr);
        if (thread)
            g_ptr_array_add(started, thread);
    }
    work(context);
    for (guint i = 0; i < started->len; i++)
        g_thread_join(started->pdata[i]);
    g_ptr_array_unref(started);
}

struct sweep {
    struct workload *workload;
    launch_work *work;
    void *context;
    atomic_uint next;
};

static void *sweep_launches(void *context)
{
    struct sweep *sweep = context;
    struct workload *workload = sweep->workload;
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    for (guint index; replayer && (index = sweep->next++) < workload->launches->len;) {
        const struct distinct_launch *distinct = workload_launch(workload, index);
        const struct cltrail_launch *launch =
            cltrail_launch_open(workload->trace, distinct->number);
        if (!launch)
            continue;
        sweep->work(sweep->context, replayer, distinct, launch);
        cltrail_launch_close(launch);
    }
    cltrail_replayer_free(replayer);
    return nullptr;
}

void workload_each(struct workload *workload, uint32_t threads, launch_work *work, void *context)
{
    workload->groups_to_do = 0;
    workload->groups_done = 0;
    for (guint i = 0; i < workload->launches->len; i++)
        workload->groups_to_do +=
            MIN(workload_launch(workload, i)->groups, workload->scope->group_limit);
    struct sweep sweep = {workload, work, context, 0};
    run_threads(MIN(threads, workload->launches->len), sweep_launches, &sweep);
}

void workload_advance(struct workload *workload, const char *activity, uint64_t groups)
{
    uint64_t done = atomic_fetch_add(&workload->groups_done, groups) + groups;
    if (workload->scope->progress)
        workload->scope->progress(activity, MIN(done, workload->groups_to_do),
                                  workload->groups_to_do);
}
