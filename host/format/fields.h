/* Messages between the layer and the instrumenter: a list of named byte strings. Each field is
 * written as "NAME SIZE\n", its bytes and "\n", so a message can be read in a pager. */
#ifndef CLTRAIL_FIELDS_H
#define CLTRAIL_FIELDS_H

#include <stddef.h>
#include <stdio.h>

/* A view into a message. `data` is null where there is no such field, and is not NUL-terminated. */
struct field {
    const char *data;
    size_t size;
};

/* Errors are left in the stream, for ferror. */
void field_write(FILE *out, const char *name, const void *data, size_t size);
void field_write_text(FILE *out, const char *name, const char *text);

/* The index-th field of that name. */
struct field field_find(struct field message, const char *name, size_t index);

#endif
