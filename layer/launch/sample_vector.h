/* A traced launch's behaviour as a vector, from a replay of some of its work-groups: how often each
 * basic block ran, as in SimPoint, and how scattered each site's accesses were. */
#ifndef CLTRAIL_LAYER_SAMPLE_VECTOR_H
#define CLTRAIL_LAYER_SAMPLE_VECTOR_H

#include "host/format/writer.h"
#include "host/ir/program.h"

/* For free. The values are means of a work-group: `blocks` counts, then sectors by site. */
struct vector {
    uint32_t blocks, size;
    float values[];
};

/* These take vectors of one kernel. A null vector is unknown, and at no distance from any. */
struct vector *vector_copy(const struct vector *vector);

/* How far `to` is from the point `share` of the way from `a` to `b`: from 0 to 1, as a part of the
 * blocks or of the sectors, whichever differ more. */
double vector_distance_along(const struct vector *to, const struct vector *a,
                             const struct vector *b, double share);

static inline double vector_distance(const struct vector *a, const struct vector *b)
{
    return vector_distance_along(a, b, b, 0);
}

/* How much more `to` does than `from`, as a part of the larger: from -1 to 1. */
double vector_growth(const struct vector *from, const struct vector *to);

/* Builds one launch's vector from about `share` of its groups; equal shares take the same groups.
 * It copies the launch and borrows the program. Null if out of memory. */
struct gauge *gauge_new(const struct ir_program *program, const struct trace_launch *launch,
                        double share);

/* Takes what trace_write_groups does. */
void gauge_add(struct gauge *gauge, uint64_t first_group, size_t count, const ct_entry *entries,
               const uint32_t *records);

/* Frees the gauge. Returns null if no group could be replayed. */
struct vector *gauge_finish(struct gauge *gauge, double *events_per_group);

#endif
