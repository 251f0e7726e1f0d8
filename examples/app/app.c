#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "examples/app/app.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16 };

void app_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void app_check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        app_fail("%s failed with OpenCL error %d", what, status);
}

static cl_device_id first_device(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS)
            return device;
    }
    app_fail("no OpenCL device");
}

struct app app_open(void)
{
    struct app app = {.device = first_device()};
    cl_int status;
    app.context = clCreateContext(nullptr, 1, &app.device, nullptr, nullptr, &status);
    app_check(status, "clCreateContext");
    app.queue = clCreateCommandQueue(app.context, app.device, 0, &status);
    app_check(status, "clCreateCommandQueue");
    return app;
}

void app_close(struct app *app)
{
    CHECK(clFinish(app->queue));
    CHECK(clReleaseCommandQueue(app->queue));
    CHECK(clReleaseContext(app->context));
}

void *app_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        app_fail("out of memory");
    return memory;
}

char *app_read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    char *text = nullptr;
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0)
        app_fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    return text;
}

cl_program app_build(const struct app *app, const char *source, const char *options)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(app->context, 1, &source, nullptr, &status);
    app_check(status, "clCreateProgramWithSource");
    status = clBuildProgram(program, 1, &app->device, options, nullptr, nullptr);
    if (status == CL_SUCCESS)
        return program;

    size_t size = 0;
    CHECK(clGetProgramBuildInfo(program, app->device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size));
    char *log = app_allocate(size + 1);
    CHECK(clGetProgramBuildInfo(program, app->device, CL_PROGRAM_BUILD_LOG, size, log, nullptr));
    app_fail("clBuildProgram failed with OpenCL error %d\n%s", status, log);
}

cl_kernel app_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    app_check(status, "clCreateKernel");
    return kernel;
}

cl_mem app_buffer(const struct app *app, size_t bytes, const void *data)
{
    void *zeros = data ? nullptr : app_allocate(bytes);
    cl_int status;
    cl_mem buffer = clCreateBuffer(app->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes,
                                   data ? (void *)data : zeros, &status);
    app_check(status, "clCreateBuffer");
    free(zeros);
    return buffer;
}

void app_read(const struct app *app, cl_mem buffer, size_t bytes, void *data)
{
    CHECK(clEnqueueReadBuffer(app->queue, buffer, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr));
}

void app_write(const struct app *app, cl_mem buffer, size_t bytes, const void *data)
{
    CHECK(clEnqueueWriteBuffer(app->queue, buffer, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr));
}

/* SplitMix64 (Steele, Lea and Flood, 2014). */
uint64_t app_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

double app_random_fraction(uint64_t *state)
{
    return (double)(app_random(state) >> 11) * 0x1p-53;
}
