/* A sparse record of which bytes were touched, and of how many were asked of each 64-byte line. */
#ifndef CLTRAIL_ANALYSIS_FOOTPRINT_H
#define CLTRAIL_ANALYSIS_FOOTPRINT_H

#include <stdatomic.h>
#include <stdint.h>

enum { FOOTPRINT_LINE_BYTES = 64 };

struct footprint_summary {
    double unique_bytes;
    double requested_bytes; /* fewer than were added, if the allowance ran out */
    double entropy;         /* in bits, of the line that a requested byte lies in */
};

/* Starts zeroed but for `allowance`: the bytes of memory left to all footprints that share it. When
 * that is spent, accesses to new regions are left out. */
struct footprint {
    atomic_llong *allowance;
    struct footprint_slot *slots;
    uint32_t slot_bits, page_count;
    struct footprint_counters *counters;
    uint64_t scattered; /* accesses added one by one */
    bool summarised;
    struct footprint_summary summary;
};

/* A range of bytes, each asked for `times` times. */
void footprint_add(struct footprint *footprint, uint64_t address, uint64_t bytes, uint64_t times);

/* An access of `bytes` at `start` plus each offset. `size` is the object's, or 0 if unknown. */
void footprint_add_each(struct footprint *footprint, uint64_t start, uint64_t size,
                        const int64_t *offsets, uint32_t count, uint32_t bytes);

/* Adds `from` to `into`, and leaves it empty. */
void footprint_move(struct footprint *into, struct footprint *from);
void footprint_clear(struct footprint *footprint);
struct footprint_summary footprint_summary(struct footprint *footprint);

#endif
