/* What `check` found, as text or JSON. */
#ifndef CLTRAIL_REPORT_CHECK_VIEW_H
#define CLTRAIL_REPORT_CHECK_VIEW_H

#include "host/analysis/check.h"
#include "host/text/text.h"

void check_print(const struct check *check, const char *trace_path, FILE *out);

/* The caller owns it. */
json_t *check_json(const struct check *check, const char *trace_path);

#endif
