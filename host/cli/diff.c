/* cltrail diff: two traces by kernel and site, with thresholds for CI. */
#include "host/cli/analysis_options.h"
#include "host/report/diff_view.h"
#include "host/timeline/timeline.h"

#include <math.h>
#include <string.h>

static char **threshold_texts;
static gboolean all;

static const GOptionEntry options[] = {
    JSON_OPTION,
    {"threshold", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &threshold_texts,
     "Exit with 1 if a metric grew by more; may be repeated", "[METRIC=]PERCENT"},
    EXACT_OPTION,
    MODEL_OPTION,
    FLAG_OPTION("all", all, "Print every kernel and site that changed"),
    KERNEL_OPTION,
    THREADS_OPTION,
    {0},
};

#define METRIC_WORD(id, name) " " name

const struct command_help help_diff = {
    .summary = "compare two traces by kernel and site, and fail on a regression",
    .operands = "OLD NEW",
    .description = "Pairs kernels by name and sites by their text, so lines may move. A threshold\n"
                   "applies to each kernel and to the total; without a metric, to all but time.\n"
                   "The metrics are:\n" METRICS(METRIC_WORD) ".",
    .example = "cltrail diff before.trace after.trace\n"
               "cltrail diff --threshold sectors=5 --threshold time=20 main.trace branch.trace",
    .options = options,
};

static void parse_threshold(const char *text, double thresholds[METRIC_COUNT])
{
    const char *equals = strchr(text, '='), *number = equals ? equals + 1 : text;
    char *end;
    double percent = g_ascii_strtod(number, &end);
    if (end == number || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
        cli_fail("--threshold takes a percentage, as in 5 or sectors=5, not '%s'", text);
    g_autofree char *name = equals ? g_strndup(text, (size_t)(equals - text)) : nullptr;
    bool known = false;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (name ? strcmp(name, metric_name(metric)) == 0 : metric != METRIC_TIME) {
            thresholds[metric] = percent / 100;
            known = true;
        }
    if (!known)
        cli_fail("--threshold: there is no metric '%s'; there are" METRICS(METRIC_WORD), name);
}

static void add_times(struct diff *diff, struct cltrail_trace *trace, enum side side)
{
    struct timeline_summary *timeline = timeline_summarize(trace);
    for (guint i = 0; i < diff->kernels->len; i++) {
        struct kernel_change *change = diff->kernels->pdata[i];
        struct kernel_time time;
        if (timeline_kernel_time(timeline, change->name, &time)) {
            change->sides[side].values[METRIC_TIME] = time.total_ns;
            change->sides[side].disturbed = time.disturbed;
            diff->totals[side].values[METRIC_TIME] += time.total_ns;
            diff->totals[side].disturbed |= time.disturbed;
        }
    }
    timeline_summary_free(timeline);
}

int command_diff(int argc, char **argv)
{
    cli_parse(&help_diff, &argc, &argv, SIDES, SIDES);
    struct comparison comparison = {.paths = {argv[1], argv[2]}};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        comparison.thresholds[metric] = INFINITY;
    for (char **text = threshold_texts; text && *text; text++)
        parse_threshold(*text, comparison.thresholds);

    const struct model *model = chosen_model();
    struct cltrail_trace *traces[SIDES] = {cli_open(argv[1]), cli_open(argv[2])};
    struct scope scope = chosen_scope(traces[OLD]);
    struct profile *profiles[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        cli_explain_empty(traces[side]);
        comparison.profiles[side] = profiles[side] =
            profile_trace(traces[side], &scope, model, chosen_budget());
        model = profiles[side]->model;
    }
    cli_progress_end();
    struct diff *diff = diff_profiles(profiles[OLD], profiles[NEW]);
    for (enum side side = 0; side < SIDES; side++)
        add_times(diff, traces[side], side);
    comparison.diff = diff;

    guint failures = diff_failure_count(&comparison);
    if (analysis_options.json)
        cli_print_json(diff_json(&comparison));
    else
        diff_print(&comparison, all, stdout);
    int status = failures ? EXIT_FINDINGS : EXIT_SUCCESS;
    diff_free(diff);
    for (enum side side = 0; side < SIDES; side++) {
        profile_free(profiles[side]);
        status = cli_close(traces[side], status);
    }
    return status;
}
