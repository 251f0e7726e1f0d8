#include "layer/gather/copy.h"

#include "layer/gather/gather.h"
#include "layer/objects/memory.h"
#include "layer/process.h"

#include <xxhash.h>

enum { MAX_PART_BYTES = 16 << 20 };

static uint64_t part_bytes(const struct device *device)
{
    uint64_t bytes =
        device->buffer_words * sizeof(uint32_t) / TRACE_CHUNK_BYTES * TRACE_CHUNK_BYTES;
    return bytes < TRACE_CHUNK_BYTES ? TRACE_CHUNK_BYTES
           : bytes > MAX_PART_BYTES  ? MAX_PART_BYTES
                                     : bytes;
}

static size_t words_for(uint64_t bytes)
{
    return (bytes + sizeof(uint32_t) - 1) / sizeof(uint32_t);
}

void copier_write_rest(struct copier *copier)
{
    struct workspace *workspace = copier->workspace;
    struct staged_part part = copier->staged;
    struct copy_order *order = part.order;
    if (!order)
        return;
    uint64_t start = process_now();
    const void *data = order->failed ? nullptr
                                     : buffer_read(part.buffer, workspace->queue, 0,
                                                   words_for(part.size), &workspace->record_window);
    if (data)
        trace_write_stored(process_writer(), order->stored, part.offset, data, part.size);
    if (data && order->wants_hash)
        order->hash = XXH3_64bits_withSeed(data, part.size, order->hash);
    order->failed = !data;
    copier->failed |= order->failed;
    if (part.offset + part.size == order->memory->description.size)
        copy_order_finish(order);
    copier->staged.order = nullptr;
    gather_note_progress();
    timeline_disturbance(DISTURBANCE_DRAIN, start, NO_LAUNCH);
}

/* The device copies one part while the host writes the last. A copy also works for buffers that
 * the host may not read. */
static void take_buffer(struct copier *copier, struct copy_order *order)
{
    struct workspace *workspace = copier->workspace;
    uint64_t size = order->memory->description.size, step = part_bytes(workspace->device);
    for (uint64_t offset = 0; offset < size; offset += step) {
        struct buffer *buffer = &workspace->packed[copier->parts++ % 2];
        uint64_t bytes = size - offset < step ? size - offset : step;
        bool copied = buffer_reserve(buffer, workspace->context, workspace->device,
                                     workspace->queue, words_for(bytes), 1) &&
                      driver.clEnqueueCopyBuffer(workspace->queue, order->memory->object.handle,
                                                 buffer->memory, offset, 0, bytes, 0, nullptr,
                                                 nullptr) == CL_SUCCESS;
        driver.clFlush(workspace->queue);
        copier_write_rest(copier);
        order->failed |= workspace_finish(workspace) != CL_SUCCESS || !copied;
        copier->staged = (struct staged_part){order, buffer, offset, bytes};
    }
}

void copier_take(struct copier *copier, struct copy_order *orders, bool wanted)
{
    if (!wanted) {
        copy_orders_cancel(orders);
        return;
    }
    for (struct copy_order *order = orders, *next; order; order = next) {
        next = order->next;
        take_buffer(copier, order);
        driver.clReleaseMemObject(order->memory->object.handle);
    }
}
