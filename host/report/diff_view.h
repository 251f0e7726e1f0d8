/* Two traces side by side, and the thresholds that they fail, as text or JSON. */
#ifndef CLTRAIL_REPORT_DIFF_VIEW_H
#define CLTRAIL_REPORT_DIFF_VIEW_H

#include "host/analysis/diff.h"
#include "host/text/text.h"

struct comparison {
    const char *paths[SIDES];
    const struct profile *profiles[SIDES];
    const struct diff *diff;
    double thresholds[METRIC_COUNT]; /* shares; infinite where there is none */
};

/* Thresholds passed by a kernel or the total. With any threshold set, a kernel that the new trace
 * launches but has no events of counts too, since it could hide a regression. */
guint diff_failure_count(const struct comparison *comparison);

/* Without `all`, only the largest changes. */
void diff_print(const struct comparison *comparison, bool all, FILE *out);

/* The caller owns it. */
json_t *diff_json(const struct comparison *comparison);

#endif
