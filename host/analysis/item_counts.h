/* A count for each work-item of a group, kept as planes of bits: plane p is a mask of the
 * work-items whose count has bit p. Counting a batch thus takes a few operations for 64 work-items.
 */
#ifndef CLTRAIL_ANALYSIS_ITEM_COUNTS_H
#define CLTRAIL_ANALYSIS_ITEM_COUNTS_H

#include "host/analysis/lanes.h"

#include <stddef.h>

enum { COUNT_PLANES = 40 }; /* enough for the longest replay */

struct item_counts {
    uint64_t bound; /* no count is above it */
    size_t rows;
    mask_row planes[]; /* for each row of the mask, from the lowest bit */
};

size_t item_counts_bytes(uint32_t items);

/* All are 0. Free it with g_free. */
struct item_counts *item_counts_new(uint32_t items);

static inline void item_counts_add_one(struct item_counts *counts, const mask_row *mask)
{
    size_t depth = 64 - (size_t)__builtin_clzll(++counts->bound);
    for (size_t row = 0; row < counts->rows && depth <= COUNT_PLANES; row++) {
        mask_row carry = mask[row], *plane = counts->planes + row * COUNT_PLANES;
        for (size_t bit = 0; bit < depth; bit++) {
            plane[bit] ^= carry;
            carry &= ~plane[bit];
        }
    }
}

/* Returns the largest count, adds them all to `sums` unless that is null, and clears them. */
uint64_t item_counts_take(struct item_counts *counts, struct item_counts *sums);

#endif
