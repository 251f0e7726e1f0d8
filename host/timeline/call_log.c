/* `dump --calls`: each process's calls and ranges, in the order in which they returned. */
#include "host/text/text.h"
#include "host/timeline/call_text.h"
#include "host/timeline/timeline.h"

/* Most lines are plain, and are passed on as they are. */
static void append_made_safe(GString *line, const GString *text, bool csv)
{
    bool plain = true;
    for (size_t i = 0; i < text->len; i++)
        plain &= text->str[i] >= ' ' && text->str[i] <= '~';
    g_autofree char *safe = csv ? text_csv(text->str) : plain ? nullptr : text_safe(text->str);
    g_string_append(line, safe ? safe : text->str);
}

static void format_line(GString *line, GString *scratch, const struct source *source,
                        const struct record *record, bool csv)
{
    bool is_call = role_is_call(record->schema->role);
    g_string_truncate(scratch, 0);
    if (is_call)
        append_arguments(scratch, record);
    else if (record->schema->role == ROLE_RANGE_BEGIN)
        g_string_append(scratch, record_text(record, FIELD_RANGE_NAME));

    append_decimal(line, source->process->pid);
    g_string_append_c(line, csv ? ',' : '/');
    append_decimal(line, record->thread);
    g_string_append(line, csv ? "," : "  ");
    append_fixed(line, record->begin, csv ? 0 : 9);
    g_string_append(line, csv ? "," : " s  ");
    if (csv) {
        append_decimal(line, record->end - record->begin);
        g_string_append_c(line, ',');
    }
    g_string_append(line, record->schema->name);
    g_string_append_c(line, csv ? ',' : '(');
    append_made_safe(line, scratch, csv);
    g_string_append(line, csv ? "," : is_call ? ") = " : ")");
    if (is_call)
        append_status(line, call_status(record));
    if (is_call && !csv) {
        g_string_append(line, "  ");
        append_fixed(line, record->end - record->begin, 3);
        g_string_append(line, " us");
    }
    g_string_append_c(line, '\n');
}

void timeline_print_calls(struct cltrail_trace *trace, bool csv, FILE *out)
{
    g_autofree struct source *sources = sources_open(trace);
    g_autoptr(GString) line = g_string_new("");
    g_autoptr(GString) scratch = g_string_new("");
    if (csv)
        fputs("pid,thread,start_ns,duration_ns,function,arguments,status\n", out);
    for (const struct source *source = sources; source->trace; source++) {
        struct walk *walk = walk_new(source, WALK_CALLS);
        for (const struct record *record; !ferror(out) && (record = walk_next(walk));) {
            format_line(g_string_truncate(line, 0), scratch, source, record, csv);
            fwrite(line->str, 1, line->len, out);
        }
        walk_free(walk);
    }
}
