/* A profile, its ranked waste and the timeline, shown as text, JSON or a page. */
#ifndef CLTRAIL_REPORT_H
#define CLTRAIL_REPORT_H

#include "host/analysis/waste.h"
#include "host/text/text.h"
#include "host/timeline/timeline.h"

/* Borrows the trace, its path and the profile. */
struct report {
    struct cltrail_trace *trace;
    const char *path;
    const struct profile *profile;
    struct timeline_summary *timeline;
    GArray *wastes;
    GPtrArray *kernels; /* struct kernel_profile, the costliest first */
};

void report_init(struct report *report, struct cltrail_trace *trace, const char *path,
                 const struct profile *profile);
void report_clear(struct report *report);

/* Sentences for g_free: what was traced and how completely, and what the figures mean. */
char *report_scope(const struct report *report);
char *report_basis(const struct report *report);

/* A kernel's time. False if it is unknown, or shared with other kernels of the same name. */
bool report_kernel_time(const struct report *report, const struct kernel_profile *kernel,
                        struct kernel_time *time);

/* Without `all`, only the worst findings and the costliest kernels and sites. */
void report_print(const struct report *report, bool all, FILE *out);

/* The caller owns it. */
json_t *report_json(const struct report *report);

void report_write_html(const struct report *report, FILE *out);

#endif
