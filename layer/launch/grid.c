#include "layer/launch/grid.h"

#include "host/replay/replay.h"

#include <stdckdint.h>

bool grid_init(struct grid *grid, cl_uint dimensions, const size_t *offset, const size_t *global,
               const size_t *local)
{
    bool readable = dimensions >= 1 && dimensions <= 3 && global, overflows = false;
    *grid = (struct grid){.geometry.dimensions = readable ? dimensions : 1, .items = 1};
    for (cl_uint axis = 0; axis < 3; axis++) {
        bool used = axis < grid->geometry.dimensions;
        grid->geometry.global_size[axis] = !used ? 1 : readable ? global[axis] : 0;
        grid->geometry.global_offset[axis] = used && readable && offset ? offset[axis] : 0;
        grid->geometry.local_size[axis] = !used ? 1 : readable && local ? local[axis] : 0;
        overflows |= ckd_mul(&grid->items, grid->items, grid->geometry.global_size[axis]);
    }
    return grid->items && !overflows;
}

bool grid_divide(struct grid *grid, const struct shadow *shadow)
{
    const struct device *device = shadow->executable->device;
    const struct cltrail_geometry *geometry = &grid->geometry;
    uint64_t largest_id = device->address_bits < 64 ? UINT32_MAX : UINT64_MAX, items = 1;
    grid->groups = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t global = geometry->global_size[axis], local = geometry->local_size[axis];
        if (!local || local > device->max_local_size[axis] || global > largest_id ||
            geometry->global_offset[axis] > largest_id - global ||
            (global % local && !shadow->executable->allows_uneven_groups) ||
            (shadow->required_local_size[0] && local != shadow->required_local_size[axis]))
            return false;
        grid->group_count[axis] = (global - 1) / local + 1;
        if (grid->group_count[axis] > UINT32_MAX)
            return false;
        grid->groups *= grid->group_count[axis];
        items *= local;
    }
    grid->group_items = (uint32_t)items;
    return items <= (device->understates_group_size ? device->max_group_items
                                                    : shadow->max_group_items) &&
           items <= REPLAY_MAX_GROUP_ITEMS;
}

cl_int grid_enqueue(const struct grid *grid, cl_command_queue queue, cl_kernel kernel,
                    cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    size_t offset[3], global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = grid->geometry.global_offset[axis];
        global[axis] = grid->geometry.global_size[axis];
        local[axis] = grid->geometry.local_size[axis];
    }
    return driver.clEnqueueNDRangeKernel(queue, kernel, grid->geometry.dimensions,
                                         offset[0] || offset[1] || offset[2] ? offset : nullptr,
                                         global, local[0] ? local : nullptr, wait_count, waits,
                                         event);
}
