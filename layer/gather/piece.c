#include "layer/gather/piece.h"

#include "layer/launch/sample.h"
#include "layer/process.h"

struct piece piece_cut(const struct grid *grid, uint64_t first_group, uint64_t max_groups,
                       ct_shape shape, uint32_t slot_words)
{
    const struct cltrail_geometry *geometry = &grid->geometry;
    struct piece piece = {.first_group = first_group, .dimensions = geometry->dimensions};
    ct_piece *layout = &piece.layout;
    uint64_t rest = first_group, groups = 1;
    bool may_grow = true; /* the box spans the whole launch in every lower dimension */
    for (int axis = 0; axis < 3; axis++) {
        uint64_t count = grid->group_count[axis], first = rest % count, span = 1;
        if (may_grow)
            span = count - first < max_groups / groups ? count - first : max_groups / groups;
        may_grow &= span == count;
        groups *= span;
        rest /= count;

        uint64_t local = geometry->local_size[axis];
        uint64_t items_left = geometry->global_size[axis] - first * local;
        piece.local_size[axis] = local;
        piece.global_size[axis] = span * local < items_left ? span * local : items_left;
        layout->origin[axis] = geometry->global_offset[axis] + first * local;
        layout->global_size[axis] = geometry->global_size[axis];
        layout->global_offset[axis] = geometry->global_offset[axis];
        layout->group_count[axis] = (uint32_t)count;
        layout->first_group[axis] = (uint32_t)first;
    }
    layout->items = grid->group_items;
    layout->slot_words = slot_words;
    layout->frame_words = (uint32_t)ct_frame_words(shape, grid->group_items, slot_words);
    layout->pool_start = (uint32_t)(CT_CONTROL_WORDS + groups * layout->frame_words);
    layout->admit_words = CT_ADMIT_ALL;
    piece.job = (ct_pack_job){.shape = shape, .groups = (uint32_t)groups, .keep_every = 1};
    return piece;
}

void piece_thin(struct piece *piece, struct thinning kept)
{
    piece->job.keep_every = kept.every;
    piece->job.keep_first =
        (uint32_t)(((uint64_t)kept.first + kept.every - piece->first_group % kept.every) %
                   kept.every);
}

cl_int piece_enqueue(const struct piece *piece, struct shadow_build *build,
                     const struct arguments *arguments, cl_command_queue queue, cl_mem work,
                     cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    cl_kernel kernel = build->kernel;
    pthread_mutex_lock(&build->lock);
    cl_int status = arguments_apply(arguments, kernel);
    if (status == CL_SUCCESS)
        status = driver.clSetKernelArg(kernel, arguments->count, sizeof work, &work);
    if (status == CL_SUCCESS)
        status = driver.clSetKernelArg(kernel, arguments->count + 1, sizeof piece->layout,
                                       &piece->layout);
    if (status == CL_SUCCESS)
        status = driver.clEnqueueNDRangeKernel(queue, kernel, piece->dimensions, nullptr,
                                               piece->global_size, piece->local_size, wait_count,
                                               waits, event);
    arguments_withdraw(arguments, kernel);
    pthread_mutex_unlock(&build->lock);
    return status;
}

cl_int piece_enqueue_tool(const struct piece *piece, struct workspace *workspace,
                          cl_command_queue queue, cl_mem work, cl_mem packed, cl_event *event)
{
    enum { GPU_LOCAL_SIZE = 32 };
    const struct device *device = workspace->device;
    cl_kernel kernel = workspace->tools[packed ? TOOL_PACK : TOOL_RESET];
    size_t local = device->is_cpu || device->max_group_items < GPU_LOCAL_SIZE ? 1 : GPU_LOCAL_SIZE;
    size_t global = (piece->job.groups + local - 1) / local * local;
    pthread_mutex_lock(&workspace->tool_lock);
    cl_int status = driver.clSetKernelArg(kernel, 0, sizeof work, &work);
    if (status == CL_SUCCESS)
        status = driver.clSetKernelArg(kernel, 1, sizeof piece->layout, &piece->layout);
    if (status == CL_SUCCESS)
        status = driver.clSetKernelArg(kernel, 2, sizeof piece->job, &piece->job);
    if (status == CL_SUCCESS && packed)
        status = driver.clSetKernelArg(kernel, 3, sizeof packed, &packed);
    if (status == CL_SUCCESS)
        status = driver.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0,
                                               nullptr, event);
    pthread_mutex_unlock(&workspace->tool_lock);
    return status;
}

struct tally piece_tally(const ct_entry *entries, size_t count, size_t record_words, bool *sound)
{
    struct tally tally = {};
    *sound = true;
    for (const ct_entry *entry = entries; entry < entries + count; entry++) {
        if (!entry->words) {
            tally.not_run += entry->start == CT_ENTRY_NOT_RUN;
            tally.lost += entry->start >= CT_ENTRY_LOST;
        } else if ((uint64_t)entry->start + entry->words > record_words) {
            tally.lost++;
            *sound = false;
        } else {
            tally.recorded++;
            tally.words += entry->words;
        }
    }
    return tally;
}

void piece_write(uint64_t launch, uint64_t first_group, size_t count, const ct_entry *entries,
                 const uint32_t *records)
{
    trace_write_groups(process_writer(), launch, first_group, count, entries, records);
    sample_note_groups(launch, first_group, count, entries, records);
}
