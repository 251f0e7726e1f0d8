/* A libFuzzer target that reads its input as a trace file and prints every event. That takes in the
 * container, the logs, the replay program's validator and interpreter, and the decoder of what the
 * device recorded; or, if FUZZ_PART says so, the timeline or the analyses. */
#include "host/cli/inspect/describe.h"
#include "host/cli/inspect/rows.h"
#include "host/reader/inspect.h"
#include "host/timeline/timeline.h"
#include "tests/analysis/fuzz.h"
#include "tests/format/fuzz/reseal.h"

#include <sys/mman.h>
#include <unistd.h>

/* A short input can describe endless work, so only some of it is done. `run` limits steps. */
enum { LAUNCHES = 8, EVENTS = 3000, PRINTED_EVENTS = 200 };

struct visit {
    struct rows *rows;
    const struct cltrail_kernel *kernel;
    uint32_t items;
    uint64_t events;
};

/* What analyses rely on. */
static bool check_batch(void *context, const struct cltrail_batch *batch)
{
    struct visit *visit = context;
    g_assert(batch->site < visit->kernel->site_count && batch->count <= visit->items);
    for (uint32_t i = 0; i < batch->count; i++)
        g_assert(batch->lanes[i] < visit->items && (!i || batch->lanes[i - 1] < batch->lanes[i]));
    bool is_branch = batch->values && visit->kernel->sites[batch->site].kind == CLTRAIL_KIND_BRANCH;
    uint32_t listed = 0;
    for (uint32_t lane = 0; lane < (visit->items + 63) / 64 * 64; lane++) {
        bool is_active = listed < batch->count && batch->lanes[listed] == lane;
        g_assert((batch->mask[lane / 64] >> lane % 64 & 1) == is_active);
        g_assert(!is_branch || (batch->taken[lane / 64] >> lane % 64 & 1) ==
                                   (is_active && batch->values[listed]));
        listed += is_active;
    }
    return (visit->events += visit->items) < EVENTS;
}

static bool print_batch(void *context, const struct cltrail_batch *batch)
{
    const struct visit *visit = context;
    bool printed = visit->events < PRINTED_EVENTS;
    return check_batch(context, batch) && (!printed || rows_print_batch(visit->rows, batch));
}

static bool check_block(void *context, const struct cltrail_batch *batch)
{
    const struct visit *visit = context;
    g_assert(batch->site < visit->kernel->block_count && batch->count <= visit->items);
    return true;
}

static bool check_undefined(void *context, const struct cltrail_undefined *undefined)
{
    const struct visit *visit = context;
    g_assert(undefined->site < visit->kernel->site_count && undefined->lane < visit->items);
    return *cltrail_fault_name(undefined->fault) && undefined->origin.file;
}

static void replay_some(struct cltrail_replayer *replayer, struct rows *rows,
                        const struct cltrail_launch *launch)
{
    g_autofree uint64_t *block_counts = g_new0(uint64_t, launch->kernel->block_count);
    rows_start_launch(rows, launch);
    const uint64_t groups[] = {cltrail_next_available(launch, 0), launch->groups - 1, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        struct visit visit = {rows, launch->kernel, cltrail_group(launch, groups[i]).items, 0};
        rows_start_group(rows, groups[i]);
        struct cltrail_visitor visitor = {
            .context = &visit,
            .batch = i ? check_batch : print_batch,
            .loop = check_batch,
            .undefined = check_undefined,
            .block_counts = block_counts,
            .arithmetic = check_block,
        };
        cltrail_replay(replayer, launch, groups[i], i < 2 ? CLTRAIL_ALL_LANES : 0, &visitor);
    }
}

static void read_trace(struct cltrail_trace *trace, bool csv)
{
    trace_check_blocks(trace, 1 << 20);
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    struct rows *rows = rows_new(csv, ROWS_ALL_SITES);
    for (uint64_t number = 0; number < MIN(cltrail_launch_count(trace), LAUNCHES); number++) {
        const struct cltrail_launch *launch = cltrail_launch_open(trace, number);
        describe_launch(stdout, "", launch);
        g_assert(cltrail_launch_weight(launch) > 0);
        if (launch->kernel) {
            puts(cltrail_source_line(launch->kernel, launch->kernel->place));
            replay_some(replayer, rows, launch);
        }
        cltrail_launch_close(launch);
    }
    rows_free(rows);
    cltrail_replayer_free(replayer);
}

static void read_timeline(struct cltrail_trace *trace, bool csv)
{
    struct timeline_summary *summary = timeline_summarize(trace);
    timeline_print_details(summary, stdout);
    timeline_write_html(summary, stdout);
    json_decref(timeline_json(summary));
    timeline_summary_free(summary);
    timeline_export_perfetto(trace, stdout);
    timeline_print_calls(trace, csv, stdout);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree uint8_t *file = g_memdup2(data, size);
    reseal(file, size);
    int descriptor = memfd_create("trace", 0);
    g_assert(write(descriptor, file, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    struct cltrail_trace *trace = cltrail_open(path, nullptr, nullptr);
    const char *part = getenv("FUZZ_PART");
    bool small = trace && cltrail_launch_count(trace) <= LAUNCHES;
    if (small && !g_strcmp0(part, "timeline"))
        read_timeline(trace, size % 2);
    else if (small && !g_strcmp0(part, "analysis"))
        fuzz_analyses(trace, size);
    else if (trace)
        read_trace(trace, size % 2);
    cltrail_close(trace);
    close(descriptor);
    return 0;
}
