/* The report as one page. Text from the trace reaches it only as JSON, which page.js shows through
 * text nodes. */
#include "host/analysis/picture.h"
#include "host/report/json_values.h"
#include "host/report/report.h"
#include "host/report/words.h"

#include <math.h>

static const char page_style[] = {
#embed "page.css" suffix(, )
    0};

static const char page_script[] = {
#embed "page.js" suffix(, )
    0};

enum { KERNELS_DRAWN = 12, PLOT_LEVELS = 7 };

/* Source is shown this far around a line with a site or a statement. */
enum { CONTEXT_LINES = 3 };

static const double picture_share = 0.4; /* of the budget */

/* A digit for each cell, by rows: 0 for no access, and up to PLOT_LEVELS on a logarithmic scale. */
static json_t *levels_json(const struct plot *plot, const float cells[PLOT_ROWS][PLOT_COLUMNS])
{
    float most = 0;
    for (int row = 0; row < PLOT_ROWS; row++)
        for (uint32_t column = 0; column < plot->columns; column++)
            most = fmaxf(most, cells[row][column]);
    char digits[PLOT_ROWS * PLOT_COLUMNS];
    size_t length = 0;
    for (int row = 0; most > 0 && row < PLOT_ROWS; row++)
        for (uint32_t column = 0; column < plot->columns; column++)
            digits[length++] =
                (char)('0' + ceilf(PLOT_LEVELS * (log1pf(cells[row][column]) / log1pf(most))));
    return json_stringn(digits, length);
}

static json_t *plot_json(const struct plot *plot)
{
    if (plot->lowest >= plot->highest)
        return json_null();
    return json_pack("{sI sI si si so so}", "lowest", (json_int_t)plot->lowest, "highest",
                     (json_int_t)plot->highest, "columns", plot->columns, "rows", PLOT_ROWS,
                     "reads", levels_json(plot, plot->reads), "writes",
                     levels_json(plot, plot->writes));
}

static json_t *picture_json(const struct cltrail_kernel *kernel, const struct picture *picture)
{
    json_t *events = json_array(), *groups = json_array(), *objects = json_array();
    for (uint32_t cell = 0; cell < picture->columns * picture->rows; cell++) {
        json_array_append_new(events, json_integer((json_int_t)picture->events[cell]));
        json_array_append_new(groups, json_integer((json_int_t)picture->cell_groups[cell]));
    }
    for (guint i = 0; i < picture->objects->len; i++) {
        const struct object_plots *plots = picture->objects->pdata[i];
        json_array_append_new(objects, json_pack("{so so so}", "name",
                                                 text_json(object_name(kernel, plots->object)),
                                                 "by_group", plot_json(&plots->by_group), "by_lane",
                                                 plot_json(&plots->by_lane)));
    }
    return json_pack("{sI sI sI si si si so so so}", "launch", (json_int_t)picture->launch, "group",
                     (json_int_t)picture->group, "groups", (json_int_t)picture->groups, "items",
                     picture->group_items, "columns", picture->columns, "rows", picture->rows,
                     "events", events, "cell_groups", groups, "objects", objects);
}

/* Files by name, each with its lines by number. */
static void add_lines(json_t *files, const struct cltrail_kernel *kernel,
                      struct cltrail_place place, uint32_t context)
{
    const struct cltrail_source *source = cltrail_source(kernel, place.file);
    if (!source)
        return;
    g_autofree char *name = g_utf8_make_valid(place.file, -1);
    json_t *lines = json_object_get(files, name);
    if (!lines)
        json_object_set_new(files, name, lines = json_object());
    uint64_t last = MIN((uint64_t)place.line + context, source->line_count);
    for (uint64_t line = MAX(place.line, context + 1) - context; line <= last; line++) {
        char key[24];
        snprintf(key, sizeof key, "%u", (unsigned)line);
        if (!json_object_get(lines, key))
            json_put_text(lines, key, source->lines[line - 1]);
    }
}

static json_t *sources_json(const struct cltrail_kernel *kernel)
{
    json_t *files = json_object();
    add_lines(files, kernel, kernel->place, 1);
    for (uint32_t site = 0; site < kernel->site_count; site++)
        add_lines(files, kernel, kernel->sites[site].place, CONTEXT_LINES);
    for (uint32_t block = 0; block < kernel->block_count; block++)
        for (uint32_t i = 0; i < kernel->blocks[block].place_count; i++)
            add_lines(files, kernel, kernel->blocks[block].places[i], CONTEXT_LINES);
    return files;
}

static char *time_text(const struct report *report)
{
    char *text = nullptr;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (stream) {
        timeline_print_time(report->timeline, stream);
        fclose(stream);
    }
    return text;
}

static json_t *page_json(const struct report *report)
{
    json_t *json = report_json(report), *kernels = json_object_get(json, "kernels");
    g_autofree char *basis = report_basis(report), *time = time_text(report);
    json_object_del(json, "timeline");
    json_object_del(json, "phases");
    json_put_text(json, "path", report->path);
    json_put_text(json, "basis", basis);
    json_put_text(json, "time", time ? time : "");
    double effort = picture_share * fmin(report->profile->budget, PROFILE_USUAL_BUDGET);
    guint drawn = MIN(report->kernels->len, KERNELS_DRAWN);
    for (guint i = 0; i < report->profile->kernels->len; i++) {
        const struct kernel_profile *kernel = report->profile->kernels->pdata[i];
        json_t *entry = json_array_get(kernels, i);
        g_autofree char *coverage = words_coverage(kernel);
        json_put_text(entry, "coverage_note", coverage ? coverage : "");
        json_object_set_new(entry, "sources", sources_json(kernel->kernel));
        struct picture *picture = nullptr;
        for (guint rank = 0; rank < drawn; rank++)
            if (report->kernels->pdata[rank] == kernel)
                picture = picture_draw(report->trace, kernel, effort / drawn);
        if (picture) {
            json_object_set_new(entry, "picture", picture_json(kernel->kernel, picture));
            picture_free(picture);
        }
    }
    return json;
}

/* In JSON these can occur only within strings, where an escape means the same. */
static int write_inert(const char *text, size_t length, void *out)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] == '<' || text[i] == '>' || text[i] == '&')
            fprintf(out, "\\u%04x", text[i]);
        else
            fputc(text[i], out);
    return 0;
}

void report_write_html(const struct report *report, FILE *out)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
            "<title>cltrail report</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n"
            "<noscript>This page draws itself with JavaScript.</noscript>\n"
            "<div id=\"report\"></div>\n",
            page_style);
    timeline_write_html(report->timeline, out);
    fputs("</main>\n<script type=\"application/json\" id=\"report-data\">", out);
    json_t *json = page_json(report);
    json_dump_callback(json, write_inert, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(json);
    fprintf(out, "</script>\n<script>\n%s</script>\n</body>\n</html>\n", page_script);
}
