/* The phases of a run (docs/phases.md), and a small trace that stands for it. */
#ifndef CLTRAIL_PHASES_H
#define CLTRAIL_PHASES_H

#include "host/timeline/phases/divide.h"

#include <jansson.h>

enum { PHASES_LEAST_LAUNCHES = 2 * LEAST_ITERATIONS };

struct phase {
    uint32_t process;
    uint64_t first_launch, last_launch; /* as the whole trace numbers them */
    uint64_t begin, end;
    uint32_t period; /* in launches; 0 if there is none */
    uint32_t shortest, longest;
    uint64_t iterations;
    double period_ns; /* 0 if unknown */
    double confidence;
    uint32_t pattern; /* a hash of the kernels in an iteration */
    GArray *inner_loops;
};

/* Sees each window's loops, which between them cover every launch once. */
typedef void loop_visitor(void *context, const struct series *series, const GArray *loops);

/* An array of struct phase, which owns their parts. */
GArray *phases_new(void);

/* Appends a process's phases: none if it is too short, and for an extracted trace those of the
 * whole run. `visit` may be null. */
void phases_find(GArray *phases, const struct source *source, const struct notes *notes,
                 loop_visitor *visit, void *context);

/* "200 iterations of 3 launches" or "no period", for g_free. */
char *phase_label(const struct phase *phase);

json_t *phases_json(const GArray *phases);

struct extraction {
    uint64_t launches, launches_kept;
    double kernel_ns, kernel_ns_predicted;
};

/* Appends the phases too. False, with errno set, if the trace could not be written. */
bool phases_extract(GArray *phases, const struct source *source, const struct notes *notes,
                    const char *directory, struct extraction *totals);

#endif
