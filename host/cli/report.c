/* cltrail report: where the time went, and which source lines waste the most. */
#include "host/report/report.h"
#include "host/cli/analysis_options.h"

static char *html_path;
static gboolean all;

static const GOptionEntry options[] = {
    JSON_OPTION,
    TEXT_OPTION("html", html_path, "Write a page that works offline", "FILE"),
    EXACT_OPTION,
    MODEL_OPTION,
    FLAG_OPTION("all", all, "Print every finding, kernel and site"),
    KERNEL_OPTION,
    LAUNCH_OPTION,
    THREADS_OPTION,
    {0},
};

const struct command_help help_report = {
    .summary = "show where the time went and which source lines waste the most",
    .operands = "[TRACE]",
    .description =
        "Ranks the kernels' sites by the work that they waste under a device model:\n"
        "uncoalesced accesses, bank conflicts, idle lanes, repeated reads and contended\n"
        "atomics. A large trace is sampled by whole work-groups, unless --exact is\n"
        "given, and the report then states its coverage and error.",
    .example = "cltrail report\ncltrail report --html report.html --model amd run.trace",
    .options = options,
};

int command_report(int argc, char **argv)
{
    const char *path;
    struct cltrail_trace *trace = open_operand(&help_report, argc, argv, &path);
    if (html_path && analysis_options.json)
        cli_fail("give --json or --html, not both");
    const struct model *model = chosen_model();
    struct scope scope = chosen_scope(trace);
    FILE *page = html_path ? output_open(html_path) : nullptr;
    cli_explain_empty(trace);

    struct profile *profile = profile_trace(trace, &scope, model, chosen_budget());
    cli_progress_end();
    struct report report;
    report_init(&report, trace, path, profile);
    if (page) {
        report_write_html(&report, page);
        output_close(page, html_path);
    } else if (analysis_options.json) {
        cli_print_json(report_json(&report));
    } else {
        report_print(&report, all, stdout);
    }
    report_clear(&report);
    profile_free(profile);
    return cli_close(trace, EXIT_SUCCESS);
}
