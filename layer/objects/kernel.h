/* The app's kernels. */
#ifndef CLTRAIL_LAYER_KERNEL_H
#define CLTRAIL_LAYER_KERNEL_H

#include "layer/objects/arguments.h"

struct kernel {
    struct object object;
    char *name;
    bool selected;           /* by --kernel */
    struct program *program; /* null if it was made unseen */
    struct arguments arguments;
};

/* A new reference, or null. */
struct kernel *kernel_find(cl_kernel handle);

#endif
