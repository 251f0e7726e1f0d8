/* A table from numbered pieces of memory to what is known of them, which is emptied all at once. */
#ifndef CLTRAIL_ANALYSIS_SHADOW_H
#define CLTRAIL_ANALYSIS_SHADOW_H

#include <glib.h>
#include <stdint.h>

struct shadow_slot {
    uint64_t number;
    uint32_t region, generation; /* the slot is empty unless that is the table's */
    void *value;
};

struct shadow {
    struct shadow_slot *slots;
    uint32_t slot_bits, generation;
    size_t count;
    GPtrArray *blocks; /* that values are cut from */
    size_t block, used;
};

void shadow_init(struct shadow *shadow);
void shadow_clear(struct shadow *shadow);

/* Forgets every value in constant time, and keeps the memory for new ones. */
void shadow_empty(struct shadow *shadow);

/* Zeroed, of at most 64 KiB, and valid until the table is emptied. */
void *shadow_allocate(struct shadow *shadow, size_t bytes);

/* Makes the value of a piece that has none. */
void *shadow_add(struct shadow *shadow, uint32_t region, uint64_t number, size_t bytes);

/* What its present values need. */
uint64_t shadow_bytes(const struct shadow *shadow);

static inline struct shadow_slot *shadow_slot(const struct shadow *shadow, uint32_t region,
                                              uint64_t number)
{
    size_t at = (number + region * UINT64_C(0x51ed27a3)) * UINT64_C(0x9e3779b97f4a7c15) >>
                (64 - shadow->slot_bits);
    struct shadow_slot *slots = shadow->slots;
    while (slots[at].generation == shadow->generation &&
           (slots[at].number != number || slots[at].region != region))
        at = (at + 1) & (((size_t)1 << shadow->slot_bits) - 1);
    return &slots[at];
}

static inline void *shadow_find(const struct shadow *shadow, uint32_t region, uint64_t number)
{
    const struct shadow_slot *slot = shadow_slot(shadow, region, number);
    return slot->generation == shadow->generation ? slot->value : nullptr;
}

#endif
