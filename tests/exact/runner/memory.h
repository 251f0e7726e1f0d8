/* The named buffers and images of one kernel file. */
#ifndef RUNNER_MEMORY_H
#define RUNNER_MEMORY_H

#include "examples/app/app.h"
#include "tests/exact/runner/values.h"

enum { MAX_MEMORIES = 64 };

struct memory {
    char *name;
    const struct type *type;
    size_t count;
    size_t region[3]; /* an image's pixels; zeros for a buffer */
    cl_mem handle;
};

struct memories {
    const struct app *app;
    unsigned count;
    struct memory items[MAX_MEMORIES];
};

/* Creates what the rest of a `buffer` or `image` directive describes, or refills it. */
void memories_define(struct memories *memories, char *line, bool image, uint64_t seed);
/* Returns null if nothing has this name. */
struct memory *memories_find(struct memories *memories, const char *name);
/* Prints one line for each: its name, and a hash of its contents or all of its values. */
void memories_print(const struct memories *memories, bool values);
void memories_release(struct memories *memories);

#endif
