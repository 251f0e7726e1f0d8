/* cltrail export: a trace in the format of another tool. */
#include "host/export/export.h"
#include "host/cli/analysis_options.h"
#include "host/report/words.h"
#include "host/timeline/timeline.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT_NAMES "perfetto|callgrind|lcov|din"

static char *format_name, *output_path;

static const GOptionEntry options[] = {
    TEXT_OPTION("format", format_name, "What to write", FORMAT_NAMES),
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Where to; - is standard output",
     "FILE"},
    EXACT_OPTION,
    MODEL_OPTION,
    KERNEL_OPTION,
    LAUNCH_OPTION,
    GROUPS_OPTION,
    THREADS_OPTION,
    {0},
};

const struct command_help help_export = {
    .summary = "write a trace for Perfetto, KCachegrind, genhtml or Dinero",
    .operands = "[TRACE]",
    .description =
        "perfetto is the timeline, callgrind the costs by source line, lcov the kernels'\n"
        "line and branch coverage, and din the addresses for a cache simulator. For\n"
        "callgrind and lcov, source that is not on disk as it was traced is copied to\n"
        "FILE.sources, where their viewers find it.",
    .example = "cltrail export --format perfetto -o run.json\n"
               "cltrail export --format lcov -o kernels.info && genhtml -o coverage kernels.info",
    .options = options,
};

static void write_perfetto(struct cltrail_trace *trace, const struct scope *, FILE *out)
{
    timeline_export_perfetto(trace, out);
}

static void write_profile(struct cltrail_trace *trace, const struct scope *scope, double budget,
                          void (*write)(const struct profile *, struct source_paths *, FILE *),
                          FILE *out)
{
    struct stat status;
    bool is_file = out != stdout && lstat(output_path, &status) == 0 && S_ISREG(status.st_mode);
    g_autofree char *directory = is_file ? g_strconcat(output_path, ".sources", nullptr) : nullptr;
    struct source_paths *paths = source_paths_new(directory);
    struct profile *profile = profile_trace(trace, scope, chosen_model(), budget);
    cli_progress_end();
    write(profile, paths, out);
    if (source_paths_error(paths))
        cli_fail("%s", source_paths_error(paths));
    if (profile->kernels->len && profile_coverage(profile) < 1)
        cli_warn("the figures rest on %s of the run's work-items%s",
                 words_percent(profile_coverage(profile)).text,
                 profile->sampled ? "; --exact counts all that the trace holds" : "");
    source_paths_free(paths);
    profile_free(profile);
}

static void write_callgrind(struct cltrail_trace *trace, const struct scope *scope, FILE *out)
{
    write_profile(trace, scope, chosen_budget(), export_callgrind, out);
}

/* A sample would miss the rare paths that coverage is about. */
static void write_lcov(struct cltrail_trace *trace, const struct scope *scope, FILE *out)
{
    write_profile(trace, scope, INFINITY, export_lcov, out);
}

static const struct format {
    const char *name;
    void (*write)(struct cltrail_trace *trace, const struct scope *scope, FILE *out);
} formats[] = {
    {"perfetto", write_perfetto},
    {"callgrind", write_callgrind},
    {"lcov", write_lcov},
    {"din", export_din},
};

static const struct format *chosen_format(void)
{
    if (!format_name)
        cli_fail("export needs --format " FORMAT_NAMES);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (strcmp(formats[i].name, format_name) == 0)
            return &formats[i];
    cli_fail("--format must be one of " FORMAT_NAMES ", not '%s'", format_name);
}

int command_export(int argc, char **argv)
{
    struct cltrail_trace *trace = cli_parse_and_open(&help_export, argc, argv);
    const struct format *format = chosen_format();
    if (!output_path)
        cli_fail("export needs -o FILE, or -o - for standard output");
    if (analysis_options.groups && format->write != export_din)
        cli_fail("--groups is only for --format din");
    if ((analysis_options.kernel || analysis_options.launch) && format->write == write_perfetto)
        cli_fail("--format perfetto writes the whole timeline, so takes no --kernel or --launch");
    chosen_model();
    struct scope scope = chosen_scope(trace);
    FILE *out = output_open(output_path);
    cli_explain_empty(trace);
    format->write(trace, &scope, out);
    cli_progress_end();
    output_close(out, output_path);
    return cli_close(trace, EXIT_SUCCESS);
}
