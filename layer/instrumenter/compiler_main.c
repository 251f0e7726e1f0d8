/* cltrail-compile builds one program in a process of its own, and gives its binary. See binaries.h.
 *   request  device, driver   CL_DEVICE_NAME and CL_DRIVER_VERSION
 *            source, options
 *   reply    binary           if all went well */
#include "layer/instrumenter/message.h"

#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_HANDLES = 64, MAX_TEXT = 1024 };

static bool has_text(cl_device_id device, cl_device_info name, struct field wanted)
{
    char text[MAX_TEXT];
    return clGetDeviceInfo(device, name, sizeof text, text, nullptr) == CL_SUCCESS && wanted.data &&
           strlen(text) == wanted.size && !memcmp(text, wanted.data, wanted.size);
}

static cl_device_id find_device(struct message *request)
{
    cl_platform_id platforms[MAX_HANDLES] = {};
    clGetPlatformIDs(MAX_HANDLES - 1, platforms, nullptr);
    for (const cl_platform_id *platform = platforms; *platform; platform++) {
        cl_device_id devices[MAX_HANDLES] = {};
        clGetDeviceIDs(*platform, CL_DEVICE_TYPE_CPU, MAX_HANDLES - 1, devices, nullptr);
        for (const cl_device_id *device = devices; *device; device++)
            if (has_text(*device, CL_DEVICE_NAME, message_find(request, "device", 0)) &&
                has_text(*device, CL_DRIVER_VERSION, message_find(request, "driver", 0)))
                return *device;
    }
    return nullptr;
}

int main(void)
{
    struct message request = message_read(STDIN_FILENO);
    int reply = dup(STDOUT_FILENO); /* a driver may print */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    struct field source = message_find(&request, "source", 0);
    cl_device_id device = source.size ? find_device(&request) : nullptr;
    cl_context context =
        device ? clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr) : nullptr;
    cl_program program =
        context ? clCreateProgramWithSource(context, 1, &source.data, &source.size, nullptr)
                : nullptr;
    size_t size = 0;
    if (program &&
        !clBuildProgram(program, 0, nullptr, message_text(&request, "options"), nullptr, nullptr))
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    unsigned char *binary = size ? malloc(size) : nullptr;
    if (!binary || clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr))
        _exit(EXIT_FAILURE);
    FILE *out = fdopen(reply, "w");
    if (out)
        field_write(out, "binary", binary, size);
    _exit(out && fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
