/* Counted objects, and the table that finds the layer's record of an OpenCL handle.
 *
 * An object has two counts. References keep its memory alive. Holders keep it in the table: they
 * are the app's retains, and the children that keep the handle valid. The last holder goes before
 * the driver frees the handle, so a reused handle never finds an old record. */
#ifndef CLTRAIL_LAYER_OBJECT_H
#define CLTRAIL_LAYER_OBJECT_H

#include "layer/driver.h"

#include <stdatomic.h>
#include <stdint.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash)                                                             \
    ((hash) = (unsigned)((uintptr_t)*(void *const *)(key) * UINT64_C(0x9e3779b97f4a7c15) >> 32))
#include <uthash.h>

/* Neither function is called under a lock, and either may be null. */
struct object_type {
    size_t size;
    void (*abandon)(void *object); /* the last holder has gone */
    void (*destroy)(void *object); /* the last reference has gone; the memory is freed after it */
};

/* The first member of every counted structure. */
struct object {
    const struct object_type *type;
    void *handle;
    atomic_uint references, holders;
    UT_hash_handle hh;
};

/* Zeroed, with one reference; or null. */
void *object_new(const struct object_type *type);

/* Both accept null. */
void *object_ref(void *object);
void object_unref(void *object);

/* Moves the caller's reference into the table, with one holder. */
void object_register(void *object, void *handle);

/* A new reference, or null. */
void *object_find(const struct object_type *type, const void *handle);

/* Both ignore unknown handles. */
void object_hold(const struct object_type *type, const void *handle);
void object_drop(const struct object_type *type, const void *handle);

/* A forked child knows none of its parent's objects. */
void objects_forked(void);

/* Defines retain_NAME and release_NAME, which wrap clRetainNAME and clReleaseNAME. */
#define DEFINE_COUNTING_HOOKS(NAME, handle_type, type)                                             \
    static cl_int retain_##NAME(handle_type handle)                                                \
    {                                                                                              \
        cl_int status = driver.clRetain##NAME(handle);                                             \
        if (status == CL_SUCCESS)                                                                  \
            object_hold(&(type), handle);                                                          \
        return status;                                                                             \
    }                                                                                              \
    static cl_int release_##NAME(handle_type handle)                                               \
    {                                                                                              \
        object_drop(&(type), handle);                                                              \
        return driver.clRelease##NAME(handle);                                                     \
    }

#endif
