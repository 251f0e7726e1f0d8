/* Commands other than launches that touch buffers. Their writes end the reuse of stored copies, and
 * none may come between the commands of one launch. */
#include "layer/hooks.h"
#include "layer/objects/memory.h"
#include "layer/objects/queue.h"

struct transfer {
    struct queue *queue;
    struct memory *written;
};

static struct transfer begin_transfer(cl_command_queue queue, cl_mem written)
{
    struct transfer transfer = {queue_get(queue), written ? memory_find(written) : nullptr};
    if (transfer.queue) {
        pthread_mutex_lock(&transfer.queue->order);
        transfer.queue->transfers++;
    }
    if (transfer.written)
        stored_begin_write(transfer.written);
    if (transfer.queue)
        pthread_mutex_unlock(&transfer.queue->order);
    return transfer;
}

/* `pending`: the command was enqueued, and may not have run yet. */
static void end_transfer(struct transfer transfer, bool pending)
{
    if (transfer.written && pending && !transfer.queue)
        transfer.written->root->history.foreign = true;
    if (transfer.written)
        stored_end_write(transfer.written, pending ? transfer.queue : nullptr);
    if (transfer.queue)
        transfer.queue->transfers--;
    object_unref(transfer.written);
    object_unref(transfer.queue);
}

#define RECT_PARAMETERS                                                                            \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t pitch,          \
        size_t slice_pitch, size_t other_pitch, size_t other_slice_pitch
#define RECT_ARGUMENTS                                                                             \
    origin, other_origin, region, pitch, slice_pitch, other_pitch, other_slice_pitch

/* Name, the buffer that it writes, whether it waits, its parameters between the queue and the wait
 * list, and the same as arguments. */
#define TRANSFERS(X)                                                                               \
    X(clEnqueueReadBuffer, nullptr, blocking,                                                      \
      (cl_mem from, cl_bool blocking, size_t offset, size_t size, void *host),                     \
      (from, blocking, offset, size, host))                                                        \
    X(clEnqueueReadBufferRect, nullptr, blocking,                                                  \
      (cl_mem from, cl_bool blocking, RECT_PARAMETERS, void *host),                                \
      (from, blocking, RECT_ARGUMENTS, host))                                                      \
    X(clEnqueueWriteBuffer, to, blocking,                                                          \
      (cl_mem to, cl_bool blocking, size_t offset, size_t size, const void *host),                 \
      (to, blocking, offset, size, host))                                                          \
    X(clEnqueueWriteBufferRect, to, blocking,                                                      \
      (cl_mem to, cl_bool blocking, RECT_PARAMETERS, const void *host),                            \
      (to, blocking, RECT_ARGUMENTS, host))                                                        \
    X(clEnqueueCopyBuffer, to, false,                                                              \
      (cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size),                 \
      (from, to, from_offset, to_offset, size))                                                    \
    X(clEnqueueCopyBufferRect, to, false, (cl_mem from, cl_mem to, RECT_PARAMETERS),               \
      (from, to, RECT_ARGUMENTS))                                                                  \
    X(clEnqueueFillBuffer, to, false,                                                              \
      (cl_mem to, const void *pattern, size_t pattern_size, size_t offset, size_t size),           \
      (to, pattern, pattern_size, offset, size))                                                   \
    X(clEnqueueCopyImageToBuffer, to, false,                                                       \
      (cl_mem from, cl_mem to, const size_t *origin, const size_t *region, size_t offset),         \
      (from, to, origin, region, offset))

#define UNPACK(...) __VA_ARGS__
#define DEFINE_TRANSFER(name, written, waits_for_it, parameters, arguments)                        \
    static cl_int wrap_##name(cl_command_queue queue, UNPACK parameters, cl_uint wait_count,       \
                              const cl_event *waits, cl_event *event)                              \
    {                                                                                              \
        struct transfer transfer = begin_transfer(queue, written);                                 \
        cl_int status = driver.name(queue, UNPACK arguments, wait_count, waits, event);            \
        end_transfer(transfer, status == CL_SUCCESS && !(waits_for_it));                           \
        return status;                                                                             \
    }
TRANSFERS(DEFINE_TRANSFER)

/* Whatever its flags say, a mapping is a write that lasts until it is unmapped. */
static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint wait_count, const cl_event *waits,
                        cl_event *event, cl_int *status)
{
    struct transfer transfer = begin_transfer(queue, buffer);
    void *pointer = driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size,
                                              wait_count, waits, event, status);
    if (pointer && transfer.written)
        stored_begin_write(transfer.written);
    end_transfer(transfer, false);
    return pointer;
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint wait_count,
                    const cl_event *waits, cl_event *event)
{
    struct transfer transfer = begin_transfer(queue, memory);
    cl_int status =
        driver.clEnqueueUnmapMemObject(queue, memory, pointer, wait_count, waits, event);
    if (status == CL_SUCCESS && transfer.written)
        stored_end_write(transfer.written, nullptr);
    end_transfer(transfer, status == CL_SUCCESS);
    return status;
}

static void note_writes(cl_command_queue queue, cl_uint count, const cl_mem *objects)
{
    for (cl_uint i = 0; i < count; i++)
        end_transfer(begin_transfer(queue, objects[i]), true);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits,
                      cl_event *event)
{
    cl_int status =
        driver.clEnqueueMigrateMemObjects(queue, count, objects, flags, wait_count, waits, event);
    if (status == CL_SUCCESS && flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)
        note_writes(queue, count, objects);
    return status;
}

static cl_int native_kernel(cl_command_queue queue, void (*function)(void *), void *arguments,
                            size_t size, cl_uint count, const cl_mem *objects, const void **places,
                            cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    cl_int status = driver.clEnqueueNativeKernel(queue, function, arguments, size, count, objects,
                                                 places, wait_count, waits, event);
    if (status == CL_SUCCESS)
        note_writes(queue, count, objects);
    return status;
}

void transfer_hooks(cl_icd_dispatch *table)
{
#define HOOK_TRANSFER(name, written, waits_for_it, parameters, arguments) table->name = wrap_##name;
    TRANSFERS(HOOK_TRANSFER)
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueUnmapMemObject = unmap;
    table->clEnqueueMigrateMemObjects = migrate;
    table->clEnqueueNativeKernel = native_kernel;
}
