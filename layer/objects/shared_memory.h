/* The app's live SVM and USM allocations. */
#ifndef CLTRAIL_LAYER_SHARED_MEMORY_H
#define CLTRAIL_LAYER_SHARED_MEMORY_H

#include "cltrail/launch.h"

#include <stddef.h>

/* Returns `address`, which may be null. */
void *shared_memory_add(void *address, size_t size);
void shared_memory_remove(const void *address);

/* A pointer into no allocation has size 0. */
struct cltrail_argument shared_memory_describe(const void *pointer);

/* All of them by address, for the caller to free; or null with *count 0. */
struct cltrail_allocation *shared_memory_list(uint32_t *count);

#endif
