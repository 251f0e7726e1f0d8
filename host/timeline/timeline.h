/* What the subcommands use of a trace's timeline: its summary and its exports. */
#ifndef CLTRAIL_HOST_TIMELINE_H
#define CLTRAIL_HOST_TIMELINE_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

struct cltrail_trace;

/* Tallies, idle gaps, failures, leaks, sensors and phases. It borrows the trace. Never null. */
struct timeline_summary *timeline_summarize(struct cltrail_trace *trace);
void timeline_summary_free(struct timeline_summary *summary);

struct kernel_time {
    double total_ns; /* of all its launches, scaled to the whole run */
    bool disturbed;  /* no launch ran undisturbed, so the time includes our own cost */
};

/* False if no launch of a kernel of this name was timed. */
bool timeline_kernel_time(const struct timeline_summary *summary, const char *name,
                          struct kernel_time *time);

/* Where the time went, in at most three lines. */
void timeline_print_time(const struct timeline_summary *summary, FILE *out);
void timeline_print_details(const struct timeline_summary *summary, FILE *out);

/* An object with the keys `timeline` and `phases`. The caller owns it. */
json_t *timeline_json(const struct timeline_summary *summary);

/* Self-contained sections for the report's page. */
void timeline_write_html(const struct timeline_summary *summary, FILE *out);

/* These two leave errors in the stream, for ferror. */
void timeline_export_perfetto(struct cltrail_trace *trace, FILE *out);
void timeline_print_calls(struct cltrail_trace *trace, bool csv, FILE *out);

#endif
