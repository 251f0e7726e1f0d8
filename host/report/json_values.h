/* Pieces that the JSON of several commands shares. The caller owns what is returned. */
#ifndef CLTRAIL_REPORT_JSON_VALUES_H
#define CLTRAIL_REPORT_JSON_VALUES_H

#include "host/analysis/workload.h"
#include "host/text/text.h"

/* Rounded to a whole number, which a scaled total need not be. */
void json_put_count(json_t *object, const char *key, double count);

/* Rounded to six digits; null for NAN. */
json_t *json_figure(double value);
void json_put_figure(json_t *object, const char *key, double value);

void json_put_text(json_t *object, const char *key, const char *text);

/* `file`, `line` and that line's `source`. */
void json_put_place(json_t *object, const struct cltrail_kernel *kernel,
                    struct cltrail_place place);

/* `site`, its place, `text`, `function`, `kind` and `object`. */
json_t *json_site(const struct cltrail_kernel *kernel, uint32_t site, uint32_t object);

/* A list of `{kernel, launches, reason}`. */
json_t *json_untraced(const struct workload *workload);

#endif
