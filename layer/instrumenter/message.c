#include "layer/instrumenter/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_MESSAGE_BYTES = 128 << 20, MAX_ERROR_BYTES = 512 };

static bool writable(struct message *message)
{
    if (!message->stream && !message->failed)
        message->stream = open_memstream(&message->data, &message->size);
    message->failed = !message->stream;
    return message->stream;
}

void message_add(struct message *message, const char *name, const void *data, size_t size)
{
    if (writable(message))
        field_write(message->stream, name, data, size);
}

void message_add_text(struct message *message, const char *name, const char *text)
{
    message_add(message, name, text, text ? strlen(text) : 0);
}

void message_append(struct message *message, struct field fields)
{
    if (writable(message) && fields.size)
        fwrite(fields.data, 1, fields.size, message->stream);
}

struct field message_view(struct message *message)
{
    if (message->stream) {
        bool failed = ferror(message->stream);
        failed |= fclose(message->stream) != 0;
        message->stream = nullptr;
        if (failed)
            message_free(message);
    }
    return (struct field){message->data, message->size};
}

struct field message_find(struct message *message, const char *name, size_t index)
{
    return field_find(message_view(message), name, index);
}

char *message_text(struct message *message, const char *name)
{
    struct field field = message_find(message, name, 0);
    return field.data ? strndup(field.data, field.size) : nullptr;
}

struct message message_error(const char *format, ...)
{
    char text[MAX_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct message message = {};
    message_add_text(&message, "error", text);
    message_view(&message);
    return message;
}

void message_free(struct message *message)
{
    if (message->stream)
        fclose(message->stream);
    free(message->data);
    *message = (struct message){};
}

struct message message_read(int file)
{
    struct message message = {};
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MAX_MESSAGE_BYTES || !(message.data = malloc(status.st_size + 1)))
        return message;
    while (message.size < (size_t)status.st_size) {
        ssize_t got = pread(file, message.data + message.size, status.st_size - message.size,
                            (off_t)message.size);
        if (got > 0) {
            message.size += got;
        } else if (got == 0 || errno != EINTR) {
            message_free(&message);
            break;
        }
    }
    return message;
}

bool write_fully(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(file, (const char *)data + done, size - done);
        if (wrote > 0)
            done += wrote;
        else if (wrote == 0 || errno != EINTR)
            return false;
    }
    return true;
}
