#include "host/analysis/shadow.h"

#include <string.h>

enum { BLOCK_BYTES = 64 << 10, FIRST_SLOT_BITS = 4, SLOTS_PER_VALUE = 2 };

void shadow_init(struct shadow *shadow)
{
    *shadow = (struct shadow){.slots = g_new0(struct shadow_slot, 1 << FIRST_SLOT_BITS),
                              .slot_bits = FIRST_SLOT_BITS,
                              .generation = 1,
                              .blocks = g_ptr_array_new_with_free_func(g_free)};
}

void shadow_clear(struct shadow *shadow)
{
    g_free(shadow->slots);
    g_ptr_array_unref(shadow->blocks);
}

void shadow_empty(struct shadow *shadow)
{
    shadow->count = shadow->block = shadow->used = 0;
    if (++shadow->generation == 0) {
        shadow_clear(shadow);
        shadow_init(shadow);
    }
}

void *shadow_allocate(struct shadow *shadow, size_t bytes)
{
    bytes = (bytes + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    if (shadow->used + bytes > BLOCK_BYTES) {
        shadow->block++;
        shadow->used = 0;
    }
    if (shadow->block == shadow->blocks->len)
        g_ptr_array_add(shadow->blocks, g_malloc(BLOCK_BYTES));
    char *start = (char *)shadow->blocks->pdata[shadow->block] + shadow->used;
    shadow->used += bytes;
    return memset(start, 0, bytes);
}

void *shadow_add(struct shadow *shadow, uint32_t region, uint64_t number, size_t bytes)
{
    size_t slot_count = (size_t)1 << shadow->slot_bits;
    if (++shadow->count * SLOTS_PER_VALUE > slot_count) {
        g_autofree struct shadow_slot *old = shadow->slots;
        shadow->slots = g_new0(struct shadow_slot, (size_t)1 << ++shadow->slot_bits);
        for (size_t i = 0; i < slot_count; i++)
            if (old[i].generation == shadow->generation)
                *shadow_slot(shadow, old[i].region, old[i].number) = old[i];
    }
    struct shadow_slot *slot = shadow_slot(shadow, region, number);
    *slot =
        (struct shadow_slot){number, region, shadow->generation, shadow_allocate(shadow, bytes)};
    return slot->value;
}

uint64_t shadow_bytes(const struct shadow *shadow)
{
    return shadow->block * BLOCK_BYTES + shadow->used +
           shadow->count * 2 * SLOTS_PER_VALUE * sizeof(struct shadow_slot);
}
