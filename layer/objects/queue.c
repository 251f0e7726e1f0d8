#include "layer/objects/queue.h"

#include "layer/gather/direct.h"
#include "layer/gather/gather.h"
#include "layer/gather/workspace.h"
#include "layer/hooks.h"
#include "layer/objects/event.h"
#include "layer/process.h"

#include <utlist.h>

/* A context keeps its workspaces, so that an app that makes a queue for each launch does not pay
 * for new ones. */
struct context {
    struct object object;
    pthread_mutex_t lock;
    struct workspace *workspaces;
};

static void destroy_context(void *object)
{
    struct context *context = object;
    struct workspace *workspace, *next;
    LL_FOREACH_SAFE(context->workspaces, workspace, next)
    object_unref(workspace);
}

static const struct object_type context_type = {sizeof(struct context), nullptr, destroy_context};

static cl_context add_context(cl_context handle)
{
    struct context *context = handle ? object_new(&context_type) : nullptr;
    if (context) {
        pthread_mutex_init(&context->lock, nullptr);
        object_register(context, handle);
    }
    return handle;
}

/* Also makes the caller a holder of the context. */
static struct workspace *hold_workspace(cl_context handle, struct device *device)
{
    struct context *context = object_find(&context_type, handle);
    if (context)
        object_hold(&context_type, handle);
    else
        context = object_find(&context_type, add_context(handle));
    if (!context)
        return nullptr;
    pthread_mutex_lock(&context->lock);
    struct workspace *workspace;
    LL_SEARCH_SCALAR(context->workspaces, workspace, device, device);
    if (!workspace && (workspace = workspace_new(handle, device)))
        LL_PREPEND(context->workspaces, workspace);
    object_ref(workspace);
    pthread_mutex_unlock(&context->lock);
    object_unref(context);
    return workspace;
}

static void abandon_queue(void *object)
{
    struct queue *queue = object;
    /* Whoever saw a holder under this lock has finished with the handle. */
    pthread_mutex_lock(&queue->order);
    pthread_mutex_unlock(&queue->order);
    if (queue->device->is_serial)
        gather_poll(queue->device);
    object_drop(&context_type, queue->workspace->context);
}

static void destroy_queue(void *object)
{
    struct queue *queue = object;
    if (queue->settling)
        driver.clReleaseEvent(queue->settling);
    direct_buffers_free(queue->direct);
    object_unref(queue->workspace);
}

static const struct object_type queue_type = {sizeof(struct queue), abandon_queue, destroy_queue};

struct queue *queue_get(cl_command_queue handle)
{
    return object_find(&queue_type, handle);
}

void queue_track(cl_command_queue handle)
{
    static atomic_uint count;
    cl_context context = nullptr;
    cl_device_id device = nullptr;
    cl_command_queue_properties properties = 0;
    if (!handle)
        return;
    driver.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof context, &context, nullptr);
    driver.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof device, &device, nullptr);
    driver.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                 nullptr);
    struct queue *queue = context && device ? object_new(&queue_type) : nullptr;
    if (!queue || !(queue->device = device_get(device)) ||
        !(queue->workspace = hold_workspace(context, queue->device))) {
        object_unref(queue);
        return;
    }
    queue->number = count++;
    queue->in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    queue->order = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    object_register(queue, handle);
}

static void settle(struct queue *queue, uint64_t writes)
{
    uint64_t known = queue->settled_writes;
    while (known < writes && !atomic_compare_exchange_weak(&queue->settled_writes, &known, writes))
        ;
}

bool queue_has_settled(struct queue *queue, uint64_t writes)
{
    if (queue->settled_writes >= writes)
        return true;
    /* The caller holds another queue's lock, so it must not wait for this one. */
    if (pthread_mutex_trylock(&queue->order) != 0)
        return false;
    if (!queue->settling && queue->object.holders && !queue->device->is_serial) {
        queue->settling_writes = queue->writes;
        if (driver.clEnqueueMarkerWithWaitList(queue->object.handle, 0, nullptr,
                                               &queue->settling) == CL_SUCCESS)
            driver.clFlush(queue->object.handle);
    }
    if (queue->settling && driver_event_status(queue->settling) <= CL_COMPLETE) {
        settle(queue, queue->settling_writes);
        driver.clReleaseEvent(queue->settling);
        queue->settling = nullptr;
    }
    pthread_mutex_unlock(&queue->order);
    return queue->settled_writes >= writes;
}

void queue_flush(struct queue *queue)
{
    if ((queue->device->is_serial && user_events_are_unset()) ||
        pthread_mutex_trylock(&queue->order) != 0)
        return;
    if (queue->object.holders)
        driver.clFlush(queue->object.handle);
    pthread_mutex_unlock(&queue->order);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status)
{
    return add_context(driver.clCreateContext(properties, count, devices, notify, data, status));
}

static cl_context
create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                         void (*notify)(const char *, const void *, size_t, void *), void *data,
                         cl_int *status)
{
    return add_context(driver.clCreateContextFromType(properties, type, notify, data, status));
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    cl_command_queue handle = driver.clCreateCommandQueue(context, device, properties, status);
    queue_track(handle);
    return handle;
}

static cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *properties,
                                                     cl_int *status)
{
    cl_command_queue handle =
        driver.clCreateCommandQueueWithProperties(context, device, properties, status);
    queue_track(handle);
    return handle;
}

static cl_int finish(cl_command_queue handle)
{
    struct queue *queue = queue_get(handle);
    uint64_t writes = queue ? queue->writes : 0;
    cl_int status = queue ? device_finish(queue->device, handle) : driver.clFinish(handle);
    if (queue && status == CL_SUCCESS)
        settle(queue, writes);
    if (queue && queue->device->is_serial)
        gather_poll(queue->device);
    object_unref(queue);
    return status;
}

DEFINE_COUNTING_HOOKS(Context, cl_context, context_type)
DEFINE_COUNTING_HOOKS(CommandQueue, cl_command_queue, queue_type)

void queue_hooks(cl_icd_dispatch *table)
{
    table->clCreateContext = create_context;
    table->clCreateContextFromType = create_context_from_type;
    table->clRetainContext = retain_Context;
    table->clReleaseContext = release_Context;
    table->clCreateCommandQueue = create_queue;
    table->clCreateCommandQueueWithProperties = create_queue_with_properties;
    table->clRetainCommandQueue = retain_CommandQueue;
    table->clReleaseCommandQueue = release_CommandQueue;
    if (!process_options()->api_only)
        table->clFinish = finish;
}
