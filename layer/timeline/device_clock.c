#include "layer/timeline/device_clock.h"

#include "host/format/writer.h"
#include "layer/stage.h"

#include <string.h>

/* From cl_khr_kernel_clock. */
enum { KERNEL_CLOCK_CAPABILITIES = 0x1076, CLOCK_SCOPE_DEVICE = 1 };

struct device_clock device_clock_choose(const cl_icd_dispatch *driver, cl_device_id device)
{
    char platform_name[256] = "", extensions[16384] = "";
    cl_platform_id platform = nullptr;
    cl_device_type type = 0;
    cl_bitfield scopes = 0;
    driver->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    driver->clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions,
                            nullptr);
    if (!driver->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr))
        driver->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1,
                                  platform_name, nullptr);

    if (strstr(platform_name, "NVIDIA CUDA"))
        return (struct device_clock){"ct_nvidia_clock()", "ct_nvidia_unit()"};

    /* These two compile with clang for the host, whose cycle counter all cores share. Without
     * the cast, arithmetic on it aborts PoCL's compiler. On other architectures it may trap. */
#ifdef __x86_64__
    bool compiles_for_host = strstr(platform_name, "Portable Computing Language") ||
                             strstr(platform_name, "Intel(R) OpenCL");
    if (compiles_for_host && (type & CL_DEVICE_TYPE_CPU))
        return (struct device_clock){"((ulong)__builtin_readcyclecounter())", nullptr};
#endif

    if (strstr(extensions, "cl_khr_kernel_clock"))
        driver->clGetDeviceInfo(device, KERNEL_CLOCK_CAPABILITIES, sizeof scopes, &scopes, nullptr);
    if (scopes & CLOCK_SCOPE_DEVICE)
        return (struct device_clock){"clock_read_device()", nullptr};
    trace_write_note(
        process_writer(),
        "a device has no clock that is safe to read, so its work-groups have no times");
    return (struct device_clock){};
}
