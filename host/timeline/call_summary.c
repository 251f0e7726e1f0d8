/* The host's side of the summary: calls, builds, waits, failures, leaks, ranges and our own work.
 */
#include "host/timeline/call_text.h"
#include "host/timeline/lifetimes.h"
#include "host/timeline/ranges.h"
#include "host/timeline/summary.h"

enum { BUILDS_KEPT = 20, FAILURES_KEPT = 1000 };

/* Failed calls of one function with one status, or leaks of one function's objects. */
struct group {
    struct tally tally;
    json_t *row; /* made from the first */
};

/* Our own work on a thread since its last call. */
struct intrusion {
    uint64_t begin, ns;
    uint64_t pacing_ns; /* of those */
};

struct call_summary {
    struct timeline_summary *summary;
    const struct source *source;
    GHashTable *functions, *failures, *leaks, *ranges, *disturbances;
    GHashTable *intrusions; /* by thread */
    double build_ns, wait_ns, disturbance_ns, peak_bytes;
};

struct call_summary *call_summary_new(struct timeline_summary *summary)
{
    struct call_summary calls = {
        .summary = summary,
        .functions = named_table_new(),
        .failures = named_table_new(),
        .leaks = named_table_new(),
        .ranges = named_table_new(),
        .disturbances = named_table_new(),
        .intrusions = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
    };
    return g_memdup2(&calls, sizeof calls);
}

static void add_range(void *context, const struct range *range)
{
    struct call_summary *calls = context;
    tally_add(tally_find(calls->ranges, range->name), range->begin, range->end - range->begin,
              range->weight);
}

static void add_leak(void *context, const struct lifetime *lifetime)
{
    struct call_summary *calls = context;
    const struct cltrail_process *process = calls->source->process;
    if (lifetime->released || !process->closed_cleanly || process->extracted)
        return;
    struct group *leak = named_entry(calls->leaks, lifetime->creator, sizeof *leak);
    tally_add(&leak->tally, lifetime->created, 0, 1);
    leak->tally.bytes += lifetime->bytes;
    if (!leak->row)
        leak->row = json_pack("{ss ss}", "kind", field_kind_name(lifetime->kind), "created_by",
                              lifetime->creator);
}

static void add_disturbance(struct call_summary *calls, const struct record *record)
{
    uint64_t ns = record->end - record->begin;
    const char *what = record_text(record, FIELD_DISTURBANCE_WHAT);
    tally_add(tally_find(calls->disturbances, what), record->begin, ns, 1);
    void *thread = GUINT_TO_POINTER(record_number(record, FIELD_DISTURBANCE_THREAD));
    struct intrusion *intrusion = g_hash_table_lookup(calls->intrusions, thread);
    if (!intrusion && g_hash_table_size(calls->intrusions) >= TABLE_LIMIT)
        return;
    if (!intrusion)
        g_hash_table_insert(calls->intrusions, thread, intrusion = g_new0(struct intrusion, 1));
    if (!intrusion->ns || record->begin <= intrusion->begin) /* it holds the earlier ones */
        *intrusion = (struct intrusion){record->begin, ns, 0};
    else
        intrusion->ns += ns;
    intrusion->pacing_ns += strcmp(what, PACING_NAME) == 0 ? ns : 0;
}

/* A call's time, less ours inside it. */
static uint64_t own_time(struct call_summary *calls, const struct record *call)
{
    struct intrusion *intrusion =
        g_hash_table_lookup(calls->intrusions, GUINT_TO_POINTER(call->thread));
    uint64_t ns = call->end - call->begin;
    if (!intrusion)
        return ns;
    uint64_t ours = intrusion->begin >= call->begin ? MIN(intrusion->ns, ns) : 0;
    uint64_t waited = MIN(intrusion->pacing_ns, ours);
    calls->wait_ns += waited * call->weight;
    calls->disturbance_ns += (ours - waited) * call->weight;
    intrusion->ns = 0;
    return ns - ours;
}

static json_t *call_json(const struct call_summary *calls, const struct record *call)
{
    g_autoptr(GString) text = g_string_new("");
    json_t *row = json_object();
    set_whole(row, "process", calls->source->index);
    set_text(row, "function", call->schema->name);
    append_status(text, call_status(call));
    set_text(row, "status", text->str);
    set_whole(row, "code", call_status(call));
    append_arguments(g_string_truncate(text, 0), call);
    set_text(row, "arguments", text->str);
    return row;
}

static void add_failure(struct call_summary *calls, const struct record *call)
{
    char key[128] = "";
    if (g_hash_table_size(calls->failures) < FAILURES_KEPT)
        snprintf(key, sizeof key, "%d %s", call_status(call), call->schema->name);
    struct group *failure = named_entry(calls->failures, key, sizeof *failure);
    tally_add(&failure->tally, call->begin, 0, call->weight);
    if (!failure->row)
        failure->row = call_json(calls, call);
}

static void add_build(struct call_summary *calls, const struct record *call, uint64_t ns)
{
    json_t *builds = summary_list(calls->summary, "builds");
    calls->build_ns += ns * call->weight;
    if (!is_among_longest(builds, BUILDS_KEPT, ns))
        return;
    const struct record_value *options = record_field(call, "options");
    json_t *row = call_json(calls, call);
    set_whole(row, "start_ns", call->begin);
    set_whole(row, "duration_ns", ns);
    set_text(row, "options", options && options->bytes ? options->bytes : "");
    keep_longest(builds, BUILDS_KEPT, row);
}

static bool blocks(const struct record *call)
{
    for (unsigned i = 1; call->schema->role == ROLE_ENQUEUE && i < call->schema->field_count; i++)
        if (strncmp(call->schema->fields[i].name, "blocking", strlen("blocking")) == 0)
            return record_number(call, i);
    return call->schema->role == ROLE_WAIT;
}

static void add_call(struct call_summary *calls, const struct record *call)
{
    if (!call->schema->memo)
        call->schema->memo = tally_find(calls->functions, call->schema->name);
    struct tally *tally = call->schema->memo;
    uint64_t ns = own_time(calls, call);
    tally_add(tally, call->begin, ns, call->weight);
    calls->summary->call_records++;
    if (call_status(call) != 0) {
        tally->failed += call->weight;
        add_failure(calls, call);
    }
    if (call->schema->role == ROLE_BUILD)
        add_build(calls, call, ns);
    else if (blocks(call))
        calls->wait_ns += ns * call->weight;
}

void call_summary_add(struct call_summary *calls, const struct source *source)
{
    calls->source = source;
    g_hash_table_remove_all(calls->intrusions);
    struct lifetimes *lifetimes = lifetimes_new(add_leak, calls);
    struct ranges *ranges = ranges_new(add_range, calls);
    struct walk *walk = walk_new(source, WALK_CALLS | WALK_NOTES);
    for (const struct record *record; (record = walk_next(walk));) {
        calls->summary->wall_ns = MAX(calls->summary->wall_ns, record->end);
        ranges_add(ranges, record);
        if (record->schema->role == ROLE_DISTURBANCE) {
            add_disturbance(calls, record);
        } else if (role_is_call(record->schema->role)) {
            add_call(calls, record);
            lifetimes_add(lifetimes, record);
        }
    }
    walk_free(walk);
    ranges_finish(ranges);
    calls->peak_bytes += lifetimes_peak_bytes(lifetimes);
    lifetimes_finish(lifetimes);
}

static void list_groups(GHashTable *table, json_t *rows, bool with_bytes)
{
    g_autoptr(GPtrArray) groups = tallies_sorted(table);
    for (guint i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        set_whole(group->row, "count", group->tally.count);
        set_whole(group->row, "first_ns", group->tally.first_ns);
        if (with_bytes)
            set_whole(group->row, "bytes", group->tally.bytes);
        json_array_append_new(rows, group->row);
    }
}

void call_summary_finish(struct call_summary *calls)
{
    struct timeline_summary *summary = calls->summary;
    g_autoptr(GPtrArray) functions = tallies_sorted(calls->functions);
    for (guint i = 0; i < functions->len; i++) {
        const struct tally *tally = functions->pdata[i];
        json_t *row = tally_json(tally, "function");
        set_whole(row, "failed", tally->failed);
        json_array_append_new(summary_list(summary, "calls"), row);
    }
    list_groups(calls->failures, summary_list(summary, "failed_calls"), false);
    list_groups(calls->leaks, summary_list(summary, "leaks"), true);
    json_object_set_new(summary->json, "ranges", tallies_json(calls->ranges, "name"));
    json_object_set_new(summary->json, "disturbances", tallies_json(calls->disturbances, "what"));
    set_whole(summary->json, "build_ns", calls->build_ns);
    set_whole(summary->json, "wait_ns", calls->wait_ns);
    set_whole(summary->json, "disturbance_ns", calls->disturbance_ns);
    set_whole(summary->json, "peak_memory_bytes", calls->peak_bytes);

    GHashTable *tables[] = {calls->functions, calls->failures,     calls->leaks,
                            calls->ranges,    calls->disturbances, calls->intrusions};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(calls);
}
