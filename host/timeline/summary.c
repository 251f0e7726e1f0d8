#include "host/timeline/summary.h"

#include "host/text/text.h"
#include "host/timeline/phases/phases.h"
#include "host/timeline/tables.h"

json_t *summary_list(const struct timeline_summary *summary, const char *name)
{
    if (!json_object_get(summary->json, name))
        json_object_set_new(summary->json, name, json_array());
    return json_object_get(summary->json, name);
}

struct timeline_summary *timeline_summarize(struct cltrail_trace *trace)
{
    struct timeline_summary *summary = g_new0(struct timeline_summary, 1);
    summary->sources = sources_open(trace);
    summary->phases = phases_new();
    summary->json = json_object();
    summary->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (const struct table *table = timeline_tables; table->key; table++)
        summary_list(summary, table->key);

    struct call_summary *calls = call_summary_new(summary);
    struct command_summary *commands = command_summary_new(summary);
    for (const struct source *source = summary->sources; source->trace; source++) {
        struct notes *notes = notes_read(source);
        call_summary_add(calls, source);
        command_summary_add(commands, source, notes);
        phases_find(summary->phases, source, notes, nullptr, nullptr);
        notes_free(notes);
    }
    call_summary_finish(calls);
    command_summary_finish(commands);
    set_whole(summary->json, "wall_ns", summary->wall_ns);
    return summary;
}

void timeline_summary_free(struct timeline_summary *summary)
{
    g_free(summary->sources);
    g_array_unref(summary->phases);
    json_decref(summary->json);
    g_hash_table_unref(summary->kernels);
    g_free(summary);
}

bool timeline_kernel_time(const struct timeline_summary *summary, const char *name,
                          struct kernel_time *time)
{
    const json_t *row = g_hash_table_lookup(summary->kernels, name);
    const json_t *total = json_object_get(row, "total_ns");
    *time = (struct kernel_time){json_number_value(total),
                                 json_is_true(json_object_get(row, "disturbed"))};
    return json_is_number(total);
}

json_t *timeline_json(const struct timeline_summary *summary)
{
    return json_pack("{sO so}", "timeline", summary->json, "phases", phases_json(summary->phases));
}

static double sum_of(const struct timeline_summary *summary, const char *list, const char *key)
{
    double sum = 0;
    size_t index;
    json_t *row;
    json_array_foreach(summary_list(summary, list), index, row) sum +=
        json_number_value(json_object_get(row, key));
    return sum;
}

static void print_part(const struct timeline_summary *summary, const char *label, const char *key,
                       FILE *out)
{
    const json_t *ns = json_object_get(summary->json, key);
    g_autofree char *time =
        json_is_null(ns) ? g_strdup("unknown") : duration_text(json_number_value(ns));
    fprintf(out, "%s %s", label, time);
}

static void print_count(GString *line, double count, const char *one, const char *many)
{
    if (count)
        g_string_append_printf(line, "%s%.0f %s", line->len ? "; " : "", count,
                               count == 1 ? one : many);
}

void timeline_print_time(const struct timeline_summary *summary, FILE *out)
{
    if (!summary->call_records) {
        fputs("Time: the trace holds no OpenCL call.\n", out);
        return;
    }
    print_part(summary, "Time:", "wall_ns", out);
    print_part(summary, ". Host: build", "build_ns", out);
    print_part(summary, ", wait", "wait_ns", out);
    print_part(summary, ", cltrail", "disturbance_ns", out);
    print_part(summary, ". Device: kernels", "kernel_ns", out);
    if (json_is_true(json_object_get(summary->json, "kernel_time_disturbed")))
        fputs(" (disturbed)", out);
    print_part(summary, ", transfers", "transfer_ns", out);
    fputs(".\n", out);

    g_autoptr(GString) line = g_string_new("");
    print_count(line, sum_of(summary, "failed_calls", "count"), "failed call", "failed calls");
    print_count(line, sum_of(summary, "failed_commands", "count"), "failed or unfinished command",
                "failed or unfinished commands");
    print_count(line, sum_of(summary, "leaks", "count"), "object not released at exit",
                "objects not released at exit");
    if (line->len)
        fprintf(out, "Listed below: %s.\n", line->str);
    size_t index;
    json_t *device;
    json_array_foreach(summary_list(summary, "devices"), index, device)
    {
        if (!json_is_true(json_object_get(device, "fake_clock")))
            continue;
        text_print(out, "%s (%s) gives fake timestamps, so its commands have no times.\n",
                   json_string_value(json_object_get(device, "name")),
                   json_string_value(json_object_get(device, "platform")));
        break;
    }
}

void timeline_print_details(const struct timeline_summary *summary, FILE *out)
{
    bool several = summary->sources[0].trace && summary->sources[1].trace;
    for (const struct table *table = timeline_tables; table->key; table++)
        table_print(table, summary_list(summary, table->key), several, out);
    json_t *phases = phases_json(summary->phases);
    table_print(&phase_table, phases, several, out);
    json_decref(phases);
}
