#include "layer/gather/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Pages cost nothing until they are touched, so a large pool is free for a small launch. */
static uint32_t *map_words(size_t words)
{
    void *pages = mmap(nullptr, words * sizeof(uint32_t), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return nullptr;
    madvise(pages, words * sizeof(uint32_t), MADV_DONTFORK);
    return pages;
}

bool buffer_reserve(struct buffer *buffer, cl_context context, const struct device *device,
                    cl_command_queue queue, size_t words, size_t zeroed)
{
    enum { PAGE_WORDS = 1024 };
    if (words <= buffer->words)
        return true;
    buffer_free(buffer);
    buffer->words = (words + PAGE_WORDS - 1) / PAGE_WORDS * PAGE_WORDS;
    if (device->shares_host_memory)
        buffer->shared = map_words(buffer->words);
    if (buffer->shared || !device->shares_host_memory)
        buffer->memory =
            driver.clCreateBuffer(context, buffer->shared ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE,
                                  buffer->words * sizeof(uint32_t), buffer->shared, nullptr);
    /* NVIDIA allocates at the first command, so that is also where it fails. */
    if (buffer->memory && (buffer->shared || buffer_zero(buffer, queue, zeroed, nullptr)))
        return true;
    buffer_free(buffer);
    return false;
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->memory)
        driver.clReleaseMemObject(buffer->memory);
    if (buffer->shared)
        munmap(buffer->shared, buffer->words * sizeof(uint32_t));
    *buffer = (struct buffer){};
}

bool buffer_zero(const struct buffer *buffer, cl_command_queue queue, size_t words, cl_event after)
{
    static const uint32_t zero;
    if (buffer->shared && !after)
        return memset(buffer->shared, 0, words * sizeof zero);
    return driver.clEnqueueFillBuffer(queue, buffer->memory, &zero, sizeof zero, 0,
                                      words * sizeof zero, after != nullptr,
                                      after ? &after : nullptr, nullptr) == CL_SUCCESS;
}

const uint32_t *buffer_read(const struct buffer *buffer, cl_command_queue queue, size_t first,
                            size_t words, struct window *window)
{
    if (first > buffer->words || words > buffer->words - first)
        return nullptr;
    if (buffer->shared)
        return buffer->shared + first;
    if (words >= window->words) {
        free(window->data);
        window->data = malloc((words + 1) * sizeof(uint32_t));
        window->words = window->data ? words + 1 : 0;
    }
    if (window->data && words &&
        driver.clEnqueueReadBuffer(queue, buffer->memory, CL_TRUE, first * sizeof(uint32_t),
                                   words * sizeof(uint32_t), window->data, 0, nullptr,
                                   nullptr) != CL_SUCCESS)
        return nullptr;
    return window->data;
}
