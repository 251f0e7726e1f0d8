#include "layer/driver.h"

#include <stdlib.h>

cl_icd_dispatch driver;

/* The body of a function that asks a query for its size and then for its value, which it returns
 * followed by a null pointer's worth of zeros. */
#define RETURN_VALUE(query, ...)                                                                   \
    size_t size = 0;                                                                               \
    if (driver.query(__VA_ARGS__, 0, nullptr, &size) != CL_SUCCESS)                                \
        return nullptr;                                                                            \
    void *value = calloc(size + sizeof(void *), 1);                                                \
    if (value && size && driver.query(__VA_ARGS__, size, value, nullptr) != CL_SUCCESS) {          \
        free(value);                                                                               \
        return nullptr;                                                                            \
    }                                                                                              \
    return value

char *driver_device_text(cl_device_id device, cl_device_info name)
{
    RETURN_VALUE(clGetDeviceInfo, device, name);
}

char *driver_platform_text(cl_platform_id platform, cl_platform_info name)
{
    RETURN_VALUE(clGetPlatformInfo, platform, name);
}

char *driver_kernel_name(cl_kernel kernel)
{
    RETURN_VALUE(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
}

char *driver_build_log(cl_program program, cl_device_id device)
{
    RETURN_VALUE(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

cl_device_id *driver_program_devices(cl_program program)
{
    RETURN_VALUE(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
}

cl_int driver_event_status(cl_event event)
{
    cl_int status = CL_COMPLETE;
    cl_int error = driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                         &status, nullptr);
    return error == CL_SUCCESS ? status : error;
}
