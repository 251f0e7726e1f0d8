/* Small images of one launch: how much each work-group did, and where each object was accessed. */
#ifndef CLTRAIL_ANALYSIS_PICTURE_H
#define CLTRAIL_ANALYSIS_PICTURE_H

#include "host/analysis/kernel_profile.h"

enum { PLOT_COLUMNS = 128, PLOT_ROWS = 64 };

/* Accesses by offset, in rows from `lowest` up to `highest`, and by who made them. */
struct plot {
    int64_t lowest, highest;
    uint32_t columns;
    float reads[PLOT_ROWS][PLOT_COLUMNS], writes[PLOT_ROWS][PLOT_COLUMNS];
};

struct object_plots {
    uint32_t object;
    struct plot by_group; /* the whole object; empty for local memory */
    struct plot by_lane;  /* what `picture.group` touched of it */
};

struct picture {
    uint64_t launch, group;
    uint64_t groups, group_counts[3];
    uint32_t group_items;
    /* The heat map: events of one group in each cell, by rows; negative where there is none. */
    uint32_t columns, rows;
    double *events;
    uint64_t *cell_groups;
    GPtrArray *objects; /* struct object_plots, of the most used ones */
};

/* Draws the kernel's largest launch, with about that much effort. Null if it cannot be read. */
struct picture *picture_draw(struct cltrail_trace *trace, const struct kernel_profile *kernel,
                             double effort);
void picture_free(struct picture *picture);

#endif
