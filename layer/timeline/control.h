/* The layer's side of include/cltrail/control.h. */
#ifndef CLTRAIL_TIMELINE_CONTROL_H
#define CLTRAIL_TIMELINE_CONTROL_H

#include <stdatomic.h>

extern atomic_bool timeline_paused;

static inline bool timeline_is_paused(void)
{
    return atomic_load_explicit(&timeline_paused, memory_order_relaxed);
}

/* Our function of that name, or null. */
void *control_function(const char *name);

#endif
