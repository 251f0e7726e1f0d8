/* The timeline's sections of the HTML report. Spans are packed as varints for page.js. */
#include "host/text/text.h"
#include "host/timeline/call_text.h"
#include "host/timeline/lanes.h"
#include "host/timeline/phases/phases.h"
#include "host/timeline/ranges.h"
#include "host/timeline/readings.h"
#include "host/timeline/summary.h"
#include "host/timeline/tables.h"

#include <inttypes.h>
#include <math.h>

static const char page_style[] = {
#embed "page.css" suffix(, )
    0};

static const char page_script[] = {
#embed "page.js" suffix(, )
    0};

/* A longer run has neighbouring spans merged, so that the page stays near 20 MB. */
enum {
    COMMAND_LIMIT = 1500 * 1000,
    CALL_LIMIT = 250 * 1000,
    SPAN_LIMIT = 3 * 1000 * 1000,
    TRACK_LIMIT = 400,
    LANE_LIMIT = 8,
    POINT_LIMIT = 1 << 20,
    GAP_PARTS = 1 << 16, /* a gap longer than this part of the run is not merged over */
};

/* The order in which a process's tracks are shown. */
enum section { PHASES, THREADS, OWN_WORK, QUEUES, SENSORS };

struct page_span {
    uint64_t begin, end, count;
    uint64_t name;   /* in the page's table of names */
    uint64_t detail; /* a launch's number plus 1, or a transfer's bytes */
    uint64_t length; /* of the span that gave the name */
};

struct track {
    json_t *json;
    struct bytes packed;
    uint64_t packed_until;
    struct page_span open; /* being merged, if its count is not 0 */
};

struct track_group {
    const char *name;
    GArray *lanes;
    struct track *tracks[LANE_LIMIT];
};

struct name {
    const char *key;
    uint64_t number; /* plus 1 */
};

struct page {
    const struct timeline_summary *summary;
    const struct source *source;
    struct notes *notes;
    json_t *tracks, *names;
    GHashTable *name_numbers, *groups;
    GPtrArray *span_tracks;
    GString *text;
    uint64_t spans, points;
    bool tracks_left_out;
};

static uint64_t name_number(struct page *page, const char *category, const char *text)
{
    char key[256];
    g_strlcpy(key + g_strlcpy(key, category, sizeof key), text, sizeof key - strlen(category));
    struct name *name = named_entry(page->name_numbers, key, sizeof *name);
    if (!name->number) {
        json_array_append_new(page->names, json_pack("[so]", category, text_json(text)));
        name->number = json_array_size(page->names);
    }
    return name->number - 1;
}

/* Null if there are too many. */
static json_t *add_track(struct page *page, const char *label, enum section section)
{
    if (json_array_size(page->tracks) >= TRACK_LIMIT) {
        page->tracks_left_out = true;
        return nullptr;
    }
    json_t *track = json_pack("{so si si}", "label", text_json(label), "process",
                              page->source->index, "section", section);
    json_array_append_new(page->tracks, track);
    return track;
}

static void pack_open_span(struct page *page, struct track *track)
{
    const struct page_span *span = &track->open;
    if (!span->count)
        return;
    uint64_t begin = MAX(span->begin, track->packed_until), end = MAX(span->end, begin);
    const uint64_t numbers[] = {begin - track->packed_until, end - begin, span->name, span->count,
                                span->detail};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        put_varint(&track->packed, numbers[i]);
    track->packed_until = end;
    track->open.count = 0;
    page->spans++;
}

/* Adds a span to a lane of the tracks with this label, merging up to `merged` in a row. */
static void add_span(struct page *page, const char *label, enum section section,
                     struct page_span span, uint64_t merged)
{
    struct track_group *group = named_entry(page->groups, label, sizeof *group);
    if (!group->lanes)
        group->lanes = lanes_new();
    struct track **track =
        &group->tracks[lanes_place(group->lanes, span.begin, span.end, LANE_LIMIT)];
    if (!*track) {
        json_t *json = add_track(page, label, section);
        if (!json)
            return;
        g_ptr_array_add(page->span_tracks, *track = g_new0(struct track, 1));
        (*track)->json = json;
    }
    struct page_span *open = &(*track)->open;
    bool is_near = span.begin <= open->end + page->summary->wall_ns / GAP_PARTS;
    if (page->spans < SPAN_LIMIT && (open->count >= merged || !is_near))
        pack_open_span(page, *track);
    span.length = span.end - span.begin;
    span.count = open->count + 1;
    if (open->count) {
        struct page_span *longer = span.length > open->length ? &span : open;
        span = (struct page_span){open->begin,  MAX(open->end, span.end), span.count,
                                  longer->name, longer->detail,           longer->length};
    }
    *open = span;
}

static struct page_span make_span(struct page *page, const char *category, const char *name,
                                  uint64_t begin, uint64_t end)
{
    return (struct page_span){
        .begin = begin, .end = end, .name = name_number(page, category, name)};
}

static const char *thread_label(struct page *page, uint32_t thread, const char *suffix)
{
    g_string_assign(page->text, notes_thread_name(page->notes, thread));
    g_string_append_c(page->text, ' ');
    append_decimal(page->text, thread);
    return g_string_append(page->text, suffix)->str;
}

static void add_range(void *context, const struct range *range)
{
    struct page *page = context;
    char suffix[32];
    snprintf(suffix, sizeof suffix, ", ranges %u", MIN(range->depth + 1, LANE_LIMIT));
    add_span(page, thread_label(page, range->thread, suffix), THREADS,
             make_span(page, "range", range->name, range->begin, range->end), 1);
}

static void add_command(struct page *page, const struct record *command)
{
    enum command_kind kind = command_kind(command);
    const char *category = command_has(command, COMMAND_UNTIMED)     ? "untimed"
                           : command_has(command, COMMAND_DISTURBED) ? "disturbed"
                                                                     : command_category(kind);
    struct page_span span = make_span(page, category, record_text(command, FIELD_COMMAND_NAME),
                                      command->begin, command->end);
    if (kind == KIND_KERNEL)
        span.detail = source_launch(page->source, record_number(command, FIELD_COMMAND_LAUNCH)) + 1;
    else if (!command_has(command, COMMAND_UNTIMED))
        span.detail = record_number(command, FIELD_COMMAND_AMOUNT);
    g_string_assign(page->text, "queue ");
    append_decimal(page->text, record_number(command, FIELD_COMMAND_QUEUE));
    add_span(page, page->text->str, QUEUES, span,
             page->summary->command_records / COMMAND_LIMIT + 1);
}

struct curve {
    const char *label;
    json_t *points; /* times and values in turn; a failed reading is null */
    uint64_t next;  /* points are thinned in time */
};

static void add_sample(struct page *page, GHashTable *curves, const struct record *sample)
{
    if (record_quantity(sample) == QUANTITY_COUNT || page->points >= POINT_LIMIT)
        return;
    const struct quantity_unit *unit = &quantity_units[record_quantity(sample)];
    g_string_printf(page->text, "device %" PRIu64 " %s", record_number(sample, FIELD_SAMPLE_DEVICE),
                    unit->name);
    struct curve *curve = named_entry(curves, page->text->str, sizeof *curve);
    json_t *track = curve->points ? nullptr : add_track(page, curve->label, SENSORS);
    if (track) {
        set_text(track, "unit", unit->symbol);
        json_object_set_new(track, "points", curve->points = json_array());
    }
    if (!curve->points || sample->begin < curve->next)
        return;
    double value = sample_value(sample);
    json_array_append_new(curve->points, json_integer((json_int_t)sample->begin));
    json_array_append_new(curve->points, isnan(value) ? json_null() : json_real(value));
    curve->next = sample->begin + page->summary->wall_ns / GAP_PARTS;
    page->points++;
}

static void add_records(struct page *page)
{
    g_autoptr(GHashTable) curves = named_table_new();
    struct ranges *ranges = ranges_new(add_range, page);
    struct walk *walk = walk_new(page->source, WALK_CALLS | WALK_COMMANDS | WALK_NOTES);
    for (const struct record *record; (record = walk_next(walk));) {
        enum record_role role = record->schema->role;
        ranges_add(ranges, record);
        if (role_is_call(role))
            add_span(page, thread_label(page, record->thread, ""), THREADS,
                     make_span(page, call_status(record) ? "failed" : "call", record->schema->name,
                               record->begin, record->end),
                     page->summary->call_records / CALL_LIMIT + 1);
        else if (role == ROLE_COMMAND)
            add_command(page, record);
        else if (role == ROLE_SAMPLE)
            add_sample(page, curves, record);
        else if (role == ROLE_DISTURBANCE)
            add_span(page, "cltrail", OWN_WORK,
                     make_span(page, "cltrail", record_text(record, FIELD_DISTURBANCE_WHAT),
                               record->begin, record->end),
                     1);
    }
    walk_free(walk);
    ranges_finish(ranges);
}

static void free_lanes(void *, void *group, void *)
{
    g_array_unref(((struct track_group *)group)->lanes);
}

static void add_process(struct page *page, const struct source *source)
{
    page->source = source;
    page->notes = notes_read(source);
    page->groups = named_table_new();
    const GArray *phases = page->summary->phases, *blind = page->notes->blind;
    for (guint i = 0; i < phases->len; i++) {
        const struct phase *phase = &g_array_index(phases, struct phase, i);
        if (phase->process != source->index)
            continue;
        g_autofree char *label = phase_label(phase);
        add_span(
            page, "phases", PHASES,
            make_span(page, phase->period ? "phase" : "untimed", label, phase->begin, phase->end),
            1);
    }
    for (guint i = 0; i < blind->len; i++) {
        const struct span *span = &g_array_index(blind, struct span, i);
        add_span(page, "recording", OWN_WORK,
                 make_span(page, "cltrail", source->process->extracted ? "left out" : "paused",
                           span->begin, span->end),
                 1);
    }
    add_records(page);
    g_hash_table_foreach(page->groups, free_lanes, nullptr);
    g_hash_table_unref(page->groups);
    notes_free(page->notes);
}

static json_t *page_data(const struct timeline_summary *summary)
{
    struct page page = {
        .summary = summary,
        .tracks = json_array(),
        .names = json_array(),
        .name_numbers = named_table_new(),
        .span_tracks = g_ptr_array_new_with_free_func(g_free),
        .text = g_string_new(""),
    };
    json_t *processes = json_array();
    for (const struct source *source = summary->sources; source->trace; source++) {
        g_autofree char *label = source_label(source);
        json_array_append_new(processes, text_json(label));
        add_process(&page, source);
    }
    for (guint i = 0; i < page.span_tracks->len; i++) {
        struct track *track = page.span_tracks->pdata[i];
        pack_open_span(&page, track);
        g_autofree char *encoded = g_base64_encode(track->packed.data, track->packed.size);
        json_object_set_new(track->json, "spans", json_string(encoded));
        free(track->packed.data);
    }
    g_hash_table_unref(page.name_numbers);
    g_ptr_array_unref(page.span_tracks);
    g_string_free(page.text, TRUE);
    return json_pack("{sI so so so sb}", "end", (json_int_t)summary->wall_ns, "processes",
                     processes, "names", page.names, "tracks", page.tracks, "incomplete",
                     page.tracks_left_out);
}

/* With no "<", the data cannot end its element. */
static int write_escaped(const char *text, size_t size, void *out)
{
    for (const char *end = text + size; text < end;) {
        const char *stop = memchr(text, '<', end - text);
        fwrite(text, 1, (stop ? stop : end) - text, out);
        fputs(stop ? "\\u003c" : "", out);
        text = stop ? stop + 1 : end;
    }
    return 0;
}

void timeline_write_html(const struct timeline_summary *summary, FILE *out)
{
    if (!summary->call_records && !summary->command_records)
        return;
    bool several = summary->sources[1].trace;
    fprintf(out,
            "<section id=\"timeline\">\n<h2>Timeline</h2>\n<style>%s</style>\n"
            "<p id=\"timeline-help\">Scroll with Ctrl, or press + and -, to zoom. Drag to move. "
            "Double-click a span to fill the view, or the background to see it all.</p>\n"
            "<div id=\"timeline-view\"><canvas tabindex=\"0\" aria-label=\"Timeline\"></canvas>"
            "<div id=\"timeline-tip\" hidden></div></div>\n"
            "<script type=\"application/json\" id=\"timeline-data\">",
            page_style);
    json_t *data = page_data(summary);
    json_dump_callback(data, write_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(data);
    fprintf(out, "</script>\n<script>%s</script>\n", page_script);

    json_t *phases = phases_json(summary->phases);
    table_write_html(&phase_table, phases, several, out);
    json_decref(phases);
    for (const struct table *table = timeline_tables; table->key; table++)
        table_write_html(table, summary_list(summary, table->key), several, out);
    fputs("</section>\n", out);
}
