/* Sets of time, as arrays of spans. */
#ifndef CLTRAIL_TIMELINE_SPANS_H
#define CLTRAIL_TIMELINE_SPANS_H

#include <glib.h>
#include <stdint.h>

struct span {
    uint64_t begin, end;
    uint64_t covered_before; /* by the earlier spans */
};

GArray *spans_new(void);

/* In any order. Past a million, the nearest are joined. */
void spans_add(GArray *spans, uint64_t begin, uint64_t end);

/* A dilation by `radius` and then an erosion: sorts the spans, and joins those that are at most
 * twice that apart. Needed before spans_overlap. */
void spans_close(GArray *spans, uint64_t radius);

uint64_t spans_overlap(const GArray *spans, uint64_t begin, uint64_t end);

#endif
