/* A layer for beneath cltrail's, which makes a CPU runtime look like other hardware.
 *
 *     DISGUISE=khr|amd|nvidia   a GPU at PCI address 0000:3b:02.1, by that vendor's query
 *     DISGUISE_RATE=1.001       its event clock runs this fast, from another origin */
#include "../mock_layer.h"

#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch next, table;

static cl_int answer(const void *data, size_t size, size_t room, void *value, size_t *size_out)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

#define ANSWER(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), room, value, size)

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                              size_t *size)
{
    const char *vendor = getenv("DISGUISE");
    const char *extension = !vendor          ? nullptr
                            : *vendor == 'k' ? "cl_khr_pci_bus_info"
                            : *vendor == 'a' ? "cl_amd_device_attribute_query"
                                             : "cl_nv_device_attribute_query";
    switch (vendor ? name : 0) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_EXTENSIONS:
        return answer(extension, strlen(extension) + 1, room, value, size);
    case 0x410F:
        return ANSWER(cl_uint[4], 0, 0x3b, 2, 1);
    case 0x4037:
        return ANSWER(cl_uchar[24], 1, [21] = 0x3b, 2, 1);
    case 0x4008:
        return ANSWER(cl_uint, 0x3b);
    case 0x4009:
        return ANSWER(cl_uint, 2 << 3 | 1);
    case 0x400A:
        return ANSWER(cl_uint, 0);
    default:
        return next.clGetDeviceInfo(device, name, room, value, size);
    }
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value,
                                 size_t *size)
{
    cl_int status = next.clGetEventProfilingInfo(event, name, room, value, size);
    const char *rate = getenv("DISGUISE_RATE");
    if (status == CL_SUCCESS && value && rate)
        *(cl_ulong *)value = (cl_ulong)(*(cl_ulong *)value * strtold(rate, nullptr)) + (1ull << 62);
    return status;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size)
{
    return name == CL_LAYER_API_VERSION ? ANSWER(cl_layer_api_version, CL_LAYER_API_VERSION_100)
                                        : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **table_out)
{
    *count_out = count < sizeof next / sizeof(void *) ? count : sizeof next / sizeof(void *);
    memcpy(&next, target, *count_out * sizeof(void *));
    table = next;
    table.clGetDeviceInfo = get_device_info;
    table.clGetEventProfilingInfo = get_profiling_info;
    *table_out = &table;
    return CL_SUCCESS;
}
