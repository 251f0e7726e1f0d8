#include "host/analysis/item_counts.h"

#include <glib.h>

size_t item_counts_bytes(uint32_t items)
{
    return sizeof(struct item_counts) + mask_rows(items) * COUNT_PLANES * sizeof(mask_row);
}

struct item_counts *item_counts_new(uint32_t items)
{
    struct item_counts *counts = g_malloc0(item_counts_bytes(items));
    counts->rows = mask_rows(items);
    return counts;
}

static size_t depth_of(const struct item_counts *counts)
{
    return MIN(g_bit_storage(counts->bound), COUNT_PLANES);
}

static inline uint64_t largest_in_row(const mask_row *plane, size_t depth)
{
    mask_row leaders = ~(mask_row){};
    uint64_t largest = 0;
    while (depth-- > 0) {
        mask_row ahead = leaders & plane[depth];
        bool any = ahead[0] | ahead[1] | ahead[2] | ahead[3];
        leaders = ahead | (leaders & ((uint64_t)any - 1));
        largest = 2 * largest + any;
    }
    return largest;
}

static inline void add_row(mask_row *sum, const mask_row *plane, size_t depth)
{
    mask_row carry = {};
    for (size_t bit = 0; bit < depth; bit++) {
        mask_row either = sum[bit] ^ plane[bit], both = sum[bit] & plane[bit];
        sum[bit] = either ^ carry;
        carry = both | (either & carry);
    }
}

VECTORISED uint64_t item_counts_take(struct item_counts *counts, struct item_counts *sums)
{
    size_t depth = depth_of(counts);
    uint64_t largest = 0;
    if (sums)
        sums->bound += counts->bound;
    for (size_t row = 0; row < counts->rows; row++) {
        mask_row *plane = counts->planes + row * COUNT_PLANES;
        uint64_t own = largest_in_row(plane, depth);
        largest = MAX(largest, own);
        if (sums)
            add_row(sums->planes + row * COUNT_PLANES, plane, depth_of(sums));
        for (size_t bit = 0; bit < depth; bit++)
            plane[bit] = (mask_row){};
    }
    counts->bound = 0;
    return largest;
}
