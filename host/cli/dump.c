/* `cltrail dump`: prints events, launches, calls, replay programs or a file's blocks. */
#include "host/cli/inspect/describe.h"
#include "host/cli/inspect/rows.h"
#include "host/cli/inspect/tally.h"
#include "host/format/block_reader.h"
#include "host/format/options.h"
#include "host/reader/inspect.h"
#include "host/timeline/timeline.h"

#include <inttypes.h>

#define ALL UINT64_MAX

enum {
    MAX_GAP_WARNINGS = 5,
    /* The most that is spent on checking the group around one work-item. */
    ITEM_CHECK_EVENTS = 4 << 20,
    ITEM_CHECK_STEPS = 1 << 20,
    ITEM_CHECK_CHUNKS = 4,
    /* Work-groups differ only from their first branch on, and that is an event. So if many in a row
     * have none, the rest have none either, or are as damaged. */
    MAX_SILENT_GROUPS = 4096,
};

static char *format, *launch_text, *group_text, *item_text, *site_text, *kernel_glob;
static gboolean list_launches, list_calls, list_programs, list_blocks;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "how to print; text by default", "text|csv"},
    {"launch", 0, 0, G_OPTION_ARG_FILENAME, &launch_text, "only this launch", "N"},
    {"kernel", 0, 0, G_OPTION_ARG_FILENAME, &kernel_glob, "only these kernels", "GLOB"},
    {"group", 0, 0, G_OPTION_ARG_FILENAME, &group_text, "only this work-group, x fastest", "N"},
    {"item", 0, 0, G_OPTION_ARG_FILENAME, &item_text, "only this linear global id", "N"},
    {"site", 0, 0, G_OPTION_ARG_FILENAME, &site_text, "only this site", "N"},
    {"launches", 0, 0, G_OPTION_ARG_NONE, &list_launches, "print launches, not their events",
     nullptr},
    {"calls", 0, 0, G_OPTION_ARG_NONE, &list_calls, "print the log of API calls", nullptr},
    {"programs", 0, 0, G_OPTION_ARG_NONE, &list_programs, "print the replay programs", nullptr},
    {"blocks", 0, 0, G_OPTION_ARG_NONE, &list_blocks, "print the blocks of the trace's files",
     nullptr},
    {0},
};

const struct command_help help_dump = {
    .summary = "print what work-items did",
    .operands = "[TRACE]",
    .description =
        "Prints a row for each event. A work-group's work-items advance together, and\n"
        "each one's rows are in program order. A launch that never finished is replayed\n"
        "only if --launch names it, since it may not have run.",
    .example = "cltrail dump --launch 0 --item 42 cltrail.trace\n"
               "cltrail dump --format csv cltrail.trace > events.csv",
    .options = options,
};

struct dump {
    bool csv;
    uint64_t launch, group, item, site;
    struct rows *rows;
    struct cltrail_replayer *replayer;
    uint64_t launches_matched, launches_with_gaps;
    struct cltrail_undefined undefined; /* the launch's first; its origin has no file if none */
};

static uint64_t selection(const char *flag, const char *text)
{
    return text ? cli_number(flag, text) : ALL;
}

static void warn_of_gap(struct dump *dump, const struct cltrail_launch *launch, const char *what)
{
    if (dump->launches_with_gaps++ < MAX_GAP_WARNINGS)
        cli_warn("launch %" PRIu64 " (%s) %s%s%s", launch->number, launch->name, what,
                 *launch->reason ? ": " : "", launch->reason);
}

static bool count_events(void *context, const struct cltrail_batch *batch)
{
    uint64_t *events = context;
    return (*events += batch->count + 32) < ITEM_CHECK_EVENTS;
}

/* A checksum covers a whole group. */
static void check_group(struct dump *dump, const struct cltrail_launch *launch, uint64_t group)
{
    cltrail_replayer_limit(dump->replayer, ITEM_CHECK_STEPS);
    replayer_limit_fetches(dump->replayer, ITEM_CHECK_CHUNKS);
    cltrail_replay(dump->replayer, launch, group, CLTRAIL_ALL_LANES,
                   &(struct cltrail_visitor){&(uint64_t){}, .batch = count_events});
    cltrail_replayer_limit(dump->replayer, 0);
    replayer_limit_fetches(dump->replayer, UINT64_MAX);
}

static bool print_batch(void *dump, const struct cltrail_batch *batch)
{
    return rows_print_batch(((struct dump *)dump)->rows, batch);
}

static bool note_undefined(void *context, const struct cltrail_undefined *undefined)
{
    struct dump *dump = context;
    if (!dump->undefined.origin.file)
        dump->undefined = *undefined;
    return true;
}

static void warn_of_guess(struct dump *dump, const struct cltrail_launch *launch)
{
    struct cltrail_undefined undefined = dump->undefined;
    dump->undefined = (struct cltrail_undefined){};
    if (!undefined.origin.file)
        return;
    g_autofree char *what =
        g_strdup_printf("is partly a guess, from line %" PRIu32
                        " on: `cltrail check` shows the %s of line %" PRIu32,
                        launch->kernel->sites[undefined.site].place.line,
                        cltrail_fault_name(undefined.fault), undefined.origin.line);
    warn_of_gap(dump, launch, what);
}

static enum cltrail_replay_result
print_group(struct dump *dump, const struct cltrail_launch *launch, uint64_t group, uint32_t lane)
{
    rows_start_group(dump->rows, group);
    struct cltrail_visitor printer = {dump, .batch = print_batch, .undefined = note_undefined};
    enum cltrail_replay_result result =
        cltrail_replay(dump->replayer, launch, group, lane, &printer);
    if (lane != CLTRAIL_ALL_LANES && result == CLTRAIL_REPLAY_OK &&
        cltrail_next_checksummed(launch, group) == group)
        check_group(dump, launch, group);
    return result;
}

/* Returns whether any was incomplete. The reader has warned of any other trouble. */
static bool print_groups(struct dump *dump, const struct cltrail_launch *launch)
{
    bool unfinished = launch->status == CLTRAIL_STATUS_UNFINISHED, incomplete = false;
    /* Otherwise each group takes room in the file, which bounds their number. */
    bool unbounded = unfinished || !launch->kernel->probe_count;
    for (uint64_t group = 0, silent = 0; !ferror(stdout) && silent < MAX_SILENT_GROUPS; group++) {
        group = unfinished ? group : cltrail_next_available(launch, group);
        if (group >= launch->groups)
            break;
        uint64_t batches = rows_batches_seen(dump->rows);
        enum cltrail_replay_result result = print_group(dump, launch, group, CLTRAIL_ALL_LANES);
        incomplete |= result == CLTRAIL_REPLAY_INCOMPLETE;
        silent = unbounded && rows_batches_seen(dump->rows) == batches ? silent + 1 : 0;
    }
    return incomplete;
}

static void print_events(struct dump *dump, const struct cltrail_launch *launch,
                         uint64_t only_group, uint32_t lane)
{
    bool unfinished = launch->status == CLTRAIL_STATUS_UNFINISHED;
    if (!launch->kernel || launch->status == CLTRAIL_STATUS_FAILED) {
        if (!(launch->flags & CLTRAIL_LAUNCH_SKIPPED) || dump->launch != ALL)
            warn_of_gap(dump, launch, launch->kernel ? "failed" : "is untraced");
        return;
    }
    if (unfinished) {
        warn_of_gap(dump, launch,
                    dump->launch == ALL ? "never finished; --launch shows what it was to do"
                                        : "never finished; this is what it was to do");
        if (dump->launch == ALL)
            return;
    }
    rows_start_launch(dump->rows, launch);
    bool incomplete = only_group == ALL ? print_groups(dump, launch)
                                        : print_group(dump, launch, only_group, lane) ==
                                              CLTRAIL_REPLAY_INCOMPLETE;
    warn_of_guess(dump, launch);
    if (incomplete) {
        warn_of_gap(dump, launch, "is shown up to the first value that is not in the trace");
    } else if (only_group == ALL && launch->groups_available < launch->groups) {
        g_autofree char *what =
            g_strdup_printf("has only %" PRIu64 " of its %" PRIu64 " work-groups in the trace",
                            launch->groups_available, launch->groups);
        warn_of_gap(dump, launch, what);
    }
}

static void print_launch_row(const struct cltrail_launch *launch)
{
    g_autofree char *name = text_csv(launch->name);
    g_autofree char *reason = text_csv(launch->reason);
    const uint64_t *global = launch->geometry.global_size, *local = launch->geometry.local_size;
    printf("%" PRIu64 ",%s,%" PRIu32 ",%" PRIu32 ",%s,%d", launch->number, name, launch->process,
           launch->queue, cltrail_status_name(launch->status), launch->kernel != nullptr);
    for (int i = 0; i < 6; i++)
        printf(",%" PRIu64, i < 3 ? global[i] : local[i - 3]);
    printf(",%" PRIu64 ",%" PRIu64 ",%.15g,%s\n", launch->groups, launch->groups_available,
           cltrail_launch_weight(launch), reason);
}

/* Whether the launch has the chosen site, work-group and work-item, and which those are. */
static bool locate(const struct dump *dump, const struct cltrail_launch *launch, uint64_t *group,
                   uint32_t *lane)
{
    *group = dump->group;
    *lane = CLTRAIL_ALL_LANES;
    if (!launch->kernel)
        return true;
    if (dump->site != ALL && dump->site >= launch->kernel->site_count)
        return false;
    if (dump->item == ALL)
        return *group == ALL || *group < launch->groups;
    return cltrail_find_item(launch, dump->item, group, lane) &&
           (dump->group == ALL || dump->group == *group);
}

static void dump_launch(struct dump *dump, const struct cltrail_launch *launch)
{
    uint64_t group;
    uint32_t lane;
    if ((launch->refused && dump->launch == ALL) || !locate(dump, launch, &group, &lane) ||
        !options_select_kernel(&(struct options){.kernel = kernel_glob}, launch->name))
        return;
    dump->launches_matched++;
    if (!dump->csv)
        describe_launch(stdout, "", launch);
    if (!list_launches)
        print_events(dump, launch, group, lane);
    else if (dump->csv)
        print_launch_row(launch);
    if (!dump->csv && !list_launches)
        rows_flush(dump->rows);
}

static void dump_launches(struct cltrail_trace *trace, bool csv)
{
    struct dump dump = {
        .csv = csv,
        .launch = selection("--launch", launch_text),
        .group = selection("--group", group_text),
        .item = selection("--item", item_text),
        .site = selection("--site", site_text),
    };
    uint64_t count = cltrail_launch_count(trace);
    if (dump.launch != ALL && dump.launch >= count)
        cli_fail("there is no launch %" PRIu64 ": the trace has %" PRIu64 ", numbered from 0",
                 dump.launch, count);
    if (!(dump.replayer = cltrail_replayer_new()))
        cli_fail("out of memory");
    if (!list_launches)
        dump.rows = rows_new(csv, dump.site);
    else if (csv)
        puts("launch,kernel,process,queue,status,traced,global_x,global_y,global_z,local_x,local_y,"
             "local_z,groups,groups_available,weight,reason");

    uint64_t first = dump.launch == ALL ? 0 : dump.launch,
             end = dump.launch == ALL ? count : first + 1;
    for (uint64_t number = first; number < end && !ferror(stdout); number++) {
        const struct cltrail_launch *launch = cli_launch(trace, number);
        dump_launch(&dump, launch);
        cltrail_launch_close(launch);
    }
    if (dump.rows)
        rows_free(dump.rows);
    cltrail_replayer_free(dump.replayer);

    if (dump.launches_with_gaps > MAX_GAP_WARNINGS)
        cli_warn("other launches lack events too; `cltrail info` lists them");
    if (dump.launch == ALL && (!count || !list_launches) && cli_explain_empty(trace))
        return;
    if (!dump.launches_matched)
        cli_fail("%s such kernel, site, work-group or work-item; see `dump --launches`",
                 dump.launch == ALL ? "no launch has any" : "that launch has no");
}

static void dump_programs(struct cltrail_trace *trace)
{
    struct tally tally = tally_trace(trace);
    for (guint i = 0; i < tally.programs->len; i++) {
        const struct cltrail_kernel *kernel = tally.programs->pdata[i];
        if (!options_select_kernel(&(struct options){.kernel = kernel_glob}, kernel->name))
            continue;
        char *text;
        size_t size;
        FILE *memory = open_memstream(&text, &size);
        if (!memory)
            cli_fail("out of memory");
        kernel_print_program(kernel, memory);
        fclose(memory);
        for (char *rest = text; rest;)
            text_print(stdout, "%s\n", strsep(&rest, "\n"));
        free(text);
    }
    tally_release(&tally);
    cli_explain_empty(trace);
}

static void dump_blocks(const char *path)
{
    struct block_file file;
    char error[BLOCK_FILE_ERROR_BYTES] = "cannot be read: out of memory";
    if (!block_file_peek(&file, path, error) || !block_file_list(&file))
        cli_fail("%s %s", path, error);
    text_print(stdout, "%s\n%12s  %-8s  %-5s  %10s  %10s  %-16s  %s\n", path, "offset", "type",
               "codec", "size", "packed", "key", "first, count");
    for (size_t i = 0; i < file.block_count; i++) {
        const struct block *block = &file.blocks[i];
        printf("%12" PRIu64 "  %-8s  %-5s  %10" PRIu32 "  %10" PRIu32 "  %016" PRIx64 "  %" PRIu64
               ", %" PRIu64 "%s\n",
               block->offset, block_type_name(block->type), block_codec_name(block->codec),
               block->size, block->packed_size, block->key, block->first, block->count,
               block->offset < file.size ? "" : " (in the journal)");
    }
    block_file_close(&file);
}

/* An option that would have no effect is refused, lest the output be taken for a selection. */
static void check_options(bool csv)
{
    if (format && !csv && strcmp(format, "text") != 0)
        cli_fail("--format takes text or csv, not \"%s\"", format);
    if (list_launches + list_calls + list_programs + list_blocks > 1)
        cli_fail("give only one of --launches, --calls, --programs and --blocks");
    if ((list_calls || list_programs || list_blocks) &&
        (launch_text || group_text || item_text || site_text || (kernel_glob && !list_programs)))
        cli_fail("--calls and --blocks take no selection, and --programs only --kernel");
    if (csv && (list_programs || list_blocks))
        cli_fail("--programs and --blocks print only text");
}

int command_dump(int argc, char **argv)
{
    struct cltrail_trace *trace = cli_parse_and_open(&help_dump, argc, argv);
    bool csv = !g_strcmp0(format, "csv");
    check_options(csv);
    if (list_calls)
        timeline_print_calls(trace, csv, stdout);
    else if (list_programs)
        dump_programs(trace);
    else if (list_blocks)
        for (uint32_t i = 0; i < cltrail_process_count(trace); i++)
            dump_blocks(cltrail_process(trace, i)->path);
    else
        dump_launches(trace, csv);
    return cli_close(trace, EXIT_SUCCESS);
}
