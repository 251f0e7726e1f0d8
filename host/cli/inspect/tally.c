#include "host/cli/inspect/tally.h"

#include "host/format/blocks.h"

#include <inttypes.h>

/* Past this many, gaps are counted together: a trace can give each launch a name of its own. */
enum { MAX_GAPS = 10000, MAX_GAP_TEXT_BYTES = 2048 };

struct gap_list {
    GPtrArray *gaps;
    GHashTable *index;
};

static const char *launches_word(uint64_t count)
{
    return count == 1 ? "launch" : "launches";
}

static guint hash_text(const char *text)
{
    return (guint)content_key(text, strnlen(text, MAX_GAP_TEXT_BYTES));
}

static guint hash_gap(const void *key)
{
    const struct gap_tally *gap = key;
    return hash_text(gap->kernel) * 31 + hash_text(gap->reason);
}

static gboolean gaps_equal(const void *left, const void *right)
{
    const struct gap_tally *a = left, *b = right;
    return !strncmp(a->kernel, b->kernel, MAX_GAP_TEXT_BYTES) &&
           !strncmp(a->reason, b->reason, MAX_GAP_TEXT_BYTES);
}

static void free_gap(void *data)
{
    struct gap_tally *gap = data;
    g_free(gap->kernel);
    g_free(gap->reason);
    g_free(gap->remedy);
    g_free(gap);
}

static struct gap_list gap_list_new(void)
{
    return (struct gap_list){g_ptr_array_new_with_free_func(free_gap),
                             g_hash_table_new(hash_gap, gaps_equal)};
}

static char *shortened(const char *text)
{
    return g_strndup(text, strnlen(text, MAX_GAP_TEXT_BYTES));
}

static struct gap_tally *find_gap(struct gap_list *list, const char *kernel, const char *reason,
                                  const char *remedy)
{
    struct gap_tally wanted = {.kernel = (char *)kernel, .reason = (char *)reason};
    struct gap_tally *gap = g_hash_table_lookup(list->index, &wanted);
    if (gap)
        return gap;
    if (list->gaps->len > MAX_GAPS)
        return list->gaps->pdata[MAX_GAPS];
    bool last = list->gaps->len == MAX_GAPS;
    gap = g_new0(struct gap_tally, 1);
    gap->kernel = shortened(last ? "(others)" : kernel);
    gap->reason = shortened(last ? "too many reasons to list" : reason);
    gap->remedy = shortened(last ? "" : remedy);
    g_ptr_array_add(list->gaps, gap);
    g_hash_table_add(list->index, gap);
    return gap;
}

static void add_gap(struct gap_list *list, const struct cltrail_launch *launch)
{
    g_autofree char *failure = nullptr;
    if (launch->status == CLTRAIL_STATUS_FAILED)
        failure = g_strdup_printf("it failed with error %d%s%s", launch->error,
                                  launch->kernel && *launch->reason ? ": " : "",
                                  launch->kernel ? launch->reason : "");
    const char *reason = *launch->reason ? launch->reason : "no reason was recorded";
    struct gap_tally *gap =
        find_gap(list, launch->name, failure ? failure : reason, launch->remedy);
    if (!gap->launches++) {
        gap->first_launch = launch->number;
        gap->skipped = launch->flags & CLTRAIL_LAUNCH_SKIPPED;
    }
}

struct kernel_index {
    GHashTable *by_program, *by_place;
};

static struct kernel_tally *find_kernel(struct tally *tally, struct kernel_index *index,
                                        const struct cltrail_kernel *program)
{
    struct kernel_tally *kernel = g_hash_table_lookup(index->by_program, program);
    if (kernel)
        return kernel;
    char *place = g_strdup_printf("%s\n%s\n%" PRIu32 " %" PRIu32, program->name,
                                  program->place.file, program->place.line, program->site_count);
    if (!(kernel = g_hash_table_lookup(index->by_place, place))) {
        kernel = g_new0(struct kernel_tally, 1);
        g_ptr_array_add(tally->kernels, kernel);
    }
    if (!kernel->kernel || program->probe_count > kernel->kernel->probe_count)
        kernel->kernel = program;
    g_hash_table_insert(index->by_place, place, kernel);
    g_hash_table_insert(index->by_program, (void *)program, kernel);
    g_ptr_array_add(tally->programs, (void *)program);
    return kernel;
}

static void add_traced(struct tally *tally, struct kernel_index *index,
                       const struct cltrail_launch *launch)
{
    struct kernel_tally *kernel = find_kernel(tally, index, launch->kernel);
    const uint64_t *size = launch->geometry.global_size;
    tally->traced++;
    kernel->launches++;
    kernel->recorded_bytes += launch->recorded_bytes;
    kernel->weight += cltrail_launch_weight(launch);
    kernel->work_items += (double)(size[0] * size[1] * size[2]);
    kernel->groups += (double)launch->groups;
    kernel->groups_available += (double)launch->groups_available;
    tally->groups_checksummed += launch->groups_checksummed;
    if (launch->groups_checksummed)
        g_array_append_val(tally->checked, launch->number);
}

static void add_process(struct tally *tally, struct gap_list *untraced,
                        const struct cltrail_process *process)
{
    tally->api_calls += process->api_calls;
    tally->file_bytes += process->file_bytes;
    tally->closed_cleanly &= process->closed_cleanly;
    if (!process->launches_unwritten)
        return;
    g_autofree char *reason =
        g_strdup_printf("writing the trace failed: %s", g_strerror(process->write_error));
    find_gap(untraced, "(unknown)", reason, "")->launches += process->launches_unwritten;
    tally->launches += process->launches_unwritten;
    tally->weight += (double)process->launches_unwritten;
}

struct tally tally_trace(struct cltrail_trace *trace)
{
    struct gap_list untraced = gap_list_new(), truncations = gap_list_new();
    struct kernel_index kernels = {g_hash_table_new(nullptr, nullptr),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)};
    struct tally tally = {
        .closed_cleanly = true,
        .kernels = g_ptr_array_new_with_free_func(g_free),
        .programs = g_ptr_array_new(),
        .untraced = untraced.gaps,
        .truncations = truncations.gaps,
        .checked = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
    };
    for (uint64_t number = 0, count = cltrail_launch_count(trace); number < count; number++) {
        const struct cltrail_launch *launch = cli_launch(trace, number);
        if (!launch->refused) {
            tally.launches++;
            tally.weight += launch->repeats;
            tally.failed += launch->status == CLTRAIL_STATUS_FAILED;
            if (launch->status == CLTRAIL_STATUS_UNFINISHED && !tally.unfinished++)
                tally.first_unfinished = number;
            if (launch->kernel && launch->status != CLTRAIL_STATUS_FAILED)
                add_traced(&tally, &kernels, launch);
            else
                add_gap(&untraced, launch);
            if (launch->kernel && launch->status == CLTRAIL_STATUS_TRUNCATED) {
                tally.truncated++;
                add_gap(&truncations, launch);
            }
        }
        cltrail_launch_close(launch);
        if (number % 4096 == 0)
            cli_progress("reading launches", number, count);
    }
    cli_progress_end();
    for (uint32_t i = 0; i < cltrail_process_count(trace); i++)
        add_process(&tally, &untraced, cltrail_process(trace, i));
    g_hash_table_unref(kernels.by_program);
    g_hash_table_unref(kernels.by_place);
    g_hash_table_unref(untraced.index);
    g_hash_table_unref(truncations.index);
    return tally;
}

void tally_release(struct tally *tally)
{
    g_ptr_array_unref(tally->kernels);
    g_ptr_array_unref(tally->programs);
    g_ptr_array_unref(tally->untraced);
    g_ptr_array_unref(tally->truncations);
    g_array_unref(tally->checked);
}

char *gap_describe(const struct gap_tally *gap)
{
    return g_strdup_printf("%s (%" PRIu64 " %s): %s%s%s", gap->kernel, gap->launches,
                           launches_word(gap->launches), gap->reason, *gap->remedy ? "; " : "",
                           gap->remedy);
}

static void append_count(GString *text, uint64_t count, const char *state)
{
    if (count)
        g_string_append_printf(text, ", %" PRIu64 " %s", count, state);
}

char *tally_describe_launches(const struct tally *tally)
{
    if (!tally->launches)
        return g_strdup("no launches");
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%" PRIu64 " %s, %s", tally->launches, launches_word(tally->launches),
                    tally->traced && tally->traced == tally->launches ? "all" : "");
    if (!tally->traced || tally->traced < tally->launches)
        g_string_append_printf(text, "%" PRIu64, tally->traced);
    g_string_append(text, " traced");
    append_count(text, tally->truncated, "truncated");
    append_count(text, tally->unfinished, "unfinished");
    append_count(text, tally->failed, "failed");
    if (tally->weight != (double)tally->launches)
        g_string_append_printf(text, "; they stand for %.0f", tally->weight);
    return g_string_free(text, FALSE);
}
