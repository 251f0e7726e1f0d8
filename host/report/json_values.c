#include "host/report/json_values.h"

#include "host/analysis/memory.h"
#include "host/report/words.h"

#include <math.h>

void json_put_count(json_t *object, const char *key, double count)
{
    json_object_set_new(object, key,
                        fabs(count) < 0x1p63 ? json_integer(llround(count)) : json_figure(count));
}

json_t *json_figure(double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isfinite(value))
        return json_null();
    return json_real(
        g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.6g", value), nullptr));
}

void json_put_figure(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, json_figure(value));
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, text_json(text));
}

void json_put_place(json_t *object, const struct cltrail_kernel *kernel, struct cltrail_place place)
{
    g_autofree char *source = words_source_line(kernel, place);
    json_put_text(object, "file", place.file);
    json_put_count(object, "line", place.line);
    json_put_text(object, "source", source);
}

json_t *json_site(const struct cltrail_kernel *kernel, uint32_t site, uint32_t object)
{
    const struct cltrail_site *place = &kernel->sites[site];
    json_t *json = json_object();
    json_put_count(json, "site", site);
    json_put_place(json, kernel, place->place);
    json_put_text(json, "text", place->text);
    json_put_text(json, "function", place->function);
    json_put_text(json, "kind", cltrail_kind_name(place->kind));
    json_put_text(json, "object", site_is_access(place) ? object_name(kernel, object) : "");
    return json;
}

json_t *json_untraced(const struct workload *workload)
{
    json_t *list = json_array();
    for (guint i = 0; i < workload->untraced->len; i++) {
        const struct untraced_launches *untraced = workload->untraced->pdata[i];
        json_t *entry = json_object();
        json_put_text(entry, "kernel", untraced->name);
        json_put_count(entry, "launches", untraced->launches);
        json_put_text(entry, "reason", untraced->reason);
        json_array_append_new(list, entry);
    }
    return list;
}
