/* A reuse distance is the number of other lines used since a line's last use. */
#ifndef CLTRAIL_ANALYSIS_REUSE_H
#define CLTRAIL_ANALYSIS_REUSE_H

#include <stddef.h>
#include <stdint.h>

/* Lines further back than REUSE_HORIZON may be forgotten. */
enum { REUSE_HORIZON_BITS = 20, REUSE_HORIZON = 1 << REUSE_HORIZON_BITS };
#define REUSE_NEVER UINT32_MAX

struct reuse *reuse_new(void);
void reuse_free(struct reuse *reuse);

/* Uses the lines in turn. Each gets its distance, or REUSE_NEVER for a first use or one past the
 * horizon. */
void reuse_distances(struct reuse *reuse, const uint64_t *lines, size_t count, uint32_t *distances);

#endif
