/* cltrail check: accesses out of bounds, races, barrier divergence and undefined behaviour. */
#include "host/cli/analysis_options.h"
#include "host/report/check_view.h"

static gboolean same_values;

static const GOptionEntry options[] = {
    JSON_OPTION,
    FLAG_OPTION("same-value", same_values, "Also report racing stores of one and the same value"),
    KERNEL_OPTION,
    LAUNCH_OPTION,
    GROUPS_OPTION,
    THREADS_OPTION,
    {0},
};

const struct command_help help_check = {
    .summary = "find accesses out of bounds, races and other errors in kernels",
    .operands = "[TRACE]",
    .description =
        "Looks at every event for accesses out of bounds, races in local and global\n"
        "memory, barriers that only some work-items reach, and undefined behaviour that\n"
        "reaches an address or a branch. A launch that crashed the app is checked as far\n"
        "as it can be replayed. Exits with 1 if there is a finding.",
    .example = "cltrail check\ncltrail check --json --kernel 'reduce*' run.trace",
    .options = options,
};

int command_check(int argc, char **argv)
{
    const char *path;
    struct cltrail_trace *trace = open_operand(&help_check, argc, argv, &path);
    struct scope scope = chosen_scope(trace);
    struct check *check = check_trace(trace, &scope, same_values);
    cli_progress_end();
    if (!check->launches)
        cli_explain_empty(trace);
    if (analysis_options.json)
        cli_print_json(check_json(check, path));
    else
        check_print(check, path, stdout);
    int status = check->findings->len ? EXIT_FINDINGS : EXIT_SUCCESS;
    check_free(check);
    return cli_close(trace, status);
}
