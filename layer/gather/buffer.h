/* The layer's own device memory. */
#ifndef CLTRAIL_LAYER_BUFFER_H
#define CLTRAIL_LAYER_BUFFER_H

#include "layer/objects/device.h"

/* Starts as zeros. No command may be using one that is freed or regrown. */
struct buffer {
    cl_mem memory;
    size_t words;
    uint32_t *shared; /* the same memory, if the host can use it in place; otherwise null */
};

/* Makes room for `words`. A new buffer's first `zeroed` words are zero for later commands of
 * `queue`. After a failure the buffer is empty. */
bool buffer_reserve(struct buffer *buffer, cl_context context, const struct device *device,
                    cl_command_queue queue, size_t words, size_t zeroed);
void buffer_free(struct buffer *buffer);

/* Zeroes the first words for later commands of `queue`. Nothing may be using them any more; or, if
 * `after` is not null, once that has completed. */
bool buffer_zero(const struct buffer *buffer, cl_command_queue queue, size_t words, cl_event after);

/* Host memory that reads of unshared buffers go to. Starts as zeros. */
struct window {
    uint32_t *data;
    size_t words;
};

/* Words that finished commands wrote, in place or in the window; or null. */
const uint32_t *buffer_read(const struct buffer *buffer, cl_command_queue queue, size_t first,
                            size_t words, struct window *window);

#endif
