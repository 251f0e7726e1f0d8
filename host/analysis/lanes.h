/* What code that loops over a batch's lanes needs. */
#ifndef CLTRAIL_ANALYSIS_LANES_H
#define CLTRAIL_ANALYSIS_LANES_H

#include <stdint.h>

enum { MAX_GROUP_ITEMS = UINT16_MAX + 1 };

/* Part of a mask, which has a bit for each work-item. */
enum { ROW_WORDS = 4, ROW_ITEMS = 64 * ROW_WORDS };
typedef uint64_t mask_row __attribute__((vector_size(8 * ROW_WORDS), aligned(8), may_alias));

static inline uint64_t mask_rows(uint32_t items)
{
    return (items + ROW_ITEMS - 1) / ROW_ITEMS;
}

/* Compiles a function again for AVX2 and AVX-512, to be chosen when the program loads. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED                                                                                 \
    __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4"), flatten))
#else
#define VECTORISED
#endif

#endif
