/* Builds the layer's own programs with the driver's compiler. */
#ifndef CLTRAIL_LAYER_COMPILE_H
#define CLTRAIL_LAYER_COMPILE_H

#include "host/format/fields.h"
#include "layer/objects/device.h"

enum { COMPILE_ERROR_BYTES = 320 };

struct compilation {
    cl_context context;
    const struct device *device;
    size_t source_count; /* several are compiled apart and linked */
    const struct field *sources;
    const char *options, *link_options;
    char error[COMPILE_ERROR_BYTES]; /* after a failure: the log's first error */
    bool is_used_once;               /* so its binary is not worth keeping */
};

/* Returns a program for the caller to release, or null. Prints nothing. */
cl_program compile(struct compilation *compilation);

#endif
