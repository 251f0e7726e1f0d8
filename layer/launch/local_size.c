#include "layer/launch/local_size.h"

#include "layer/gather/workspace.h"
#include "layer/objects/event.h"
#include "layer/process.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { REMEMBERED_SHAPES = 1024 };

/* The device may be busy with a kernel that waits for the app. */
#define PROBE_PATIENCE (2 * SECOND)

struct shape {
    uint64_t dimensions, global_size[3];
};

struct local_sizes {
    pthread_mutex_t lock;
    cl_command_queue queue; /* not the workspace's, which a long launch may be using */
    cl_mem result;
    cl_uint answer[3];
    cl_event abandoned; /* a read into `answer` that was given up on */
    bool asked_required, takes_required;
    struct {
        struct shape shape;
        cl_uint local_size[3];
    } known[REMEMBERED_SHAPES];
};

struct local_sizes *local_sizes_new(void)
{
    struct local_sizes *sizes = calloc(1, sizeof *sizes);
    if (sizes)
        pthread_mutex_init(&sizes->lock, nullptr);
    return sizes;
}

void local_sizes_free(struct local_sizes *sizes)
{
    if (!sizes)
        return;
    if (sizes->abandoned) {
        driver.clWaitForEvents(1, &sizes->abandoned);
        driver.clReleaseEvent(sizes->abandoned);
    }
    if (sizes->queue)
        driver.clReleaseCommandQueue(sizes->queue);
    if (sizes->result)
        driver.clReleaseMemObject(sizes->result);
    free(sizes);
}

static bool ask_driver(struct launch *launch)
{
    const struct device *device = launch->queue->device;
    if (!strstr(device->extensions, "cl_khr_suggested_local_work_size"))
        return false;
    clGetKernelSuggestedLocalWorkSizeKHR_fn suggest;
    *(void **)&suggest = driver.clGetExtensionFunctionAddressForPlatform(
        device->platform, "clGetKernelSuggestedLocalWorkSizeKHR");
    size_t local[3] = {1, 1, 1};
    if (!suggest || suggest(launch->queue_handle, launch->kernel_handle, launch->dimensions,
                            launch->offset, launch->global, local) != CL_SUCCESS)
        return false;
    for (cl_uint axis = 0; axis < launch->dimensions; axis++)
        launch->grid.geometry.local_size[axis] = local[axis];
    return true;
}

static bool open_probe(struct workspace *workspace)
{
    struct local_sizes *sizes = workspace->local_sizes;
    if (process_is_exiting() || workspace_open(workspace))
        return false;
    if (!sizes->queue)
        sizes->queue =
            driver.clCreateCommandQueue(workspace->context, workspace->device->handle, 0, nullptr);
    if (!sizes->result)
        sizes->result = driver.clCreateBuffer(workspace->context, CL_MEM_READ_WRITE,
                                              sizeof sizes->answer, nullptr, nullptr);
    if (sizes->abandoned && driver_event_status(sizes->abandoned) <= CL_COMPLETE) {
        driver.clReleaseEvent(sizes->abandoned);
        sizes->abandoned = nullptr;
    }
    return sizes->queue && sizes->result && !sizes->abandoned;
}

/* Takes over the event. */
static bool wait_for_probe(struct local_sizes *sizes, cl_event event)
{
    uint64_t start = process_now(), waited = 0;
    cl_int status;
    driver.clFlush(sizes->queue);
    while ((status = driver_event_status(event)) > CL_COMPLETE && waited < PROBE_PATIENCE) {
        process_sleep(waited / 8);
        waited = process_now() - start;
    }
    if (status > CL_COMPLETE)
        sizes->abandoned = event;
    else
        driver.clReleaseEvent(event);
    timeline_disturbance(DISTURBANCE_STALL, start, NO_LAUNCH);
    return status == CL_COMPLETE;
}

static bool probe(const struct launch *launch)
{
    struct workspace *workspace = launch->queue->workspace;
    struct local_sizes *sizes = workspace->local_sizes;
    cl_kernel kernel = nullptr;
    cl_event read;
    return open_probe(workspace) && (kernel = workspace->tools[TOOL_LOCAL_SIZE]) &&
           driver.clSetKernelArg(kernel, 0, sizeof sizes->result, &sizes->result) == CL_SUCCESS &&
           driver.clEnqueueNDRangeKernel(sizes->queue, kernel, launch->dimensions, nullptr,
                                         launch->global, nullptr, 0, nullptr,
                                         nullptr) == CL_SUCCESS &&
           driver.clEnqueueReadBuffer(sizes->queue, sizes->result, CL_FALSE, 0,
                                      sizeof sizes->answer, sizes->answer, 0, nullptr,
                                      &read) == CL_SUCCESS &&
           wait_for_probe(sizes, read);
}

/* Without an answer, the largest size that could fit is a start. */
static void learn_for_shape(struct launch *launch)
{
    struct local_sizes *sizes = launch->queue->workspace->local_sizes;
    struct cltrail_geometry *geometry = &launch->grid.geometry;
    struct shape shape = {.dimensions = geometry->dimensions};
    memcpy(shape.global_size, geometry->global_size, sizeof shape.global_size);
    size_t slot = XXH3_64bits(&shape, sizeof shape) % REMEMBERED_SHAPES;
    bool known = !memcmp(&sizes->known[slot].shape, &shape, sizeof shape);
    if (!known && (known = probe(launch))) {
        sizes->known[slot].shape = shape;
        memcpy(sizes->known[slot].local_size, sizes->answer, sizeof sizes->answer);
    }
    for (cl_uint axis = 0; axis < geometry->dimensions; axis++)
        geometry->local_size[axis] = known ? sizes->known[slot].local_size[axis]
                                           : launch->queue->device->max_local_size[axis];
}

/* The app's kernel may allow smaller groups than the probe did. */
static void shrink_to_fit(struct cltrail_geometry *geometry, size_t max_items)
{
    for (int axis = 0; axis < 3; axis++) {
        uint64_t *local = &geometry->local_size[axis];
        *local = *local < 1 ? 1 : *local > max_items ? max_items : *local;
        while (geometry->global_size[axis] % *local)
            --*local;
        max_items /= *local;
    }
}

/* OpenCL 1.2 refuses the launch, and later versions use the required size. */
static bool takes_required_size(struct workspace *workspace)
{
    struct local_sizes *sizes = workspace->local_sizes;
    const size_t global = 2;
    cl_event event;
    if (!sizes->asked_required && open_probe(workspace)) {
        sizes->asked_required = true;
        sizes->takes_required =
            driver.clEnqueueNDRangeKernel(sizes->queue, workspace->tools[TOOL_EMPTY], 1, nullptr,
                                          &global, nullptr, 0, nullptr, &event) == CL_SUCCESS;
        if (sizes->takes_required)
            wait_for_probe(sizes, event);
    }
    return sizes->takes_required;
}

bool local_size_choose(struct launch *launch)
{
    struct workspace *workspace = launch->queue->workspace;
    struct cltrail_geometry *geometry = &launch->grid.geometry;
    const struct shadow *shadow = launch->shadow;
    bool allowed = true;
    if (!shadow->required_local_size[0] && ask_driver(launch))
        return true;
    pthread_mutex_lock(&workspace->local_sizes->lock);
    if (shadow->required_local_size[0]) {
        allowed = takes_required_size(workspace);
        for (cl_uint axis = 0; axis < geometry->dimensions; axis++)
            geometry->local_size[axis] = shadow->required_local_size[axis];
    } else {
        learn_for_shape(launch);
        shrink_to_fit(geometry, shadow->max_group_items ? shadow->max_group_items : 1);
    }
    pthread_mutex_unlock(&workspace->local_sizes->lock);
    return allowed;
}
