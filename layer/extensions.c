/* Extension functions bypass the dispatch table, so the app is handed wrappers for those that make
 * objects, set arguments or launch kernels. */
#include "layer/hooks.h"
#include "layer/launch/launch.h"
#include "layer/objects/program.h"
#include "layer/objects/shared_memory.h"
#include "layer/process.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define EXTENSIONS(X)                                                                              \
    X(clCreateCommandQueueWithPropertiesKHR, create_queue)                                         \
    X(clCreateProgramWithILKHR, create_with_il)                                                    \
    X(clCreateBufferWithPropertiesINTEL, create_intel_buffer)                                      \
    X(clCreateBufferNV, create_nvidia_buffer)                                                      \
    X(clHostMemAllocINTEL, allocate_on_host)                                                       \
    X(clDeviceMemAllocINTEL, allocate_on_device)                                                   \
    X(clSharedMemAllocINTEL, allocate_shared)                                                      \
    X(clMemFreeINTEL, free_now)                                                                    \
    X(clMemBlockingFreeINTEL, free_when_unused)                                                    \
    X(clSetKernelArgMemPointerINTEL, set_pointer_argument)                                         \
    X(clSetKernelArgDevicePointerEXT, set_address_argument)                                        \
    X(clCreateCommandBufferKHR, create_command_buffer)                                             \
    X(clRetainCommandBufferKHR, retain_command_buffer)                                             \
    X(clReleaseCommandBufferKHR, release_command_buffer)                                           \
    X(clCommandNDRangeKernelKHR, add_kernel_command)                                               \
    X(clEnqueueCommandBufferKHR, enqueue_command_buffer)

#define EXTENSION_ENUM(name, wrapper) INDEX_##name,
enum { EXTENSIONS(EXTENSION_ENUM) EXTENSION_COUNT };

enum { MAX_PLATFORMS = 16 };

/* Each platform has its own functions. Its objects begin with a pointer to its dispatch table. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const void *dispatch;
    void *functions[EXTENSION_COUNT];
} platforms[MAX_PLATFORMS];
static void *latest[EXTENSION_COUNT];

static const void *dispatch_of(const void *handle)
{
    return handle ? *(const void *const *)handle : nullptr;
}

static void *driver_function(int index, const void *handle)
{
    pthread_mutex_lock(&lock);
    void *function = latest[index];
    for (int i = 0; i < MAX_PLATFORMS && platforms[i].dispatch; i++)
        if (platforms[i].dispatch == dispatch_of(handle) && platforms[i].functions[index])
            function = platforms[i].functions[index];
    pthread_mutex_unlock(&lock);
    return function;
}

/* The driver's function for `handle`, with the type of the wrapper that asks. */
#define DRIVER(name, wrapper, handle) ((typeof(wrapper) *)driver_function(INDEX_##name, handle))

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_properties *properties, cl_int *status)
{
    cl_command_queue queue = DRIVER(clCreateCommandQueueWithPropertiesKHR, create_queue,
                                    context)(context, device, properties, status);
    queue_track(queue);
    return queue;
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *status)
{
    return program_add_from_il(
        DRIVER(clCreateProgramWithILKHR, create_with_il, context)(context, il, size, status));
}

static cl_mem create_intel_buffer(cl_context context, const cl_properties *properties,
                                  cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    return memory_add(DRIVER(clCreateBufferWithPropertiesINTEL, create_intel_buffer,
                             context)(context, properties, flags, size, host, status),
                      true);
}

static cl_mem create_nvidia_buffer(cl_context context, cl_mem_flags flags, cl_bitfield placement,
                                   size_t size, void *host, cl_int *status)
{
    return memory_add(DRIVER(clCreateBufferNV, create_nvidia_buffer,
                             context)(context, flags, placement, size, host, status),
                      false);
}

/* Unified shared memory. */

static void *allocate_on_host(cl_context context, const cl_properties *properties, size_t size,
                              cl_uint alignment, cl_int *status)
{
    return shared_memory_add(DRIVER(clHostMemAllocINTEL, allocate_on_host,
                                    context)(context, properties, size, alignment, status),
                             size);
}

static void *allocate_on_device(cl_context context, cl_device_id device,
                                const cl_properties *properties, size_t size, cl_uint alignment,
                                cl_int *status)
{
    return shared_memory_add(DRIVER(clDeviceMemAllocINTEL, allocate_on_device,
                                    context)(context, device, properties, size, alignment, status),
                             size);
}

static void *allocate_shared(cl_context context, cl_device_id device,
                             const cl_properties *properties, size_t size, cl_uint alignment,
                             cl_int *status)
{
    return shared_memory_add(DRIVER(clSharedMemAllocINTEL, allocate_shared,
                                    context)(context, device, properties, size, alignment, status),
                             size);
}

static cl_int free_now(cl_context context, void *address)
{
    shared_memory_remove(address);
    return DRIVER(clMemFreeINTEL, free_now, context)(context, address);
}

/* The driver does not know that a gated launch is going to use the memory. */
static cl_int free_when_unused(cl_context context, void *address)
{
    gather_wait_for_gates();
    shared_memory_remove(address);
    return DRIVER(clMemBlockingFreeINTEL, free_when_unused, context)(context, address);
}

static cl_int set_driver_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return DRIVER(clSetKernelArgMemPointerINTEL, set_driver_pointer, kernel)(kernel, index,
                                                                             pointer);
}

static cl_int set_pointer_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return arguments_set_pointer(kernel, index, pointer, set_driver_pointer);
}

/* Buffers that are passed by their address on the device. */

static cl_int set_address_argument(cl_kernel kernel, cl_uint index, cl_ulong address);

static cl_int set_driver_address(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return DRIVER(clSetKernelArgDevicePointerEXT, set_address_argument, kernel)(kernel, index,
                                                                                (uintptr_t)pointer);
}

static cl_int set_address_argument(cl_kernel kernel, cl_uint index, cl_ulong address)
{
    return arguments_set_pointer(kernel, index, (const void *)(uintptr_t)address,
                                 set_driver_address);
}

/* Command buffers. Their launches are counted, but not traced. */

struct kernel_command {
    struct kernel_command *next, *prev;
    struct grid grid;
    char *name;
};

struct command_buffer {
    struct object object;
    struct queue *queue;
    struct kernel_command *commands; /* under `lock` until the buffer is finalized */
};

static void destroy_command_buffer(void *object)
{
    struct command_buffer *buffer = object;
    for (struct kernel_command *command = buffer->commands, *next; command; command = next) {
        next = command->next;
        free(command->name);
        free(command);
    }
    object_unref(buffer->queue);
}

static const struct object_type command_buffer_type = {sizeof(struct command_buffer), nullptr,
                                                       destroy_command_buffer};

static void *create_command_buffer(cl_uint count, const cl_command_queue *queues,
                                   const cl_properties *properties, cl_int *status)
{
    cl_command_queue first = count && queues ? queues[0] : nullptr;
    void *handle = DRIVER(clCreateCommandBufferKHR, create_command_buffer,
                          first)(count, queues, properties, status);
    struct command_buffer *buffer = handle ? object_new(&command_buffer_type) : nullptr;
    if (buffer) {
        buffer->queue = queue_get(first);
        object_register(buffer, handle);
    }
    return handle;
}

static cl_int retain_command_buffer(void *handle)
{
    object_hold(&command_buffer_type, handle);
    return DRIVER(clRetainCommandBufferKHR, retain_command_buffer, handle)(handle);
}

static cl_int release_command_buffer(void *handle)
{
    object_drop(&command_buffer_type, handle);
    return DRIVER(clReleaseCommandBufferKHR, release_command_buffer, handle)(handle);
}

static cl_int add_kernel_command(void *handle, cl_command_queue queue,
                                 const cl_properties *properties, cl_kernel kernel,
                                 cl_uint dimensions, const size_t *offset, const size_t *global,
                                 const size_t *local, cl_uint wait_count, const cl_uint *waits,
                                 cl_uint *sync_point, void *mutable_handle)
{
    cl_int status = DRIVER(clCommandNDRangeKernelKHR, add_kernel_command,
                           kernel)(handle, queue, properties, kernel, dimensions, offset, global,
                                   local, wait_count, waits, sync_point, mutable_handle);
    struct command_buffer *buffer = object_find(&command_buffer_type, handle);
    struct kernel_command *command =
        buffer && status == CL_SUCCESS ? calloc(1, sizeof *command) : nullptr;
    if (command) {
        grid_init(&command->grid, dimensions, offset, global, local);
        command->name = driver_kernel_name(kernel);
        pthread_mutex_lock(&lock);
        DL_APPEND(buffer->commands, command);
        pthread_mutex_unlock(&lock);
    }
    object_unref(buffer);
    return status;
}

static cl_int enqueue_command_buffer(cl_uint count, cl_command_queue *queues, void *handle,
                                     cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    stored_stop_reusing();
    cl_int status = DRIVER(clEnqueueCommandBufferKHR, enqueue_command_buffer,
                           handle)(count, queues, handle, wait_count, waits, event);
    struct command_buffer *buffer =
        status == CL_SUCCESS ? object_find(&command_buffer_type, handle) : nullptr;
    for (const struct kernel_command *command = buffer ? buffer->commands : nullptr; command;
         command = command->next)
        launch_record_unseen(buffer->queue, command->name, &command->grid.geometry,
                             "it was launched from a command buffer",
                             "launch it with clEnqueueNDRangeKernel");
    object_unref(buffer);
    return status;
}

static void *wrap(cl_platform_id platform, const char *name, void *function)
{
#define EXTENSION_ROW(name, wrapper) {#name, (void *)wrapper},
    static const struct {
        const char *name;
        void *wrapper;
    } rows[] = {EXTENSIONS(EXTENSION_ROW)};
    int index = 0;
    while (function && index < EXTENSION_COUNT && strcmp(rows[index].name, name) != 0)
        index++;
    if (!function || index == EXTENSION_COUNT || function == rows[index].wrapper)
        return function;
    pthread_mutex_lock(&lock);
    latest[index] = function;
    for (int i = 0; platform && i < MAX_PLATFORMS; i++)
        if (!platforms[i].dispatch || platforms[i].dispatch == dispatch_of(platform)) {
            platforms[i].dispatch = dispatch_of(platform);
            platforms[i].functions[index] = function;
            break;
        }
    pthread_mutex_unlock(&lock);
    return rows[index].wrapper;
}

static void *get_function(const char *name)
{
    return wrap(nullptr, name, driver.clGetExtensionFunctionAddress(name));
}

static void *get_platform_function(cl_platform_id platform, const char *name)
{
    return wrap(platform, name, driver.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void extension_hooks(cl_icd_dispatch *table)
{
    table->clGetExtensionFunctionAddress = get_function;
    table->clGetExtensionFunctionAddressForPlatform = get_platform_function;
}
