#include "layer/instrumenter/compile.h"

#include "layer/instrumenter/binaries.h"
#include "layer/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void explain(struct compilation *compilation, cl_program program, cl_int status)
{
    char *log = program ? driver_build_log(program, compilation->device->handle) : nullptr;
    const char *line = log ? strcasestr(log, "error") : nullptr;
    if (line)
        snprintf(compilation->error, sizeof compilation->error, "%.*s", (int)strcspn(line, "\n"),
                 line);
    else
        snprintf(compilation->error, sizeof compilation->error, "OpenCL error %d", status);
    free(log);
}

static cl_program from_source(struct compilation *compilation, struct field source,
                              const char *options, bool whole)
{
    const cl_device_id *device = &compilation->device->handle;
    cl_int status;
    cl_program program = driver.clCreateProgramWithSource(compilation->context, 1, &source.data,
                                                          &source.size, &status);
    if (program)
        status = whole ? driver.clBuildProgram(program, 1, device, options, nullptr, nullptr)
                       : driver.clCompileProgram(program, 1, device, options, 0, nullptr, nullptr,
                                                 nullptr, nullptr);
    if (status == CL_SUCCESS)
        return program;
    explain(compilation, program, status);
    if (program)
        driver.clReleaseProgram(program);
    return nullptr;
}

static cl_program link_sources(struct compilation *compilation, const char *options)
{
    cl_program *objects = calloc(compilation->source_count, sizeof *objects), program = nullptr;
    cl_uint count = 0;
    while (objects && count < compilation->source_count &&
           (objects[count] = from_source(compilation, compilation->sources[count], options, false)))
        count++;
    if (count == compilation->source_count) {
        cl_int status;
        program = driver.clLinkProgram(compilation->context, 1, &compilation->device->handle,
                                       compilation->link_options, count, objects, nullptr, nullptr,
                                       &status);
        if (status != CL_SUCCESS) {
            explain(compilation, program, status);
            if (program)
                driver.clReleaseProgram(program);
            program = nullptr;
        }
    }
    while (count)
        driver.clReleaseProgram(objects[--count]);
    free(objects);
    return program;
}

static cl_program build_with(struct compilation *compilation, const char *more_options)
{
    char *options;
    if (asprintf(&options, "%s %s", compilation->options ? compilation->options : "",
                 more_options) < 0)
        return nullptr;
    cl_program program = binary_recall(compilation, options);
    if (!program) {
        program = compilation->source_count == 1 && !compilation->link_options
                      ? from_source(compilation, compilation->sources[0], options, true)
                      : link_sources(compilation, options);
        if (program)
            binary_keep(compilation, options, program);
    }
    free(options);
    return program;
}

/* For a program of one device. */
static bool binary_contains(cl_program program, const char *text)
{
    size_t size = 0;
    driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    char *binary = malloc(size + 1);
    bool found =
        binary &&
        !driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr) &&
        memmem(binary, size, text, strlen(text));
    free(binary);
    return found;
}

/* Oclgrind cannot interpret an intrinsic that its compiler may add when it inlines. */
static void *build(void *argument)
{
    struct compilation *compilation = argument;
    if (!compilation->device->is_serial)
        return build_with(compilation, "-w");
    cl_program program = build_with(compilation, "-w -DCT_NO_INLINE");
    if (!program || !binary_contains(program, "llvm.experimental.noalias.scope.decl"))
        return program;
    driver.clReleaseProgram(program);
    return build_with(compilation, "-w -DCT_NO_INLINE -cl-opt-disable");
}

/* This thread takes a table of files of its own, so the app's other threads keep their stderr. */
static void *build_without_stderr(void *argument)
{
    if (close_range(STDERR_FILENO, STDERR_FILENO, CLOSE_RANGE_UNSHARE) == 0) {
        int sink = open("/dev/null", O_WRONLY);
        if (sink >= 0 && sink != STDERR_FILENO)
            dup2(sink, STDERR_FILENO);
    }
    return build(argument);
}

cl_program compile(struct compilation *compilation)
{
    uint64_t start = process_now();
    snprintf(compilation->error, sizeof compilation->error, "out of memory");
    pthread_t thread;
    void *program;
    if (compilation->device->prints_build_errors &&
        process_start_joinable(&thread, "cltrail-build", build_without_stderr, compilation))
        pthread_join(thread, &program);
    else
        program = build(compilation);
    process_renew_exit_hook();
    timeline_disturbance(DISTURBANCE_SHADOW_BUILD, start, NO_LAUNCH);
    return program;
}
