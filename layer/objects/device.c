#include "layer/objects/device.h"

#include "layer/gather/gather.h"
#include "layer/hooks.h"
#include "layer/instrumenter/message.h"
#include "layer/objects/object.h"
#include "layer/process.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define MEBIBYTE (UINT64_C(1) << 20)

enum { MAX_DIMENSIONS = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *devices;

#define QUERY(device, name, value)                                                                 \
    driver.clGetDeviceInfo((device)->handle, name, sizeof(value), &(value), nullptr)

static bool contains(const char *text, const char *word)
{
    return text && strstr(text, word);
}

/* A GPU runs so many work-items at once that each has only a small share of the buffer. */
static uint64_t default_buffer_bytes(const struct device *device)
{
    cl_ulong memory = 0;
    QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    uint64_t share = memory / 64;
    if (device->is_cpu)
        return 256 * MEBIBYTE;
    return share < 64 * MEBIBYTE     ? 64 * MEBIBYTE
           : share > 1024 * MEBIBYTE ? 1024 * MEBIBYTE
                                     : share;
}

static size_t buffer_words(const struct device *device)
{
    uint64_t bytes = process_options()->buffer;
    if (!bytes)
        bytes = default_buffer_bytes(device);
    /* The packed records may be larger than the buffer that they come from, and positions in both
     * must fit in 32 bits. */
    cl_ulong largest = 0;
    QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    if (!largest || largest > 4096 * MEBIBYTE)
        largest = 4096 * MEBIBYTE;
    return (bytes < largest / 2 ? bytes : largest / 2) / sizeof(uint32_t);
}

static void learn_limits(struct device *device)
{
    size_t local_size[MAX_DIMENSIONS] = {1, 1, 1};
    QUERY(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, local_size);
    memcpy(device->max_local_size, local_size, sizeof device->max_local_size);
    QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_group_items);
    QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units);
    QUERY(device, CL_DEVICE_ADDRESS_BITS, device->address_bits);
    QUERY(device, CL_DEVICE_LOCAL_MEM_SIZE, device->local_memory_bytes);
    cl_bool uneven = device->version >= 200 && device->version < 300;
    if (device->version >= 300)
        QUERY(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, uneven);
    device->allows_uneven_groups = uneven;
    device->buffer_words = buffer_words(device);
}

static void learn_quirks(struct device *device, const char *platform)
{
    bool is_pocl = contains(platform, "Portable Computing Language");
    bool is_rusticl = contains(platform, "rusticl");
    device->is_serial = contains(platform, "Oclgrind");
    device->shares_host_memory = device->is_cpu && (is_pocl || contains(platform, "Intel"));
    device->prints_build_errors = device->compiles_for_binaries = device->fails_quickly =
        is_pocl && device->is_cpu;
    device->task_command =
        is_pocl || is_rusticl || device->is_serial ? CL_COMMAND_NDRANGE_KERNEL : CL_COMMAND_TASK;
    if (contains(device->extensions, "cl_nv_compiler_options"))
        QUERY(device, CL_DEVICE_REGISTERS_PER_BLOCK_NV, device->group_registers);
    device->forgets_flushed_commands = is_rusticl;
    device->understates_group_size = is_rusticl || device->group_registers;
    if (device->is_serial)
        process_note_serial_driver();
}

/* These variables add to every build's options, and so can change the compiler's macros. */
static char *identify(const char *name, const char *version, const char *release, const char *build)
{
    static const char *const variables[] = {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                                            "AMD_OCL_BUILD_OPTIONS_APPEND",
                                            "OCLGRIND_BUILD_OPTIONS"};
    struct message identity = {};
    const char *const parts[] = {name, version, release, build};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        message_add_text(&identity, "driver", parts[i]);
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        message_add_text(&identity, "variable", getenv(variables[i]));
    message_view(&identity);
    return identity.data;
}

static bool describe(struct device *device)
{
    QUERY(device, CL_DEVICE_PLATFORM, device->platform);
    char *name = driver_device_text(device->handle, CL_DEVICE_NAME);
    char *vendor = driver_device_text(device->handle, CL_DEVICE_VENDOR);
    char *version = driver_device_text(device->handle, CL_DEVICE_VERSION);
    char *release = driver_device_text(device->handle, CL_DRIVER_VERSION);
    char *platform = driver_platform_text(device->platform, CL_PLATFORM_NAME);
    char *build = driver_platform_text(device->platform, CL_PLATFORM_VERSION);
    device->extensions = driver_device_text(device->handle, CL_DEVICE_EXTENSIONS);
    bool known = name && version && release && build && device->extensions &&
                 (device->identity = identify(name, version, release, build));
    if (known) {
        char major = '1', minor = '0';
        sscanf(version, "OpenCL %c.%c", &major, &minor);
        device->version = (unsigned)(major - '0') * 100 + (unsigned)(minor - '0') * 10;
        struct cltrail_device record = {.name = name,
                                        .vendor = vendor,
                                        .version = version,
                                        .driver = release,
                                        .platform = platform};
        cl_uint line_bytes = 0;
        QUERY(device, CL_DEVICE_TYPE, record.type);
        QUERY(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, record.cache_bytes);
        QUERY(device, CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, line_bytes);
        device->is_cpu = record.type & CL_DEVICE_TYPE_CPU;
        learn_limits(device);
        learn_quirks(device, platform);
        record.cache_line_bytes = line_bytes;
        record.compute_units = device->compute_units;
        record.address_bits = device->address_bits;
        record.local_memory_bytes = device->local_memory_bytes;
        device->number = trace_write_device(process_writer(), &record);
    }
    free(name);
    free(vendor);
    free(version);
    free(release);
    free(platform);
    free(build);
    return known;
}

struct sub_device {
    struct object object;
    cl_device_id parent;
};

static const struct object_type sub_device_type = {sizeof(struct sub_device), nullptr, nullptr};

cl_device_id device_divided_from(cl_device_id handle)
{
    struct sub_device *part = object_find(&sub_device_type, handle);
    cl_device_id parent = part ? part->parent : nullptr;
    object_unref(part);
    return parent;
}

/* The handle may have been a sub-device of another device, which the app has released. */
static void add_sub_device(cl_device_id handle, cl_device_id parent)
{
    struct sub_device *part = object_new(&sub_device_type);
    if (!part)
        return;
    part->parent = parent;
    object_register(part, handle);
    pthread_mutex_lock(&lock);
    struct device *known;
    LL_SEARCH_SCALAR(devices, known, handle, handle);
    if (known && (!known->parent || known->parent->handle != parent))
        LL_DELETE(devices, known);
    pthread_mutex_unlock(&lock);
}

static cl_int create_sub_devices(cl_device_id parent, const cl_device_partition_property *how,
                                 cl_uint room, cl_device_id *parts, cl_uint *count_out)
{
    cl_uint count = 0;
    if (!count_out)
        count_out = &count;
    cl_int status = driver.clCreateSubDevices(parent, how, room, parts, count_out);
    for (cl_uint i = 0; status == CL_SUCCESS && parts && i < *count_out && i < room; i++)
        if (parts[i] != parent)
            add_sub_device(parts[i], parent);
    return status;
}

void device_hooks(cl_icd_dispatch *table)
{
    table->clCreateSubDevices = create_sub_devices;
}

static struct device *find_or_add(cl_device_id handle)
{
    struct device *device;
    LL_SEARCH_SCALAR(devices, device, handle, handle);
    if (device || !(device = calloc(1, sizeof *device)))
        return device;
    device->handle = handle;
    if (!describe(device) || !(device->gatherer = gatherer_new(device))) {
        free(device->extensions);
        free(device);
        return nullptr;
    }
    device->next = devices;
    devices = device;
    cl_device_id parent = device_divided_from(handle);
    device->parent = parent ? find_or_add(parent) : nullptr;
    return device;
}

struct device *device_get(cl_device_id handle)
{
    pthread_mutex_lock(&lock);
    struct device *device = find_or_add(handle);
    pthread_mutex_unlock(&lock);
    return device;
}

cl_int device_finish(const struct device *device, cl_command_queue queue)
{
    if (device->forgets_flushed_commands)
        driver.clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
    return driver.clFinish(queue);
}

void devices_forked(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    devices = nullptr;
}
