/* What the ICD loader calls. */
#include "layer/driver.h"
#include "layer/hooks.h"
#include "layer/process.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    TABLE_ENTRIES = sizeof(cl_icd_dispatch) / sizeof(void *),
    OPENCL_1_2_ENTRIES = offsetof(cl_icd_dispatch, clCreateFromGLTexture) / sizeof(void *) + 1,
};

/* Newer than Debian's headers. Khronos's loader skips a layer that lacks it. */
EXPORTED cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                          cl_uint *entries_out, const cl_icd_dispatch **table_out,
                                          const cl_ulong *properties);

static cl_icd_dispatch tracing, outermost;

static void stack_stages(void)
{
    tracing = driver;
    queue_hooks(&tracing);
    kernel_hooks(&tracing);
    launch_hooks(&tracing);
    extension_hooks(&tracing);
    if (!process_options()->api_only) {
        argument_hooks(&tracing);
        device_hooks(&tracing);
        event_hooks(&tracing);
        memory_hooks(&tracing);
        program_hooks(&tracing);
        shared_memory_hooks(&tracing);
        transfer_hooks(&tracing);
    }
    outermost = tracing;
    timeline_stack(&tracing, &outermost);
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size_out)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char title[] = "cltrail " CLTRAIL_VERSION;
    if (name != CL_LAYER_API_VERSION && name != CL_LAYER_NAME)
        return CL_INVALID_VALUE;
    size_t size = name == CL_LAYER_NAME ? sizeof title : sizeof version;
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, name == CL_LAYER_NAME ? (const void *)title : &version, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

/* The table below is the loader's code, which the layer calls until exit. An app that closes the
 * loader, as hosts of plug-ins do, must not unload it. */
static void keep_loaded(const void *address)
{
    Dl_info library;
    if (dladdr(address, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* A process may hold two loaders, or list the layer twice. All get the first stack. */
static cl_int initialise(const void *loader, cl_uint entries, const cl_icd_dispatch *target,
                         cl_uint *entries_out, const cl_icd_dispatch **table_out)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static cl_uint stacked_entries;
    if (entries < OPENCL_1_2_ENTRIES || !target || !entries_out || !table_out)
        return CL_INVALID_VALUE;
    pthread_mutex_lock(&lock);
    if (!stacked_entries) {
        stacked_entries = entries < TABLE_ENTRIES ? entries : TABLE_ENTRIES;
        memcpy(&driver, target, stacked_entries * sizeof(void *));
        keep_loaded(loader);
        process_start();
        stack_stages();
    }
    *entries_out = entries < stacked_entries ? entries : stacked_entries;
    *table_out = &outermost;
    pthread_mutex_unlock(&lock);
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                            const cl_icd_dispatch **table_out)
{
    return initialise(__builtin_return_address(0), entries, target, entries_out, table_out);
}

EXPORTED cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                          cl_uint *entries_out, const cl_icd_dispatch **table_out,
                                          const cl_ulong *)
{
    return initialise(__builtin_return_address(0), entries, target, entries_out, table_out);
}
