#include "host/instrument/job.h"

#include <stdlib.h>
#include <string.h>

#define POOL_CHUNK_BYTES (1 << 20)

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    field_write_text(stdout, "error", g_strdup_vprintf(format, arguments));
    va_end(arguments);
    fflush(stdout);
    _Exit(EXIT_FAILURE);
}

void *pool_take(size_t bytes)
{
    static GSList *chunks;
    static char *next;
    static size_t left;
    bytes = (bytes / alignof(max_align_t) + 1) * alignof(max_align_t);
    if (bytes > left) {
        left = MAX(bytes, POOL_CHUNK_BYTES);
        next = g_malloc0(left);
        chunks = g_slist_prepend(chunks, next);
    }
    left -= bytes;
    next += bytes;
    return next - bytes;
}

char *pool_text(const char *text, size_t size)
{
    return memcpy(pool_take(size + 1), text, size);
}

char *pool_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pool_text(text, strlen(text));
}

const char *field_text(struct field message, const char *name)
{
    struct field field = field_find(message, name, 0);
    return field.data ? pool_text(field.data, field.size) : nullptr;
}

const char *tool_path(const char *beside, const char *configured)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    const char *path = pool_format("%s/%s", folder, beside);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? path : configured;
}
