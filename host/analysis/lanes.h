/* What code that loops over a batch's lanes needs. */
#ifndef CLTRAIL_ANALYSIS_LANES_H
#define CLTRAIL_ANALYSIS_LANES_H

#include <stdint.h>

enum { MAX_GROUP_ITEMS = UINT16_MAX + 1 };

/* Compiles a function again for AVX2, to be chosen when the program loads. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("default", "arch=x86-64-v3"), flatten))
#else
#define VECTORISED
#endif

#endif
