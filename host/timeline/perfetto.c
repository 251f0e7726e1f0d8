/* `export --format perfetto`. Each process is walked once, and nothing is kept of its calls. */
#include "host/timeline/call_text.h"
#include "host/timeline/event_writer.h"
#include "host/timeline/group_times.h"
#include "host/timeline/lanes.h"
#include "host/timeline/lifetimes.h"
#include "host/timeline/phases/phases.h"
#include "host/timeline/ranges.h"
#include "host/timeline/readings.h"
#include "host/timeline/timeline.h"

#include <inttypes.h>
#include <math.h>

enum {
    FIRST_OWN_TRACK = 1 << 22, /* above every thread id of Linux */
    LANE_LIMIT = 4096,
    RECENT_COMMANDS = 1 << 16, /* an older cause of a command gets no arrow */
    GROUP_SPAN_LIMIT = 1 << 20,
    GROUP_EVENT_BUDGET = 2000 * 1000 * 1000,
    ID_BITS = 36, /* of a process's arrows and lifetimes; JSON's integers have 53 */
};

/* Tracks for spans that may overlap. */
struct lanes {
    GArray *ends, *tracks;
};

struct placed_command {
    uint64_t id, track, end;
};

struct exporter {
    struct event_writer writer;
    uint64_t track_count, group_spans, group_budget;
    GString *text;

    /* Of the current process. */
    const struct source *source;
    struct notes *notes;
    GHashTable *threads; /* those that have been named */
    GHashTable *lanes;   /* by the name of their first track */
    struct placed_command *recent;
    uint64_t ids;
};

/* Commands number their own arrows, and all else draws from the upper half. */
static uint64_t unique_id(const struct exporter *exporter, uint64_t number, bool is_command)
{
    number &= (UINT64_C(1) << (ID_BITS - 1)) - 1;
    return (uint64_t)exporter->source->index << ID_BITS | (uint64_t)!is_command << (ID_BITS - 1) |
           number;
}

static void free_lanes(void *data)
{
    struct lanes *lanes = data;
    g_array_unref(lanes->ends);
    g_array_unref(lanes->tracks);
    g_free(lanes);
}

/* A track of that name that is free for a span. */
static uint64_t own_track(struct exporter *exporter, const char *name, uint64_t begin, uint64_t end,
                          guint lane_limit)
{
    struct lanes *lanes = g_hash_table_lookup(exporter->lanes, name);
    if (!lanes) {
        if (g_hash_table_size(exporter->lanes) >= LANE_LIMIT)
            g_hash_table_remove_all(exporter->lanes);
        lanes = g_memdup2(&(struct lanes){lanes_new(), lanes_new()}, sizeof *lanes);
        g_hash_table_insert(exporter->lanes, g_strdup(name), lanes);
    }
    guint lane = lanes_place(lanes->ends, begin, end, lane_limit);
    if (lane == lanes->tracks->len) {
        uint64_t track = FIRST_OWN_TRACK + exporter->track_count++;
        g_autofree char *label = lane ? g_strdup_printf("%s, lane %u", name, lane + 1) : nullptr;
        event_name(&exporter->writer, track, lane ? label : name, track);
        g_array_append_val(lanes->tracks, track);
    }
    return g_array_index(lanes->tracks, uint64_t, lane);
}

static uint64_t thread_track(struct exporter *exporter, uint32_t thread)
{
    if (g_hash_table_size(exporter->threads) < TABLE_LIMIT &&
        g_hash_table_add(exporter->threads, GUINT_TO_POINTER(thread)) && thread)
        event_name(&exporter->writer, thread, notes_thread_name(exporter->notes, thread), 0);
    return thread;
}

static void write_call(struct exporter *exporter, const struct record *call)
{
    struct event_writer *writer = &exporter->writer;
    uint64_t track = thread_track(exporter, call->thread);
    event_span(writer, "api", call->schema->name, track, call->begin, call->end);
    event_arguments(writer);
    for (unsigned i = 0; i < call->schema->field_count; i++) {
        const struct schema_field *field = &call->schema->fields[i];
        if (field->kind == FIELD_NUMBER && !field->is_list && !(record_number(call, i) >> 53)) {
            event_number(writer, field->name, record_number(call, i));
        } else {
            append_field(g_string_truncate(exporter->text, 0), call, i);
            event_text(writer, field->name, exporter->text->str);
        }
    }
    if (call_command(call))
        event_arrow(writer, 's', "enqueue", unique_id(exporter, call_command(call), true), track,
                    call->begin);
}

static void write_range(void *context, const struct range *range)
{
    struct exporter *exporter = context;
    event_span(&exporter->writer, "user", range->name, thread_track(exporter, range->thread),
               range->begin, range->end);
}

/* Events are too many and too brief to be worth a track. */
static void write_lifetime(void *context, const struct lifetime *lifetime)
{
    struct exporter *exporter = context;
    struct event_writer *writer = &exporter->writer;
    if (lifetime->kind == FIELD_EVENT || exporter->source->process->extracted)
        return;
    uint64_t id = unique_id(exporter, exporter->ids++, false);
    char handle[24];
    snprintf(handle, sizeof handle, "0x%" PRIx64, lifetime->handle);
    event_begin(writer, 'b', "object", field_kind_name(lifetime->kind), 0, lifetime->created);
    event_number(writer, "id", id);
    event_arguments(writer);
    event_text(writer, "handle", handle);
    event_text(writer, "created_by", lifetime->creator);
    if (lifetime->bytes)
        event_number(writer, "bytes", lifetime->bytes);
    if (!lifetime->released)
        return;
    event_begin(writer, 'e', "object", field_kind_name(lifetime->kind), 0, lifetime->released);
    event_number(writer, "id", id);
}

/* The device's clock is stretched over the command, since nothing else relates the two. */
static uint64_t on_command(const struct record *command, const struct group_times *times,
                           uint64_t ticks)
{
    double share = (double)MIN(ticks, times->span) / times->span;
    return command->begin + (uint64_t)(share * (command->end - command->begin));
}

static void write_groups(struct exporter *exporter, const struct record *command, uint32_t device)
{
    struct event_writer *writer = &exporter->writer;
    struct group_times *times = group_times_read(
        exporter->source, record_number(command, FIELD_COMMAND_LAUNCH), &exporter->group_budget);
    if (!times)
        return;
    g_autoptr(GHashTable) tracks = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < times->groups->len; i++) {
        const struct group_time *group = &g_array_index(times->groups, struct group_time, i);
        uint64_t begin = on_command(command, times, group->begin);
        uint64_t end = on_command(command, times, group->end);
        g_string_printf(exporter->text, "device %u, work-groups", device);
        if (group->unit >= 0)
            g_string_append_printf(exporter->text, " on unit %" PRId64, group->unit);
        uint64_t track = own_track(exporter, exporter->text->str, begin, end, LANE_LIMIT);
        g_hash_table_insert(tracks, GSIZE_TO_POINTER(group->group), GSIZE_TO_POINTER(track));
        event_span(writer, "work-group", record_text(command, FIELD_COMMAND_NAME), track, begin,
                   end);
        event_arguments(writer);
        event_number(writer, "group", group->group);
        event_number(writer, "ticks", group->end - group->begin);
    }
    for (guint i = 0; i < times->marks->len; i++) {
        const struct mark_time *mark = &g_array_index(times->marks, struct mark_time, i);
        event_begin(writer, 'i', "mark", mark->name,
                    GPOINTER_TO_SIZE(g_hash_table_lookup(tracks, GSIZE_TO_POINTER(mark->group))),
                    on_command(command, times, mark->time));
        event_text(writer, "s", "t");
        event_arguments(writer);
        event_number(writer, "group", mark->group);
        event_real(writer, "value", mark->value);
    }
    exporter->group_spans += times->groups->len + times->marks->len;
    group_times_free(times);
}

static void write_command_arguments(struct exporter *exporter, const struct record *command)
{
    struct event_writer *writer = &exporter->writer;
    enum command_kind kind = command_kind(command);
    uint64_t amount = record_number(command, FIELD_COMMAND_AMOUNT);
    uint64_t launch = source_launch(exporter->source, record_number(command, FIELD_COMMAND_LAUNCH));
    bool timed = !command_has(command, COMMAND_UNTIMED);
    event_arguments(writer);
    event_number(writer, "command", record_number(command, FIELD_COMMAND_ID));
    if (launch != CLTRAIL_NO_LAUNCH)
        event_number(writer, "launch", launch);
    if (kind == KIND_KERNEL)
        event_number(writer, "work_items", amount);
    if (kind_is_transfer(kind)) {
        event_text(writer, "kind", command_kind_name(kind));
        event_number(writer, "bytes", amount);
        if (timed && amount && command->end > command->begin)
            event_real(writer, "GB/s", (double)amount / (command->end - command->begin));
    }
    if (timed) {
        event_microseconds(writer, "queued", record_number(command, FIELD_COMMAND_QUEUED));
        event_microseconds(writer, "submitted", record_number(command, FIELD_COMMAND_SUBMITTED));
    }
    if (!timed || command_has(command, COMMAND_DISTURBED))
        event_text(writer, "time",
                   timed                                      ? "disturbed"
                   : command_has(command, COMMAND_UNFINISHED) ? "unfinished"
                                                              : "unknown");
    if (command->weight != 1)
        event_real(writer, "weight", command->weight);
    static const unsigned if_any[] = {FIELD_COMMAND_STATUS, FIELD_COMMAND_AFTER};
    for (size_t i = 0; i < G_N_ELEMENTS(if_any); i++)
        if (record_number(command, if_any[i])) {
            append_field(g_string_truncate(exporter->text, 0), command, if_any[i]);
            event_text(writer, command->schema->fields[if_any[i]].name, exporter->text->str);
        }
}

static void write_command(struct exporter *exporter, const struct record *command)
{
    struct event_writer *writer = &exporter->writer;
    uint64_t id = record_number(command, FIELD_COMMAND_ID);
    uint64_t number = record_number(command, FIELD_COMMAND_QUEUE);
    struct queue_note queue = notes_queue(exporter->notes, number);
    g_string_assign(exporter->text, "queue ");
    append_decimal(exporter->text, number);
    g_string_append(exporter->text, " on ");
    g_string_append(exporter->text, notes_device(exporter->notes, queue.device)->name);
    uint64_t track = own_track(exporter, exporter->text->str, command->begin, command->end,
                               queue.out_of_order ? LANE_LIMIT : 1);
    event_span(writer, command_category(command_kind(command)),
               record_text(command, FIELD_COMMAND_NAME), track, command->begin, command->end);
    write_command_arguments(exporter, command);
    event_arrow(writer, 'f', "enqueue", unique_id(exporter, id, true), track, command->begin);

    const struct record_value *causes = &command->values[FIELD_COMMAND_AFTER];
    for (size_t i = 0; i < causes->kept; i++) {
        const struct placed_command *cause = &exporter->recent[causes->items[i] % RECENT_COMMANDS];
        if (cause->id != causes->items[i])
            continue;
        uint64_t arrow = unique_id(exporter, exporter->ids++, false);
        event_arrow(writer, 's', "wait list", arrow, cause->track, cause->end);
        event_arrow(writer, 'f', "wait list", arrow, track, command->begin);
    }
    /* Just inside the span, for the arrow to bind to it. */
    exporter->recent[id % RECENT_COMMANDS] =
        (struct placed_command){id, track, command->end - (command->end > command->begin)};
    if (command_has(command, COMMAND_DISTURBED) && exporter->group_spans < GROUP_SPAN_LIMIT &&
        strstr(exporter->source->process->options, "device-clock"))
        write_groups(exporter, command, queue.device);
}

static void write_sample(struct exporter *exporter, const struct record *sample)
{
    double value = sample_value(sample);
    if (isnan(value))
        return;
    const struct quantity_unit *unit = &quantity_units[record_quantity(sample)];
    g_string_printf(exporter->text, "device %" PRIu64 " %s",
                    record_number(sample, FIELD_SAMPLE_DEVICE), unit->name);
    event_begin(&exporter->writer, 'C', "sensor", exporter->text->str, 0, sample->begin);
    event_arguments(&exporter->writer);
    event_real(&exporter->writer, *unit->symbol ? unit->symbol : "reasons", value);
}

static void write_state(struct exporter *exporter, const char *name, uint64_t begin, uint64_t end)
{
    event_span(&exporter->writer, "cltrail", name,
               own_track(exporter, "recording", begin, end, LANE_LIMIT), begin, end);
}

static void write_disturbance(struct exporter *exporter, const struct record *record)
{
    uint64_t thread = record_number(record, FIELD_DISTURBANCE_THREAD);
    uint64_t launch =
        source_launch(exporter->source, record_number(record, FIELD_DISTURBANCE_LAUNCH));
    event_span(&exporter->writer, "cltrail", record_text(record, FIELD_DISTURBANCE_WHAT),
               own_track(exporter, "cltrail's own work", record->begin, record->end, LANE_LIMIT),
               record->begin, record->end);
    event_arguments(&exporter->writer);
    event_number(&exporter->writer, "thread", thread);
    if (launch != CLTRAIL_NO_LAUNCH)
        event_number(&exporter->writer, "launch", launch);
}

static void write_records(struct exporter *exporter)
{
    struct lifetimes *lifetimes = lifetimes_new(write_lifetime, exporter);
    struct ranges *ranges = ranges_new(write_range, exporter);
    struct walk *walk = walk_new(exporter->source, WALK_CALLS | WALK_COMMANDS | WALK_NOTES);
    for (const struct record *record;
         !ferror(exporter->writer.out) && (record = walk_next(walk));) {
        enum record_role role = record->schema->role;
        ranges_add(ranges, record);
        if (role_is_call(role)) {
            write_call(exporter, record);
            lifetimes_add(lifetimes, record);
        } else if (role == ROLE_COMMAND) {
            write_command(exporter, record);
        } else if (role == ROLE_SAMPLE) {
            write_sample(exporter, record);
        } else if (role == ROLE_DISTURBANCE) {
            write_disturbance(exporter, record);
        }
    }
    walk_free(walk);
    ranges_finish(ranges);
    lifetimes_finish(lifetimes);
}

static void write_phases(struct exporter *exporter)
{
    struct event_writer *writer = &exporter->writer;
    g_autoptr(GArray) phases = phases_new();
    phases_find(phases, exporter->source, exporter->notes, nullptr, nullptr);
    for (guint i = 0; i < phases->len; i++) {
        const struct phase *phase = &g_array_index(phases, struct phase, i);
        g_autofree char *name = phase_label(phase);
        event_span(writer, "phase", name,
                   own_track(exporter, "phases", phase->begin, phase->end, LANE_LIMIT),
                   phase->begin, phase->end);
        event_arguments(writer);
        event_number(writer, "first_launch", phase->first_launch);
        event_number(writer, "last_launch", phase->last_launch);
        if (phase->period) {
            event_number(writer, "period_launches", phase->period);
            event_number(writer, "iterations", phase->iterations);
            event_real(writer, "period_ns", phase->period_ns);
            event_real(writer, "confidence", phase->confidence);
        }
    }
}

static void write_process(struct exporter *exporter, const struct source *source)
{
    exporter->source = source;
    exporter->notes = notes_read(source);
    exporter->threads = g_hash_table_new(nullptr, nullptr);
    exporter->lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_lanes);
    exporter->recent = g_new0(struct placed_command, RECENT_COMMANDS);
    g_autofree char *label = source_label(source);
    event_name(&exporter->writer, 0, label, source->index);
    write_phases(exporter);
    for (guint i = 0; i < exporter->notes->blind->len; i++) {
        const struct span *span = &g_array_index(exporter->notes->blind, struct span, i);
        write_state(exporter, source->process->extracted ? "left out" : "paused", span->begin,
                    span->end);
    }
    write_records(exporter);
    g_free(exporter->recent);
    g_hash_table_unref(exporter->lanes);
    g_hash_table_unref(exporter->threads);
    notes_free(exporter->notes);
}

void timeline_export_perfetto(struct cltrail_trace *trace, FILE *out)
{
    g_autofree struct source *sources = sources_open(trace);
    g_autoptr(GHashTable) pids = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GString) text = g_string_new("");
    struct exporter exporter = {
        .writer = event_writer_begin(out), .group_budget = GROUP_EVENT_BUDGET, .text = text};
    for (const struct source *source = sources; source->trace; source++) {
        /* Processes on different hosts may have one id. */
        bool is_own = g_hash_table_add(pids, GUINT_TO_POINTER(source->process->pid));
        exporter.writer.pid = is_own ? source->process->pid : FIRST_OWN_TRACK + source->index;
        write_process(&exporter, source);
    }
    event_writer_end(&exporter.writer);
}
