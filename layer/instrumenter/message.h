/* Messages of host/format/fields.h, in memory that the layer owns. */
#ifndef CLTRAIL_LAYER_MESSAGE_H
#define CLTRAIL_LAYER_MESSAGE_H

#include "host/format/fields.h"

/* Starts as zeros, and must not move while it is being written. */
struct message {
    char *data; /* null if there is no message: memory ran out, say */
    size_t size;
    FILE *stream;
    bool failed;
};

void message_add(struct message *message, const char *name, const void *data, size_t size);
void message_add_text(struct message *message, const char *name, const char *text);

/* Adds every field of another message. */
void message_append(struct message *message, struct field fields);

/* Ends the writing, and returns a view of the whole. */
struct field message_view(struct message *message);

struct field message_find(struct message *message, const char *name, size_t index);

/* A copy of a field as a string for the caller to free, or null if there is no such field. */
char *message_text(struct message *message, const char *name);

/* A message that holds only the field `error`. */
struct message message_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

void message_free(struct message *message);

/* All that is in a regular file of a reasonable size. */
struct message message_read(int file);

bool write_fully(int file, const void *data, size_t size);

#endif
