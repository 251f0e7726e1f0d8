#include "layer/gather/workspace.h"

#include "kernels/layout.h"
#include "layer/instrumenter/compile.h"
#include "layer/launch/local_size.h"
#include "layer/process.h"

#include <stdlib.h>
#include <string.h>

static const char tools_source[] = {
#embed "../../kernels/device.h" suffix(, )
#embed "../../kernels/layout.h" suffix(, )
#embed "../../kernels/coding.h" suffix(, )
#embed "../../kernels/pack.cl" suffix(, )
#embed "local_size.cl" suffix(, )
    0};

static void destroy_workspace(void *object)
{
    struct workspace *workspace = object;
    for (int i = 0; i < TOOL_COUNT; i++)
        if (workspace->tools[i])
            driver.clReleaseKernel(workspace->tools[i]);
    local_sizes_free(workspace->local_sizes);
    buffer_free(&workspace->work);
    buffer_free(&workspace->packed[0]);
    buffer_free(&workspace->packed[1]);
    if (workspace->queue)
        driver.clReleaseCommandQueue(workspace->queue);
    free(workspace->directory_window.data);
    free(workspace->record_window.data);
    free(workspace->batch_window.data);
    free(workspace->failure);
}

static const struct object_type workspace_type = {sizeof(struct workspace), nullptr,
                                                  destroy_workspace};

struct workspace *workspace_new(cl_context context, struct device *device)
{
    struct workspace *workspace = object_new(&workspace_type);
    if (!workspace || !(workspace->local_sizes = local_sizes_new())) {
        object_unref(workspace);
        return nullptr;
    }
    workspace->context = context;
    workspace->device = device;
    pthread_mutex_init(&workspace->open_lock, nullptr);
    pthread_mutex_init(&workspace->tool_lock, nullptr);
    return workspace;
}

static cl_int make_tools(struct workspace *workspace, cl_program program)
{
#define TOOL_NAME(id, name) name,
    static const char *const names[] = {TOOLS(TOOL_NAME)};
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < TOOL_COUNT && status == CL_SUCCESS; i++)
        workspace->tools[i] = driver.clCreateKernel(program, names[i], &status);
    if (status == CL_SUCCESS)
        workspace->queue = driver.clCreateCommandQueue(
            workspace->context, workspace->device->handle, CL_QUEUE_PROFILING_ENABLE, &status);
    return status;
}

static void open_once(struct workspace *workspace)
{
    struct field source = {tools_source, sizeof tools_source - 1};
    struct compilation tools = {workspace->context, workspace->device, 1, .sources = &source};
    cl_program program = compile(&tools);
    /* A queue may be on a sub-device of the context's device. */
    while (!program && (tools.device = tools.device->parent))
        program = compile(&tools);
    if (program) {
        snprintf(tools.error, sizeof tools.error, "OpenCL error %d",
                 make_tools(workspace, program));
        driver.clReleaseProgram(program);
    }
    if (!workspace->queue &&
        asprintf(&workspace->failure, "cannot set up the device for tracing: %s", tools.error) < 0)
        workspace->failure = nullptr;
}

const char *workspace_open(struct workspace *workspace)
{
    pthread_mutex_lock(&workspace->open_lock);
    if (!workspace->opened && !process_is_exiting())
        open_once(workspace);
    workspace->opened = true;
    pthread_mutex_unlock(&workspace->open_lock);
    if (workspace->queue)
        return nullptr;
    return workspace->failure ? workspace->failure : "the device is not set up for tracing";
}

cl_int workspace_finish(const struct workspace *workspace)
{
    return device_finish(workspace->device, workspace->queue);
}

/* Far from the small numbers that earlier launches leave in a work buffer. */
uint32_t workspace_first_pass(struct workspace *workspace)
{
    enum { LOWEST = 0x35a00000, RANGE = 1 << 30 };
    static_assert(LOWEST + (uint64_t)RANGE + 1000000 < CT_PASS_MAX, "passes stay in range");
    return LOWEST + workspace->passes++ % RANGE;
}
