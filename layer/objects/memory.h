/* The app's buffers, images and pipes. */
#ifndef CLTRAIL_LAYER_MEMORY_H
#define CLTRAIL_LAYER_MEMORY_H

#include "cltrail/launch.h"
#include "layer/launch/stored.h"
#include "layer/objects/object.h"

struct memory {
    struct object object;
    struct cltrail_argument description;
    struct memory *parent;        /* of a sub-buffer, or of an image over a buffer */
    struct memory *root;          /* the owner of the allocation: this, or an ancestor */
    uintptr_t host_address;       /* of a root made with CL_MEM_USE_HOST_PTR, else 0 */
    struct write_history history; /* used in the root */
    struct stored_copy copy;
};

/* A new reference, or null. */
struct memory *memory_find(cl_mem handle);

/* Starts to track an object that the driver has just made, unless it is null, and returns it.
 * `foreign` means that something other than OpenCL commands can write it. */
cl_mem memory_add(cl_mem handle, bool foreign);

#endif
