/* The app's programs, and what each was last built from. */
#ifndef CLTRAIL_LAYER_PROGRAM_H
#define CLTRAIL_LAYER_PROGRAM_H

#include "layer/instrumenter/shadow.h"

struct program {
    struct object object;
    cl_context context;
    struct message source; /* the field `source`, or nothing if it was made from something else */
    pthread_mutex_t lock;
    cl_uint device_count;
    cl_device_id *devices;
    struct executable **executables; /* under `lock`: one for each device, or null */
};

extern const struct object_type program_type;

/* What the program holds for a device or for its parent: a new reference, prepared; or null. */
struct executable *program_executable(struct program *program, const struct device *device);

/* Tracks a program that the driver has just made and that cannot be traced, unless it is null.
 * Returns it. */
cl_program program_add_untraceable(cl_program handle, const char *reason, const char *remedy);

cl_program program_add_from_il(cl_program handle);

#endif
