/* A layer to put under cltrail's, which makes the driver misbehave as $FAULT says:
 *
 *     gpu           it is a GPU of an unknown vendor, so no memory is shared with the host
 *     allocation    buffers of more than a few pages cannot be made
 *     build         no shadow source compiles
 *     launch        no shadow kernel launches
 *     read          it is such a GPU, and records cannot be read from it
 */
#include "../mock_layer.h"

#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_BUFFER = 64 << 10 };

static cl_icd_dispatch real, faulty;

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                          size_t *size)
{
    cl_int status = real.clGetDeviceInfo(device, name, room, value, size);
    if (status == CL_SUCCESS && value && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    if (size <= LARGEST_BUFFER)
        return real.clCreateBuffer(context, flags, size, host, status);
    if (status)
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
}

static bool is_shadow(cl_program program)
{
    static thread_local char source[1 << 18];
    source[0] = '\0';
    return !real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, nullptr) &&
           strstr(source, "ct_begin");
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*callback)(cl_program, void *), void *data)
{
    return real.clBuildProgram(program, count, devices,
                               is_shadow(program) ? "-Dct_begin=@" : options, callback, data);
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *global, const size_t *local,
                            cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    cl_program program;
    real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, nullptr);
    return is_shadow(program)
               ? CL_OUT_OF_RESOURCES
               : real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                             wait_count, waits, event);
}

/* The test programs give every buffer of theirs its first contents. */
static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *host, cl_uint wait_count, const cl_event *waits,
                          cl_event *event)
{
    cl_mem_flags flags;
    real.clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
    return flags & CL_MEM_COPY_HOST_PTR
               ? real.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, wait_count,
                                          waits, event)
               : CL_OUT_OF_RESOURCES;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *)
{
    if (name != CL_LAYER_API_VERSION || room < sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                   const cl_icd_dispatch **table_out)
{
    const char *fault = getenv("FAULT");
    if (!fault)
        return CL_INVALID_VALUE;
    *entries_out = entries < sizeof real / sizeof(void *) ? entries : sizeof real / sizeof(void *);
    memcpy(&real, target, *entries_out * sizeof(void *));
    faulty = real;
    if (!strcmp(fault, "gpu") || !strcmp(fault, "read"))
        faulty.clGetDeviceInfo = device_info;
    if (!strcmp(fault, "allocation"))
        faulty.clCreateBuffer = create_buffer;
    if (!strcmp(fault, "build"))
        faulty.clBuildProgram = build_program;
    if (!strcmp(fault, "launch"))
        faulty.clEnqueueNDRangeKernel = enqueue_range;
    if (!strcmp(fault, "read"))
        faulty.clEnqueueReadBuffer = read_buffer;
    *table_out = &faulty;
    return CL_SUCCESS;
}
