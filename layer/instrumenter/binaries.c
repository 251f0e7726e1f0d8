#include "layer/instrumenter/binaries.h"

#include "layer/instrumenter/cache.h"
#include "layer/process.h"

#include <stdlib.h>

static cache_key key_of(const struct compilation *compilation)
{
    cache_key key =
        cache_key_add_text(cache_key_new("shadow binary"), compilation->device->identity);
    key = cache_key_add_text(key, compilation->options ? compilation->options : "");
    key = cache_key_add_text(key, compilation->link_options ? compilation->link_options : "");
    for (size_t i = 0; i < compilation->source_count; i++)
        key = cache_key_add(key, compilation->sources[i]);
    return key;
}

cl_program binary_recall(const struct compilation *compilation, const char *options)
{
    struct message kept = cache_get(key_of(compilation));
    struct field binary = message_find(&kept, "binary", 0);
    const cl_device_id *device = &compilation->device->handle;
    cl_program program = NULL;
    if (binary.size)
        program =
            driver.clCreateProgramWithBinary(compilation->context, 1, device, &binary.size,
                                             (const unsigned char **)&binary.data, NULL, NULL);
    if (program && driver.clBuildProgram(program, 1, device, options, NULL, NULL) != CL_SUCCESS) {
        driver.clReleaseProgram(program);
        program = NULL;
    }
    message_free(&kept);
    return program;
}

void binary_keep(const struct compilation *compilation, cl_program program)
{
    /* PoCL compiles a program once more to make its binary, which a test run would not repay. */
    if (process_options()->verify || process_options()->record_all)
        return;
    cl_uint devices = 0;
    size_t size = 0;
    driver.clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL);
    if (devices == 1)
        driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary && driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                          NULL) == CL_SUCCESS) {
        struct message kept = {0};
        message_add(&kept, "binary", binary, size);
        cache_put(key_of(compilation), message_view(&kept));
        message_free(&kept);
    }
    free(binary);
}
