/* Lets an app name ranges of its own time, mark places in its kernels, and pause the recording.
 *
 * There is nothing to link with but OpenCL. Without cltrail's layer each call does nothing, and
 * with CLTRAIL_DISABLE defined it compiles to nothing. Kernels can include this header too. */
#ifndef CLTRAIL_CONTROL_H
#define CLTRAIL_CONTROL_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

/* Adds a `mark` event with this name, a string literal, and an integer value. */
#ifndef CLTRAIL_MARK
#define CLTRAIL_MARK(name, value) ((void)(value))
#endif

#elif defined(CLTRAIL_DISABLE)

#define cltrail_range_begin(name) ((void)sizeof(name))
#define cltrail_range_end() ((void)0)
#define cltrail_pause() ((void)0)
#define cltrail_resume() ((void)0)

#else

#include <CL/cl.h>

/* The layer's function of that name, or null. `cache` holds its own address for "none". */
static inline void *cltrail_control_function(void **cache, const char *name)
{
    void *address = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!address) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
        address = clGetExtensionFunctionAddress(name);
#pragma GCC diagnostic pop
        __atomic_store_n(cache, address ? address : (void *)cache, __ATOMIC_RELAXED);
    }
    return address == (void *)cache ? NULL : address;
}

#define CLTRAIL_CONTROL_CALL(name, parameters, arguments)                                          \
    static void *cache;                                                                            \
    void *address = cltrail_control_function(&cache, name);                                        \
    if (address)                                                                                   \
    (__extension__(void(*) parameters) address) arguments

/* Ranges nest, and belong to the calling thread. The name is copied. */
static inline void cltrail_range_begin(const char *name)
{
    CLTRAIL_CONTROL_CALL("cltrailRangeBegin", (const char *), (name));
}

static inline void cltrail_range_end(void)
{
    CLTRAIL_CONTROL_CALL("cltrailRangeEnd", (void), ());
}

/* For the whole process; pauses do not nest. Launches in between are counted as untraced. */
static inline void cltrail_pause(void)
{
    CLTRAIL_CONTROL_CALL("cltrailPause", (void), ());
}

static inline void cltrail_resume(void)
{
    CLTRAIL_CONTROL_CALL("cltrailResume", (void), ());
}

#endif
#endif
