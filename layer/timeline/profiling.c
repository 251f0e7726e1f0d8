#include "layer/timeline/profiling.h"

#include "layer/timeline/wrappers.h"

/* A queue's handle may be one that an earlier queue had. Takes `app_properties`. */
static void adopt(cl_command_queue handle, bool hidden, bool has_app_properties,
                  cl_queue_properties *app_properties, size_t words)
{
    pthread_mutex_lock(&objects_lock);
    struct queue *queue = handle ? queue_add(handle) : nullptr;
    if (queue) {
        queue->profiling_hidden = hidden;
        queue->has_app_properties = has_app_properties;
        queue->app_properties = app_properties;
        queue->app_property_words = words;
    } else {
        free(app_properties);
    }
    pthread_mutex_unlock(&objects_lock);
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties properties,
                                                 cl_int *error)
{
    cl_command_queue queue = nullptr;
    if (!(properties & CL_QUEUE_PROFILING_ENABLE))
        queue = below->clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE,
                                            error);
    bool hidden = queue != nullptr;
    if (!queue)
        queue = below->clCreateCommandQueue(context, device, properties, error);
    adopt(queue, hidden, false, nullptr, 0);
    return queue;
}

/* Adds profiling to a list that has room for another pair. False if it is not ours to add. */
static bool add_profiling(cl_queue_properties *list)
{
    while (list[0] && list[0] != CL_QUEUE_PROPERTIES)
        list += 2;
    if (list[1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE))
        return false;
    list[0] = CL_QUEUE_PROPERTIES;
    list[1] |= CL_QUEUE_PROFILING_ENABLE;
    return true;
}

cl_command_queue create_profiled_queue(queue_creator *create, cl_context context,
                                       cl_device_id device, const cl_queue_properties *properties,
                                       cl_int *error)
{
    size_t words = properties ? property_words(properties, sizeof *properties) + 1 : 0;
    cl_queue_properties *copy = calloc(words + 3, sizeof *copy);
    cl_command_queue queue = nullptr;
    if (copy && words)
        memcpy(copy, properties, words * sizeof *copy);
    if (copy && add_profiling(copy))
        queue = create(context, device, copy, error);
    bool hidden = queue != nullptr;
    if (!queue)
        queue = create(context, device, properties, error);
    else if (words)
        memcpy(copy, properties, words * sizeof *copy);
    adopt(queue, hidden, hidden, copy, words);
    return queue;
}

static cl_command_queue CL_API_CALL create_queue_with_properties(
    cl_context context, cl_device_id device, const cl_queue_properties *properties, cl_int *error)
{
    return create_profiled_queue(below->clCreateCommandQueueWithProperties, context, device,
                                 properties, error);
}

static bool is_hidden(cl_command_queue handle)
{
    pthread_mutex_lock(&objects_lock);
    const struct queue *queue = queue_find(handle);
    bool hidden = queue && queue->profiling_hidden;
    pthread_mutex_unlock(&objects_lock);
    return hidden;
}

/* False if the driver's own answer is the right one. */
static bool answer_properties(cl_command_queue handle, size_t room, void *value, size_t *size,
                              cl_int *status)
{
    pthread_mutex_lock(&objects_lock);
    const struct queue *queue = queue_find(handle);
    bool ours = queue && queue->has_app_properties;
    size_t bytes = ours ? queue->app_property_words * sizeof(cl_queue_properties) : 0;
    *status = value && room < bytes ? CL_INVALID_VALUE : CL_SUCCESS;
    if (ours && *status == CL_SUCCESS) {
        if (value)
            memcpy(value, queue->app_properties, bytes);
        if (size)
            *size = bytes;
    }
    pthread_mutex_unlock(&objects_lock);
    return ours;
}

static cl_int CL_API_CALL get_queue_info(cl_command_queue queue, cl_command_queue_info name,
                                         size_t room, void *value, size_t *size)
{
    cl_int status;
    size_t driver_size;
    if (name == CL_QUEUE_REFERENCE_COUNT)
        commands_collect_awaited();
    if (name == CL_QUEUE_PROPERTIES_ARRAY &&
        below->clGetCommandQueueInfo(queue, name, 0, nullptr, &driver_size) == CL_SUCCESS &&
        answer_properties(queue, room, value, size, &status))
        return status;
    status = below->clGetCommandQueueInfo(queue, name, room, value, size);
    if (status == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && value && is_hidden(queue))
        *(cl_command_queue_properties *)value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

/* OpenCL 1.0 only. Profiling stays on; the app chooses whether it sees that. */
static cl_int CL_API_CALL set_queue_property(cl_command_queue handle,
                                             cl_command_queue_properties properties, cl_bool enable,
                                             cl_command_queue_properties *old)
{
    const cl_bitfield profiling = CL_QUEUE_PROFILING_ENABLE;
    cl_int status = below->clSetCommandQueueProperty(
        handle, enable ? properties : properties & ~profiling, enable, old);
    pthread_mutex_lock(&objects_lock);
    struct queue *queue = status == CL_SUCCESS ? queue_find(handle) : nullptr;
    if (queue && old && queue->profiling_hidden)
        *old &= ~profiling;
    if (queue && (properties & profiling))
        queue->profiling_hidden = !enable;
    pthread_mutex_unlock(&objects_lock);
    return status;
}

/* Oclgrind, and Rusticl while its times are fake, answer even if profiling is off. */
static bool always_gives_times(cl_command_queue handle, cl_event event)
{
    cl_ulong end = FAKE_CLOCK_NS;
    below->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    pthread_mutex_lock(&objects_lock);
    const struct queue *queue = queue_find(handle);
    bool is_oclgrind = queue && strstr(queue->device->name, "Oclgrind");
    pthread_mutex_unlock(&objects_lock);
    return is_oclgrind || (end && end < FAKE_CLOCK_NS);
}

static cl_int CL_API_CALL get_profiling_info(cl_event event, cl_profiling_info name, size_t room,
                                             void *value, size_t *size)
{
    cl_command_queue queue = nullptr;
    if (event)
        below->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, nullptr);
    if (is_hidden(queue) && !always_gives_times(queue, event))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return below->clGetEventProfilingInfo(event, name, room, value, size);
}

void profiling_install(cl_icd_dispatch *table)
{
    table->clCreateCommandQueue = create_queue;
    table->clCreateCommandQueueWithProperties = create_queue_with_properties;
    table->clGetCommandQueueInfo = get_queue_info;
    table->clSetCommandQueueProperty = set_queue_property;
    table->clGetEventProfilingInfo = get_profiling_info;
}
