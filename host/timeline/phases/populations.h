/* Sorts a window's launches into sets of like stretches, of which some can stand for the rest. */
#ifndef CLTRAIL_PHASES_POPULATIONS_H
#define CLTRAIL_PHASES_POPULATIONS_H

#include "host/timeline/phases/loops.h"
#include "host/timeline/phases/series.h"

#define KEPT_SHARE 0.02

struct stretch {
    uint32_t first, end;
};

/* An array of arrays of struct stretch, which cover the loops' launches once. A population is
 * usually the iterations of one loop. */
GPtrArray *find_populations(const struct series *series, const GArray *loops);

#endif
