#include "host/format/fields.h"

#include <string.h>

void field_write(FILE *out, const char *name, const void *data, size_t size)
{
    fprintf(out, "%s %zu\n", name, size);
    if (size)
        fwrite(data, 1, size, out);
    fputc('\n', out);
}

void field_write_text(FILE *out, const char *name, const char *text)
{
    field_write(out, name, text, strlen(text));
}

struct field field_find(struct field message, const char *name, size_t index)
{
    const char *at = message.data;
    size_t left = message.size;
    while (left) {
        const char *newline = memchr(at, '\n', left);
        const char *space = newline ? memchr(at, ' ', (size_t)(newline - at)) : nullptr;
        if (!space)
            break;
        left -= (size_t)(newline + 1 - at);
        size_t size = 0;
        for (const char *digit = space + 1; digit < newline && size < left; digit++)
            size = size * 10 + (unsigned char)(*digit - '0');
        if (size >= left)
            break;
        size_t name_size = (size_t)(space - at);
        if (name_size == strlen(name) && !memcmp(at, name, name_size) && index-- == 0)
            return (struct field){newline + 1, size};
        at = newline + 1 + size + 1;
        left -= size + 1;
    }
    return (struct field){};
}
