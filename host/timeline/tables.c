#include "host/timeline/tables.h"

#include "host/text/text.h"

enum { ROWS_IN_HTML = 200, CELL_CHARACTERS = 48 };

static char *scaled(double value, const char *const *units)
{
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    return g_strdup_printf(value >= 999.5 ? "%.0f %s" : "%.3g %s", value, *units);
}

char *duration_text(double ns)
{
    return scaled(ns, (const char *[]){"ns", "us", "ms", "s", nullptr});
}

static char *as_text(const json_t *value)
{
    return text_safe(json_string_value(value));
}

static char *as_count(const json_t *value)
{
    return g_strdup_printf("%.0f", json_number_value(value));
}

static char *as_count_if_any(const json_t *value)
{
    return json_number_value(value) ? as_count(value) : g_strdup("");
}

static char *as_time(const json_t *value)
{
    return duration_text(json_number_value(value));
}

static char *as_moment(const json_t *value)
{
    return g_strdup_printf("%.6f s", json_number_value(value) / 1e9);
}

static char *as_size(const json_t *value)
{
    return json_integer_value(value) > 0 ? text_size(json_integer_value(value)) : g_strdup("");
}

static char *as_rate(const json_t *value)
{
    return scaled(json_number_value(value),
                  (const char *[]){"B/s", "kB/s", "MB/s", "GB/s", "TB/s", nullptr});
}

static char *as_power(const json_t *value)
{
    return g_strdup_printf("%.1f W", json_number_value(value));
}

static char *as_energy(const json_t *value)
{
    return scaled(json_number_value(value) * 1e3, (const char *[]){"mJ", "J", "kJ", "MJ", nullptr});
}

static char *as_share(const json_t *value)
{
    return g_strdup_printf("%.0f%%", 100 * json_number_value(value));
}

static char *as_share_if_any(const json_t *value)
{
    return json_number_value(value) ? as_share(value) : g_strdup("");
}

static char *as_ratio(const json_t *value)
{
    return g_strdup_printf("%.2fx", json_number_value(value));
}

static char *as_disturbed(const json_t *value)
{
    return g_strdup(json_is_true(value) ? "disturbed by tracing" : "");
}

/* "8 x 12 (10 x 1)": iterations, times launches in each, and the loops inside those. */
static char *as_nesting(const json_t *value)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *loop = json_array_get(value, i);
        g_autofree char *inner = as_nesting(json_object_get(loop, "nested"));
        g_string_append_printf(text, "%s%.0f x %.0f", i ? ", " : "",
                               json_number_value(json_object_get(loop, "iterations")),
                               json_number_value(json_object_get(loop, "period_launches")));
        if (*inner)
            g_string_append_printf(text, " (%s)", inner);
    }
    return g_string_free(text, FALSE);
}

/* clang-format off */
#define PROCESS {"process", "process", as_count}
#define TIMES {"total_ns", "total", as_time}, {"mean_ns", "mean", as_time}, \
              {"min_ns", "min", as_time}, {"max_ns", "max", as_time}

const struct table timeline_tables[] = {
    {"kernels", "Time by kernel", 10, {
        {"name", "kernel", as_text}, {"launches", "launches", as_count}, TIMES,
        {"power_w", "power", as_power}, {"energy_j", "energy", as_energy},
        {"disturbed", "", as_disturbed}}},
    {"work_groups", "Work-groups, in ticks of the device's clock", 10, {
        {"kernel", "kernel", as_text}, {"launch", "launch", as_count},
        {"groups", "groups", as_count}, {"median_ticks", "median", as_count},
        {"max_ticks", "longest", as_count}, {"slowest_group", "group", as_count},
        {"tail", "tail", as_share}, {"units", "units", as_count},
        {"unit_imbalance", "busiest", as_ratio}}},
    {"marks", "Marks, in ticks from their work-group's start", 10, {
        {"kernel", "kernel", as_text}, {"mark", "mark", as_text}, {"count", "count", as_count},
        {"mean_ticks", "mean", as_count}, {"min_ticks", "min", as_count},
        {"max_ticks", "max", as_count}}},
    {"transfers", "Transfers", 10, {
        {"kind", "kind", as_text}, {"count", "count", as_count}, {"bytes", "bytes", as_size},
        {"total_ns", "total", as_time}, {"bytes_per_second", "bandwidth", as_rate}}},
    {"calls", "Time by call", 10, {
        {"function", "function", as_text}, {"count", "calls", as_count}, TIMES,
        {"failed", "failed", as_count_if_any}}},
    {"builds", "Longest builds", 3, {
        PROCESS, {"function", "function", as_text}, {"start_ns", "at", as_moment},
        {"duration_ns", "took", as_time}, {"status", "status", as_text},
        {"options", "options", as_text}}},
    {"ranges", "The app's ranges", 10, {
        {"name", "range", as_text}, {"count", "count", as_count}, TIMES}},
    {"devices", "Devices, from their first command to their last", 16, {
        PROCESS, {"device", "device", as_count}, {"name", "name", as_text},
        {"commands", "commands", as_count}, {"busy_ns", "busy", as_time},
        {"idle_ns", "idle", as_time}, {"starved_ns", "with nothing enqueued", as_time}}},
    {"idle_gaps", "Longest idle gaps", 5, {
        PROCESS, {"start_ns", "at", as_moment}, {"duration_ns", "idle", as_time},
        {"after", "after", as_text}, {"before", "before", as_text}, {"cause", "cause", as_text}}},
    {"sensors", "Sensors", 24, {
        PROCESS, {"device", "device", as_count}, {"quantity", "sensor", as_text},
        {"reading", "reading", as_text}, {"source", "source", as_text}}},
    {"failed_calls", "Failed calls", 10, {
        {"function", "function", as_text}, {"status", "status", as_text},
        {"count", "count", as_count}, {"first_ns", "first at", as_moment},
        {"arguments", "its arguments", as_text}}},
    {"failed_commands", "Commands that failed, or were unfinished at exit", 10, {
        {"name", "command", as_text}, {"status", "status", as_text}, {"count", "count", as_count},
        {"first_ns", "first at", as_moment}}},
    {"leaks", "Objects not released at exit", 10, {
        {"kind", "kind", as_text}, {"created_by", "created by", as_text},
        {"count", "count", as_count}, {"bytes", "bytes", as_size},
        {"first_ns", "first at", as_moment}}},
    {"disturbances", "cltrail's own work", 10, {
        {"what", "work", as_text}, {"count", "count", as_count}, TIMES}},
    {0},
};

const struct table phase_table = {"phases", "Phases", 20, {
    PROCESS, {"first_launch", "from launch", as_count}, {"last_launch", "to", as_count},
    {"start_ns", "at", as_moment}, {"duration_ns", "took", as_time},
    {"period", "period", as_text}, {"period_ns", "every", as_time},
    {"iterations", "iterations", as_count_if_any}, {"confidence", "confidence", as_share_if_any},
    {"nested", "inner loops", as_nesting}}};
/* clang-format on */

/* A table's text: the headings, then each row. */
struct cells {
    size_t row_count, column_count;
    const struct column *columns[TABLE_COLUMNS];
    GPtrArray *texts[TABLE_COLUMNS];
};

static struct cells make_cells(const struct table *table, const json_t *rows, size_t limit,
                               bool several_processes)
{
    struct cells cells = {.row_count = MIN(json_array_size(rows), limit)};
    for (size_t i = 0; i < TABLE_COLUMNS && table->columns[i].key; i++) {
        const struct column *column = &table->columns[i];
        GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
        bool is_used = false;
        g_ptr_array_add(texts, g_strdup(column->heading));
        for (size_t row = 0; row < cells.row_count; row++) {
            const json_t *value = json_object_get(json_array_get(rows, row), column->key);
            char *text = !value || json_is_null(value) ? g_strdup("") : column->format(value);
            is_used |= *text != 0;
            g_ptr_array_add(texts, text);
        }
        if (is_used && (several_processes || strcmp(column->key, "process") != 0)) {
            cells.columns[cells.column_count] = column;
            cells.texts[cells.column_count++] = texts;
        } else {
            g_ptr_array_unref(texts);
        }
    }
    return cells;
}

static void clear_cells(struct cells *cells)
{
    for (size_t i = 0; i < cells->column_count; i++)
        g_ptr_array_unref(cells->texts[i]);
}

static bool is_numeric(const struct column *column)
{
    return column->format != as_text && column->format != as_nesting &&
           column->format != as_disturbed;
}

static void print_cell(GString *line, const char *text, long width, bool at_right)
{
    long length = g_utf8_strlen(text, -1);
    g_string_append_printf(line, "  %*s", at_right ? (int)MAX(width - length, 0) : 0, "");
    if (length > width) {
        g_string_append_len(line, text, g_utf8_offset_to_pointer(text, width - 3) - text);
        g_string_append(line, "...");
    } else {
        g_string_append_printf(line, "%s%*s", text, at_right ? 0 : (int)(width - length), "");
    }
}

void table_print(const struct table *table, const json_t *rows, bool several_processes, FILE *out)
{
    struct cells cells = make_cells(table, rows, table->rows_in_text, several_processes);
    long widths[TABLE_COLUMNS] = {};
    for (size_t i = 0; i < cells.column_count; i++) {
        for (size_t row = 0; row <= cells.row_count; row++)
            widths[i] = MAX(widths[i], g_utf8_strlen(cells.texts[i]->pdata[row], -1));
        widths[i] = MIN(widths[i], (i + 1 < cells.column_count ? 1 : 8) * CELL_CHARACTERS);
    }
    if (cells.row_count && table->title)
        fprintf(out, "\n%s\n", table->title);
    g_autoptr(GString) line = g_string_new("");
    for (size_t row = 0; cells.row_count && row <= cells.row_count; row++) {
        g_string_truncate(line, 0);
        for (size_t i = 0; i < cells.column_count; i++)
            print_cell(line, cells.texts[i]->pdata[row], widths[i], is_numeric(cells.columns[i]));
        fprintf(out, "%s\n", g_strchomp(line->str));
    }
    if (json_array_size(rows) > cells.row_count)
        fprintf(out, "  and %zu more in --json\n", json_array_size(rows) - cells.row_count);
    clear_cells(&cells);
}

void table_write_html(const struct table *table, const json_t *rows, bool several_processes,
                      FILE *out)
{
    if (!json_array_size(rows))
        return;
    struct cells cells = make_cells(table, rows, ROWS_IN_HTML, several_processes);
    fprintf(out, "<h3>%s</h3>\n<table>\n", table->title);
    for (size_t row = 0; row <= cells.row_count; row++) {
        fputs("<tr>", out);
        for (size_t i = 0; i < cells.column_count; i++) {
            g_autofree char *text = g_markup_escape_text(cells.texts[i]->pdata[row], -1);
            fprintf(out, "<t%c%s>%s", row ? 'd' : 'h',
                    is_numeric(cells.columns[i]) ? " class=\"n\"" : "", text);
        }
        fputc('\n', out);
    }
    fputs("</table>\n", out);
    if (json_array_size(rows) > cells.row_count)
        fprintf(out, "<p>And %zu more in <code>report --json</code>.</p>\n",
                json_array_size(rows) - cells.row_count);
    clear_cells(&cells);
}
