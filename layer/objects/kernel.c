#include "layer/objects/kernel.h"

#include "layer/hooks.h"
#include "layer/objects/program.h"
#include "layer/process.h"

#include <stdlib.h>

static void abandon_kernel(void *object)
{
    struct kernel *kernel = object;
    if (kernel->program)
        object_drop(&program_type, kernel->program->object.handle);
}

static void destroy_kernel(void *object)
{
    struct kernel *kernel = object;
    arguments_free(&kernel->arguments);
    object_unref(kernel->program);
    free(kernel->name);
}

static const struct object_type kernel_type = {sizeof(struct kernel), abandon_kernel,
                                               destroy_kernel};

struct kernel *kernel_find(cl_kernel handle)
{
    return object_find(&kernel_type, handle);
}

/* `original` is the kernel that this is a clone of, or null. */
static cl_kernel add_kernel(cl_kernel handle, cl_program program, const struct kernel *original)
{
    struct kernel *kernel = handle ? object_new(&kernel_type) : nullptr;
    if (!kernel || !(kernel->name = driver_kernel_name(handle))) {
        object_unref(kernel);
        return handle;
    }
    cl_uint count = 0;
    if (!process_options()->api_only)
        driver.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
    if (original)
        arguments_copy(&kernel->arguments, &original->arguments);
    else
        arguments_init(&kernel->arguments, count);
    kernel->selected = options_select_kernel(process_options(), kernel->name);
    kernel->program = object_find(&program_type, program);
    object_hold(&program_type, program);
    object_register(kernel, handle);
    return handle;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    return add_kernel(driver.clCreateKernel(program, name, status), program, nullptr);
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels,
                             cl_uint *count_out)
{
    cl_uint count = 0;
    if (!count_out)
        count_out = &count;
    cl_int status = driver.clCreateKernelsInProgram(program, room, kernels, count_out);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *count_out && i < room; i++)
        add_kernel(kernels[i], program, nullptr);
    return status;
}

static cl_kernel clone_kernel(cl_kernel source, cl_int *status)
{
    cl_kernel handle = driver.clCloneKernel(source, status);
    struct kernel *original = kernel_find(source);
    if (original)
        add_kernel(handle, original->program ? original->program->object.handle : nullptr,
                   original);
    object_unref(original);
    return handle;
}

DEFINE_COUNTING_HOOKS(Kernel, cl_kernel, kernel_type)

void kernel_hooks(cl_icd_dispatch *table)
{
    table->clCreateKernel = create_kernel;
    table->clCreateKernelsInProgram = create_kernels;
    table->clCloneKernel = clone_kernel;
    table->clRetainKernel = retain_Kernel;
    table->clReleaseKernel = release_Kernel;
}
