#include "host/analysis/picture.h"

#include <math.h>

enum { MAX_CELLS = 2048, MAX_OBJECTS = 8, EVENT_EFFORT = 4 };

enum stage { MEASURE_SPAN, PLOT_LANES, PLOT_GROUPS };

struct painter {
    const struct cltrail_launch *launch;
    struct object_plots **by_object;
    enum stage stage;
    uint32_t column;
    double events, event_limit;
    int64_t scratch[MAX_GROUP_ITEMS];
};

static void plot_accesses(struct painter *painter, struct plot *plot, bool writes,
                          const struct cltrail_batch *batch, const int64_t *offsets, int64_t bytes)
{
    float (*cells)[PLOT_COLUMNS] = writes ? plot->writes : plot->reads;
    double rows_per_byte = PLOT_ROWS / ((double)plot->highest - (double)plot->lowest);
    int height = (int)CLAMP((double)bytes * rows_per_byte, 1, PLOT_ROWS);
    double columns_per_lane = (double)plot->columns / painter->launch->group_items;
    for (uint32_t i = 0; i < batch->count; i++) {
        double row = ((double)offsets[i] - (double)plot->lowest) * rows_per_byte;
        uint32_t column = painter->stage == PLOT_GROUPS
                              ? painter->column
                              : (uint32_t)(batch->lanes[i] * columns_per_lane);
        if (row < 0 || row >= PLOT_ROWS || column >= PLOT_COLUMNS)
            continue;
        for (int at = (int)row; at < MIN((int)row + height, PLOT_ROWS); at++)
            cells[at][column]++;
    }
}

static bool visit_batch(void *context, const struct cltrail_batch *batch)
{
    struct painter *painter = context;
    const struct cltrail_kernel *kernel = painter->launch->kernel;
    const struct cltrail_site *site = &kernel->sites[batch->site];
    painter->events += batch->count;
    struct object_plots *plots = site_is_access(site) && batch->object < kernel->object_count
                                     ? painter->by_object[batch->object]
                                     : nullptr;
    if (plots) {
        struct memory memory = memory_of(painter->launch, batch->object);
        const int64_t *offsets = access_offsets(site, &memory, batch, painter->scratch);
        struct plot *plot = painter->stage == PLOT_GROUPS ? &plots->by_group : &plots->by_lane;
        int64_t bytes = access_bytes(site, &memory);
        if (painter->stage == MEASURE_SPAN) {
            for (uint32_t i = 0; i < batch->count; i++) {
                plot->lowest = MIN(plot->lowest, offsets[i]);
                plot->highest = MAX(plot->highest, MIN(offsets[i], INT64_MAX - bytes) + bytes);
            }
        } else if (plot->lowest < plot->highest) {
            plot_accesses(painter, plot, site->kind != CLTRAIL_KIND_LOAD, batch, offsets, bytes);
        }
    }
    return painter->events < painter->event_limit;
}

static double paint(struct painter *painter, struct cltrail_replayer *replayer, enum stage stage,
                    uint64_t group)
{
    struct cltrail_visitor visitor = {.context = painter, .batch = visit_batch};
    painter->stage = stage;
    painter->events = 0;
    cltrail_replay(replayer, painter->launch, group, CLTRAIL_ALL_LANES, &visitor);
    return painter->events;
}

/* A grid of groups keeps its shape, with planes one below another; a line of them is wrapped. */
static void choose_cells(struct picture *picture, double cells)
{
    double width = (double)picture->group_counts[0], height = (double)picture->groups / width;
    bool line = width == 1 || height == 1;
    if (line) {
        cells = fmin(cells, (double)picture->groups);
        picture->columns = (uint32_t)fmin(cells, exp2(ceil(log2(sqrt(2 * cells)))));
        picture->rows = (uint32_t)ceil(cells / picture->columns);
    } else {
        double shrink = fmin(sqrt(cells / (width * height)), 1);
        picture->rows = (uint32_t)CLAMP(height * shrink, 1, cells);
        picture->columns = (uint32_t)CLAMP(cells / picture->rows, 1, width);
    }
    uint32_t count = picture->columns * picture->rows;
    picture->events = g_new(double, count);
    picture->cell_groups = g_new(uint64_t, count);
    for (uint32_t cell = 0; cell < count; cell++) {
        uint32_t row = cell / picture->columns, column = cell % picture->columns;
        double group = line ? floor(cell * fmax((double)picture->groups / count, 1))
                            : floor(row * height / picture->rows) * width +
                                  floor(column * width / picture->columns);
        picture->cell_groups[cell] = (uint64_t)fmin(group, (double)INT64_MAX);
    }
}

static double object_bytes(const struct kernel_profile *kernel, uint32_t object)
{
    return kernel->objects[object].loaded_bytes + kernel->objects[object].stored_bytes;
}

static void choose_objects(struct picture *picture, struct painter *painter,
                           const struct kernel_profile *kernel)
{
    while (picture->objects->len < MAX_OBJECTS) {
        uint32_t best = 0;
        double most = 0;
        for (uint32_t object = 0; object < kernel->kernel->object_count; object++)
            if (!painter->by_object[object] && object_bytes(kernel, object) > most)
                most = object_bytes(kernel, best = object);
        if (!most)
            return;
        struct memory memory = memory_of(painter->launch, best);
        struct object_plots *plots = painter->by_object[best] = g_new0(struct object_plots, 1);
        plots->object = best;
        plots->by_group.columns =
            (uint32_t)MIN(MIN(picture->columns * picture->rows, picture->groups), PLOT_COLUMNS);
        if (memory.space != CLTRAIL_SPACE_LOCAL)
            plots->by_group.highest = (int64_t)MIN(memory.size, INT64_MAX);
        plots->by_lane.columns = MIN(picture->group_items, PLOT_COLUMNS);
        plots->by_lane.lowest = INT64_MAX;
        plots->by_lane.highest = INT64_MIN;
        g_ptr_array_add(picture->objects, plots);
    }
}

static void paint_groups(struct picture *picture, struct painter *painter,
                         struct cltrail_replayer *replayer)
{
    uint32_t count = picture->columns * picture->rows;
    uint64_t used = MIN(count, picture->groups);
    double busiest = -1;
    for (uint32_t cell = 0; cell < count; cell++) {
        uint64_t group = picture->cell_groups[cell];
        picture->events[cell] = -1;
        if (group >= picture->groups || cltrail_next_available(painter->launch, group) != group)
            continue;
        painter->column = (uint32_t)(cell * MIN(used, PLOT_COLUMNS) / used);
        picture->events[cell] = paint(painter, replayer, PLOT_GROUPS, group);
        /* Of equally busy groups, one near the middle is the least likely to be an edge case. */
        if (picture->events[cell] > busiest ||
            (picture->events[cell] == busiest && cell <= count / 2 + picture->columns / 2)) {
            busiest = picture->events[cell];
            picture->group = group;
        }
    }
}

struct picture *picture_draw(struct cltrail_trace *trace, const struct kernel_profile *kernel,
                             double effort)
{
    const struct cltrail_launch *launch = cltrail_launch_open(trace, kernel->largest_launch);
    if (!launch)
        return nullptr;
    struct picture *picture = g_new0(struct picture, 1);
    picture->launch = launch->number;
    picture->group = cltrail_next_available(launch, 0);
    picture->groups = launch->groups;
    picture->group_items = launch->group_items;
    picture->objects = g_ptr_array_new_with_free_func(g_free);
    for (int axis = 0; axis < 3; axis++)
        picture->group_counts[axis] = launch->group_counts[axis];

    double events = effort / EVENT_EFFORT;
    double group_events = kernel->largest_count / (double)launch->groups + GROUP_EFFORT;
    choose_cells(picture, floor(CLAMP(events / group_events, 1, MAX_CELLS)));
    struct painter *painter = g_new0(struct painter, 1);
    painter->launch = launch;
    painter->by_object = g_new0(struct object_plots *, launch->kernel->object_count + 1);
    painter->event_limit = events / 2;
    choose_objects(picture, painter, kernel);

    struct cltrail_replayer *replayer = cltrail_replayer_new();
    if (replayer) {
        paint_groups(picture, painter, replayer);
        paint(painter, replayer, MEASURE_SPAN, picture->group);
        paint(painter, replayer, PLOT_LANES, picture->group);
    } else {
        g_clear_pointer(&picture, picture_free);
    }
    cltrail_replayer_free(replayer);
    g_free(painter->by_object);
    g_free(painter);
    cltrail_launch_close(launch);
    return picture;
}

void picture_free(struct picture *picture)
{
    g_ptr_array_unref(picture->objects);
    g_free(picture->events);
    g_free(picture->cell_groups);
    g_free(picture);
}
