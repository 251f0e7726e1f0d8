/* Chooses the iterations that stand for a run. */
#ifndef CLTRAIL_PHASES_CHOOSE_H
#define CLTRAIL_PHASES_CHOOSE_H

#include "host/timeline/phases/phases.h"

/* Launches that are kept, with the commands and calls from the first of them up to the next launch.
 */
struct excerpt {
    uint64_t first_launch, end_launch;
    uint64_t new_first_launch; /* set when it is copied */
    uint64_t first_command, end_command;
    uint64_t begin, end;
    double weight;
};

struct choice {
    GArray *excerpts; /* in order */
    struct extraction *totals;
    uint64_t first_command, last_command; /* of the first launch and the last */
};

/* A loop_visitor, whose context is a choice. */
void choose_excerpts(void *context, const struct series *series, const GArray *loops);

#endif
