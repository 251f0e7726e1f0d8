/* What the layer knows of a device, its driver's quirks included. Devices are never freed. */
#ifndef CLTRAIL_LAYER_DEVICE_H
#define CLTRAIL_LAYER_DEVICE_H

#include "layer/driver.h"

#include <stdint.h>

struct device {
    cl_device_id handle;
    cl_platform_id platform;
    struct device *parent; /* of a sub-device */
    struct device *next;
    struct gatherer *gatherer;
    uint32_t number;  /* in the trace */
    unsigned version; /* 120 for OpenCL 1.2 */
    char *identity;   /* names the device and its compiler, for cache keys */
    char *extensions;
    cl_uint compute_units, address_bits;
    size_t max_group_items, max_local_size[3];
    cl_ulong local_memory_bytes;
    size_t buffer_words; /* --buffer, or its default, within what the device can allocate */
    bool is_cpu, allows_uneven_groups;

    /* Oclgrind: see process_driver_is_serial. */
    bool is_serial;
    /* PoCL's and Intel's CPU devices work in the very memory of a CL_MEM_USE_HOST_PTR buffer. */
    bool shares_host_memory;
    /* PoCL prints "1 error generated." on the process's standard error. */
    bool prints_build_errors;
    /* PoCL: see binaries.h. */
    bool compiles_for_binaries;
    /* PoCL stops at #error before it compiles, and calls no callback of the app's for it. */
    bool fails_quickly;
    /* PoCL, Rusticl and Oclgrind call the event of clEnqueueTask an NDRange's. */
    cl_command_type task_command;
    /* Rusticl's clFinish waits only for commands that have not been flushed. */
    bool forgets_flushed_commands;
    /* NVIDIA and Rusticl accept larger groups than CL_KERNEL_WORK_GROUP_SIZE. */
    bool understates_group_size;
    /* NVIDIA: registers per work-group, else 0. A launch succeeds if the group's registers fit. */
    cl_uint group_registers;
};

/* The handle must be valid. Null if out of memory. */
struct device *device_get(cl_device_id handle);

/* The parent of a sub-device, otherwise null. The handle need not be valid. */
cl_device_id device_divided_from(cl_device_id handle);

/* clFinish, for a queue of this device that the layer may have flushed. */
cl_int device_finish(const struct device *device, cl_command_queue queue);

void devices_forked(void);

#endif
