#include "host/timeline/event_writer.h"

#include "host/text/text.h"
#include "host/timeline/call_text.h"

#include <math.h>

enum { BUFFER_BYTES = 1 << 16 };

struct event_writer event_writer_begin(FILE *out)
{
    return (struct event_writer){
        .out = out, .text = g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[")};
}

static void end_event(struct event_writer *writer, size_t buffered)
{
    if (writer->has_events)
        g_string_append(writer->text, writer->in_arguments ? "}}" : "}");
    writer->in_arguments = false;
    if (writer->text->len >= buffered) {
        fwrite(writer->text->str, 1, writer->text->len, writer->out);
        g_string_truncate(writer->text, 0);
    }
}

void event_writer_end(struct event_writer *writer)
{
    end_event(writer, 0);
    fputs("\n]}\n", writer->out);
    g_string_free(writer->text, TRUE);
}

static void add_key(struct event_writer *writer, const char *key)
{
    GString *text = writer->text;
    if (text->str[text->len - 1] != '{')
        g_string_append_c(text, ',');
    g_string_append_c(text, '"');
    g_string_append(text, key);
    g_string_append_c(text, '"');
    g_string_append_c(text, ':');
}

void event_text(struct event_writer *writer, const char *key, const char *text)
{
    add_key(writer, key);
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' && text[plain] != '\\')
        plain++;
    if (!text[plain]) {
        g_string_append_c(writer->text, '"');
        g_string_append_len(writer->text, text, (gssize)plain);
        g_string_append_c(writer->text, '"');
        return;
    }
    json_t *string = text_json(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_append(writer->text, quoted ? quoted : "\"\"");
    free(quoted);
    json_decref(string);
}

void event_number(struct event_writer *writer, const char *key, uint64_t number)
{
    add_key(writer, key);
    append_decimal(writer->text, number);
}

void event_microseconds(struct event_writer *writer, const char *key, uint64_t ns)
{
    add_key(writer, key);
    append_fixed(writer->text, ns, 3);
}

void event_real(struct event_writer *writer, const char *key, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE] = "null";
    add_key(writer, key);
    if (isfinite(number))
        g_ascii_formatd(digits, sizeof digits, "%.9g", number);
    g_string_append(writer->text, digits);
}

void event_arguments(struct event_writer *writer)
{
    g_string_append(writer->text, ",\"args\":{");
    writer->in_arguments = true;
}

void event_begin(struct event_writer *writer, char phase, const char *category, const char *name,
                 uint64_t track, uint64_t time)
{
    end_event(writer, BUFFER_BYTES);
    g_string_append(writer->text, writer->has_events ? ",\n{" : "\n{");
    writer->has_events = true;
    event_text(writer, "ph", (char[]){phase, 0});
    event_text(writer, "cat", category);
    event_text(writer, "name", name);
    event_number(writer, "pid", writer->pid);
    event_number(writer, "tid", track);
    event_microseconds(writer, "ts", time);
}

void event_span(struct event_writer *writer, const char *category, const char *name, uint64_t track,
                uint64_t begin, uint64_t end)
{
    event_begin(writer, 'X', category, name, track, begin);
    event_microseconds(writer, "dur", end - begin);
}

void event_arrow(struct event_writer *writer, char phase, const char *name, uint64_t id,
                 uint64_t track, uint64_t time)
{
    event_begin(writer, phase, "flow", name, track, time);
    event_number(writer, "id", id);
    if (phase == 'f')
        event_text(writer, "bp", "e");
}

void event_name(struct event_writer *writer, uint64_t track, const char *name, uint64_t order)
{
    event_begin(writer, 'M', "__metadata", track ? "thread_name" : "process_name", track, 0);
    event_arguments(writer);
    event_text(writer, "name", name);
    event_begin(writer, 'M', "__metadata", track ? "thread_sort_index" : "process_sort_index",
                track, 0);
    event_arguments(writer);
    event_number(writer, "sort_index", order);
}
