/* Divides a window of launches into loops. */
#ifndef CLTRAIL_PHASES_DIVIDE_H
#define CLTRAIL_PHASES_DIVIDE_H

#include "host/timeline/phases/loops.h"
#include "host/timeline/phases/series.h"

/* The loops cover the window: what lies between two is a loop with no period. */
GArray *divide_into_loops(struct correlator *correlator, const struct series *series);

/* A loop inside an iteration. */
struct inner_loop {
    uint32_t depth;  /* from 1; it lies in the last one listed that is less deep */
    uint32_t offset; /* from the start of that one's iteration */
    uint32_t period, iterations;
};

/* Those of a typical iteration. */
GArray *find_inner_loops(struct correlator *correlator, const struct series *series,
                         const struct loop *loop);

#endif
