/* cltrail cache: hit rates by site, reuse distances and the miss-ratio curve. */
#include "host/cli/analysis_options.h"
#include "host/report/cache_view.h"

#include <string.h>

static char **levels, *order;
static gboolean all;

static const GOptionEntry options[] = {
    JSON_OPTION,
    {"level", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &levels,
     "A cache, such as 32K:8:64; repeat it for each level", "SIZE:WAYS:LINE"},
    MODEL_OPTION,
    TEXT_OPTION("order", order, "How the work-items of a group run", "lockstep|items"),
    FLAG_OPTION("all", all, "Print every kernel and site"),
    KERNEL_OPTION,
    LAUNCH_OPTION,
    GROUPS_OPTION,
    THREADS_OPTION,
    {0},
};

const struct command_help help_cache = {
    .summary = "simulate caches: hit rates by site, reuse distances, miss-ratio curve",
    .operands = "[TRACE]",
    .description =
        "Runs the accesses outside local memory through set-associative LRU caches: the\n"
        "model's, or those given with --level. Each launch starts with empty caches, and\n"
        "its work-groups run one after another in linear order. Within a group the\n"
        "work-items run in lockstep, or with --order items one by one, as on a CPU.",
    .example = "cltrail cache\ncltrail cache --level 48K:12:64 --level 2M:16:64 --order items",
    .options = options,
};

/* A whole number with an optional K, M or G, or 0 if it is none. */
static uint64_t parse_size(const char *text)
{
    static const char units[] = "KMG";
    char *end;
    uint64_t number = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, &end, 10) : 0;
    if (!number || number > UINT32_MAX)
        return 0;
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : nullptr;
    if (unit && (!end[1] || strcmp(end + 1, "iB") == 0 || strcmp(end + 1, "B") == 0))
        return number << 10 * (unit - units + 1);
    return *end ? 0 : number;
}

static struct cache_shape parse_level(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    uint64_t numbers[3];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (g_strv_length(parts) != G_N_ELEMENTS(numbers) || !(numbers[i] = parse_size(parts[i])))
            cli_fail("--level takes SIZE:WAYS:LINE, such as 32K:8:64, not '%s'", text);
    struct cache_shape shape = {numbers[0], (uint32_t)MIN(numbers[1], UINT32_MAX),
                                (uint32_t)MIN(numbers[2], UINT32_MAX)};
    const char *fault = cache_shape_fault(&shape);
    if (fault)
        cli_fail("--level %s: %s", text, fault);
    return shape;
}

static const struct model *device_model(struct cltrail_trace *trace)
{
    for (uint32_t index = 0; index < cltrail_process_count(trace); index++) {
        const struct cltrail_process *process = cltrail_process(trace, index);
        if (process->device_count)
            return device_is_cpu(process->devices) ? model_named("cpu")
                                                   : model_default(process->devices);
    }
    return model_default(nullptr);
}

static struct hierarchy chosen_hierarchy(struct cltrail_trace *trace)
{
    if (order && strcmp(order, "lockstep") != 0 && strcmp(order, "items") != 0)
        cli_fail("--order must be lockstep or items, not '%s'", order);
    struct hierarchy hierarchy = {.by_item = g_strcmp0(order, "items") == 0};
    const struct model *model = chosen_model();
    if (!levels) {
        model = model ? model : device_model(trace);
        hierarchy.model = model->name;
        hierarchy.level_count = MODEL_CACHE_LEVELS;
        memcpy(hierarchy.levels, model->caches, sizeof model->caches);
        return hierarchy;
    }
    hierarchy.level_count = g_strv_length(levels);
    if (hierarchy.level_count > MAX_CACHE_LEVELS)
        cli_fail("there can be at most %d levels", MAX_CACHE_LEVELS);
    for (uint32_t level = 0; level < hierarchy.level_count; level++) {
        hierarchy.levels[level] = parse_level(levels[level]);
        if (level && hierarchy.levels[level].line_bytes < hierarchy.levels[level - 1].line_bytes)
            cli_fail("--level %s: its lines are shorter than the level's before", levels[level]);
    }
    return hierarchy;
}

int command_cache(int argc, char **argv)
{
    struct cltrail_trace *trace = cli_parse_and_open(&help_cache, argc, argv);
    struct hierarchy hierarchy = chosen_hierarchy(trace);
    struct scope scope = chosen_scope(trace);
    cli_explain_empty(trace);
    struct locality *locality = locality_simulate(trace, &scope, &hierarchy);
    cli_progress_end();
    if (analysis_options.json)
        cli_print_json(cache_json(locality, &hierarchy));
    else
        cache_print(locality, &hierarchy, all, stdout);
    locality_free(locality);
    return cli_close(trace, EXIT_SUCCESS);
}
