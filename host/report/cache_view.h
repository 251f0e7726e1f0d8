/* A cache simulation, as text or JSON. */
#ifndef CLTRAIL_REPORT_CACHE_VIEW_H
#define CLTRAIL_REPORT_CACHE_VIEW_H

#include "host/analysis/locality.h"
#include "host/text/text.h"

/* Without `all`, only the kernels and sites with the most misses. */
void cache_print(const struct locality *locality, const struct hierarchy *hierarchy, bool all,
                 FILE *out);

/* The caller owns it. */
json_t *cache_json(const struct locality *locality, const struct hierarchy *hierarchy);

#endif
