#include "layer/driver.h"

#include <stdlib.h>

cl_icd_dispatch driver;

/* The body of a function that asks a query for its size and then for its text. */
#define RETURN_TEXT(query, ...)                                                                    \
    size_t size = 0;                                                                               \
    if (driver.query(__VA_ARGS__, 0, NULL, &size) != CL_SUCCESS)                                   \
        return NULL;                                                                               \
    char *text = calloc(size + 1, 1);                                                              \
    if (text && size && driver.query(__VA_ARGS__, size, text, NULL) != CL_SUCCESS) {               \
        free(text);                                                                                \
        return NULL;                                                                               \
    }                                                                                              \
    return text

char *driver_device_text(cl_device_id device, cl_device_info name)
{
    RETURN_TEXT(clGetDeviceInfo, device, name);
}

char *driver_platform_text(cl_platform_id platform, cl_platform_info name)
{
    RETURN_TEXT(clGetPlatformInfo, platform, name);
}

char *driver_kernel_name(cl_kernel kernel)
{
    RETURN_TEXT(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
}

char *driver_build_log(cl_program program, cl_device_id device)
{
    RETURN_TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

cl_device_id *driver_program_devices(cl_program program, cl_uint *count)
{
    *count = 0;
    driver.clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof *count, count, NULL);
    cl_device_id *devices = *count ? calloc(*count, sizeof *devices) : NULL;
    if (devices && driver.clGetProgramInfo(program, CL_PROGRAM_DEVICES, *count * sizeof *devices,
                                           devices, NULL) == CL_SUCCESS)
        return devices;
    free(devices);
    *count = 0;
    return NULL;
}

cl_int driver_event_status(cl_event event)
{
    cl_int status = CL_COMPLETE;
    cl_int error = driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                         &status, NULL);
    return error == CL_SUCCESS ? status : error;
}
