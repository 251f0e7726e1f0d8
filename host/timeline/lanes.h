/* Spreads spans that may overlap over lanes in which none do. */
#ifndef CLTRAIL_TIMELINE_LANES_H
#define CLTRAIL_TIMELINE_LANES_H

#include <glib.h>
#include <stdint.h>

static inline GArray *lanes_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(uint64_t));
}

/* The first lane that is free at `begin`; the last of `limit` takes what fits nowhere. */
static inline guint lanes_place(GArray *lanes, uint64_t begin, uint64_t end, guint limit)
{
    guint lane = 0;
    while (lane + 1 < limit && lane < lanes->len && g_array_index(lanes, uint64_t, lane) > begin)
        lane++;
    if (lane == lanes->len)
        g_array_set_size(lanes, lane + 1);
    g_array_index(lanes, uint64_t, lane) = end + 1;
    return lane;
}

#endif
