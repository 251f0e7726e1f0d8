/* `cltrail phases`: the structure of a run, and a small trace that stands for it. */
#include "host/timeline/phases/phases.h"

#include "host/cli/cli.h"
#include "host/text/text.h"
#include "host/timeline/tables.h"
#include "host/timeline/tally.h"

#include <errno.h>
#include <inttypes.h>

static gboolean as_json;
static char *directory;

const struct command_help help_phases = {
    .summary = "find a run's loops, and cut out a few iterations",
    .operands = "[TRACE]",
    .description =
        "Splits a run into phases, and gives each one's period, iterations and inner loops.\n"
        "It needs only the timeline, so it also works on a trace from --trace api.\n"
        "--extract writes a small trace of typical iterations. Its launches have weights,\n"
        "so that every command gives totals for the whole run.",
    .example = "cltrail phases --extract small.trace && cltrail report small.trace",
    .options =
        (const GOptionEntry[]){
            {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "print JSON", nullptr},
            {"extract", 0, 0, G_OPTION_ARG_FILENAME, &directory,
             "write a trace of typical iterations here", "DIR"},
            {0},
        },
};

static void check_extractable(const struct source *sources)
{
    g_autoptr(GDir) existing = g_dir_open(directory, 0, nullptr);
    if (existing && g_dir_read_name(existing))
        cli_fail("%s is not empty; --extract needs a new directory", directory);
    for (; sources->trace; sources++)
        if (sources->process->extracted)
            cli_fail("this trace has been extracted already");
}

static json_t *extraction_json(const struct extraction *totals)
{
    json_t *json = json_object();
    set_text(json, "directory", directory);
    set_whole(json, "launches", totals->launches);
    set_whole(json, "launches_kept", totals->launches_kept);
    set_whole(json, "kernel_ns", totals->kernel_ns);
    set_whole(json, "kernel_ns_predicted", totals->kernel_ns_predicted);
    return json;
}

static void print_extraction(const struct extraction *totals)
{
    text_print(stdout, "\n%s holds %" PRIu64 " of %" PRIu64 " launches (%.1f%%).", directory,
               totals->launches_kept, totals->launches,
               totals->launches ? 100.0 * totals->launches_kept / totals->launches : 0);
    g_autofree char *predicted = duration_text(totals->kernel_ns_predicted);
    g_autofree char *actual = duration_text(totals->kernel_ns);
    if (totals->kernel_ns)
        printf(" They predict %s in kernels, against %s (%+.1f%%).", predicted, actual,
               100 * (totals->kernel_ns_predicted / totals->kernel_ns - 1));
    putchar('\n');
}

static void print_text(const json_t *rows, const struct source *sources)
{
    struct table table = phase_table;
    table.title = sources->trace && sources->process->extracted
                      ? "Phases of the run that this trace was extracted from"
                      : nullptr;
    table.rows_in_text = SIZE_MAX;
    table_print(&table, rows, sources[0].trace && sources[1].trace, stdout);
}

int command_phases(int argc, char **argv)
{
    struct cltrail_trace *trace = cli_parse_and_open(&help_phases, argc, argv);
    g_autofree struct source *sources = sources_open(trace);
    g_autoptr(GArray) phases = phases_new();
    struct extraction totals = {};
    if (directory)
        check_extractable(sources);
    for (const struct source *source = sources; source->trace; source++) {
        struct notes *notes = notes_read(source);
        if (!directory)
            phases_find(phases, source, notes, nullptr, nullptr);
        else if (!phases_extract(phases, source, notes, directory, &totals))
            cli_fail("cannot write to %s: %s", directory, g_strerror(errno));
        notes_free(notes);
    }
    if (!phases->len)
        fprintf(as_json ? stderr : stdout,
                "The trace is too short to have phases: that takes %d launches in one process.\n",
                PHASES_LEAST_LAUNCHES);

    json_t *rows = phases_json(phases);
    if (as_json) {
        cli_print_json(json_pack("{sO so*}", "phases", rows, "extracted",
                                 directory ? extraction_json(&totals) : nullptr));
    } else {
        print_text(rows, sources);
        if (directory)
            print_extraction(&totals);
    }
    json_decref(rows);
    return cli_close(trace, 0);
}
