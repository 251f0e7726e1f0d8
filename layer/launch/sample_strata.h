/* Sorts one kernel's launches into strata by what is known before they run: their shape, and those
 * of their arguments that recur. Strata are in turn clustered by their vectors. */
#ifndef CLTRAIL_LAYER_SAMPLE_STRATA_H
#define CLTRAIL_LAYER_SAMPLE_STRATA_H

#include "layer/launch/launch.h"
#include "layer/launch/sample_schedule.h"

struct stratum {
    void *key;
    bool is_by_shape; /* whatever the arguments */
    struct schedule schedule;
    UT_hash_handle hh;
};

/* Null if out of memory. */
struct strata *strata_new(stand_in_writer *write);
void strata_free(struct strata *strata);

/* Null if there are too many, or no memory. A stratum lives as long as the strata. */
struct stratum *strata_find(struct strata *strata, const struct launch *launch);
struct stratum *strata_find_by_shape(struct strata *strata, const struct launch *launch);

/* As schedule_end_traced. */
void strata_end_traced(struct strata *strata, struct stratum *stratum, uint64_t launch,
                       struct vector *vector, uint64_t run);

void strata_settle(struct strata *strata);

#endif
