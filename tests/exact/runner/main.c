/* run-kernel [--rounds N] [--print] FILE.cl
 *
 * Builds a kernel file and follows the directives in its `//!` comments, in order:
 *
 *     //! needs FEATURE...     exits 77 unless the device has them
 *     //! options TEXT         build options; before any launch
 *     //! buffer NAME TYPE COUNT [FILL]
 *     //! image NAME int|uint|float W[,H[,D]] [FILL]        four channels
 *     //! launch KERNEL global=X[,Y[,Z]] [local=...] [offset=...] [repeat=N] ARGUMENT...
 *
 * FEATURE is an extension, an OpenCL C feature, `images`, `uneven-groups` or `-cl-std=CLx.y`.
 * FILL is nothing (zeros), `iota`, `permutation`, `bits` (random ones), `random LOW HIGH` (both
 * included), `ascending LOW HIGH` (from 0, in random steps), or values to repeat, as in `1,2,3`.
 * ARGUMENT is a NAME, `null`, `local:BYTES`, `sampler:nearest`, `sampler:linear`, or TYPE:VALUES,
 * as in `int:7`; several values make a vector or a struct.
 *
 * Each round refills the memory from a new seed, runs the launches, and prints a line for each
 * buffer and image: its name and a hash of its contents, or with --print its values. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "tests/exact/runner/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_UNSUPPORTED = 77, MAX_KERNELS = 256, MAX_ARGUMENT_BYTES = 1024, MAX_TEXT = 16384 };

struct run {
    struct app app;
    struct memories memories;
    const char *source;
    char options[MAX_TEXT];
    cl_program program;
    cl_sampler samplers[2]; /* nearest, linear */
    unsigned kernel_count;
    struct {
        char *name;
        cl_kernel handle;
    } kernels[MAX_KERNELS];
};

/* The rest of `word` if it starts with `prefix`, otherwise null. */
static const char *after(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) ? nullptr : word + strlen(prefix);
}

static bool device_flag(cl_device_id device, cl_device_info name)
{
    cl_bool flag;
    return clGetDeviceInfo(device, name, sizeof flag, &flag, nullptr) == CL_SUCCESS && flag;
}

static bool device_has(cl_device_id device, const char *feature)
{
    char text[MAX_TEXT] = "";
    const char *standard = after(feature, "-cl-std=CL");
    if (standard) {
        /* OpenCL 3.0 devices accept CL3.0 whatever they give as their OpenCL C version. */
        bool three = !strcmp(standard, "3.0");
        CHECK(clGetDeviceInfo(device, three ? CL_DEVICE_VERSION : CL_DEVICE_OPENCL_C_VERSION,
                              sizeof text, text, nullptr));
        return strncmp(strpbrk(text, "0123456789"), standard, strlen(standard)) >= 0;
    }
    if (!strcmp(feature, "images"))
        return device_flag(device, CL_DEVICE_IMAGE_SUPPORT);
    if (!strcmp(feature, "uneven-groups"))
        return device_flag(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
    size_t size;
    cl_device_info list =
        after(feature, "__opencl_c_") ? CL_DEVICE_OPENCL_C_FEATURES : CL_DEVICE_EXTENSIONS;
    return clGetDeviceInfo(device, list, sizeof text, text, &size) == CL_SUCCESS &&
           memmem(text, size, feature, strlen(feature));
}

static void require_features(struct run *run, char *line)
{
    for (const char *feature; (feature = next_word(&line));) {
        if (!device_has(run->app.device, feature)) {
            fprintf(stderr, "the device lacks %s\n", feature);
            exit(EXIT_UNSUPPORTED);
        }
    }
}

static cl_kernel kernel_named(struct run *run, const char *name)
{
    for (unsigned i = 0; i < run->kernel_count; i++)
        if (!strcmp(run->kernels[i].name, name))
            return run->kernels[i].handle;
    if (run->kernel_count == MAX_KERNELS)
        app_fail("more than %d kernels", MAX_KERNELS);
    if (!run->program)
        run->program = app_build(&run->app, run->source, run->options);
    run->kernels[run->kernel_count].name = strdup(name);
    return run->kernels[run->kernel_count++].handle = app_kernel(run->program, name);
}

static cl_sampler *sampler_named(struct run *run, const char *filter)
{
    bool linear = !strcmp(filter, "linear");
    cl_int status = CL_SUCCESS;
    if (!run->samplers[linear])
        run->samplers[linear] =
            clCreateSampler(run->app.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE,
                            linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    app_check(status, "clCreateSampler");
    return &run->samplers[linear];
}

static void set_argument(struct run *run, cl_kernel kernel, cl_uint index, char *word)
{
    const char *name = strsep(&word, ":");
    if (!word) {
        const struct memory *memory = memories_find(&run->memories, name);
        if (!memory && strcmp(name, "null") != 0)
            app_fail("no buffer or image is called %s", name);
        CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), memory ? &memory->handle : nullptr));
    } else if (!strcmp(name, "local")) {
        CHECK(clSetKernelArg(kernel, index, strtoull(word, nullptr, 0), nullptr));
    } else if (!strcmp(name, "sampler")) {
        CHECK(clSetKernelArg(kernel, index, sizeof(cl_sampler), sampler_named(run, word)));
    } else {
        const struct type *type = type_named(name);
        uint64_t values[MAX_ARGUMENT_BYTES / sizeof(uint64_t)];
        size_t count = values_parse(type, word, values, sizeof values / type->size);
        CHECK(clSetKernelArg(kernel, index, count * type->size, values));
    }
}

static void launch(struct run *run, char *line)
{
    cl_kernel kernel = kernel_named(run, required_word(&line, "kernel"));
    size_t global[3] = {}, local[3] = {}, offset[3] = {};
    unsigned dimensions = 0, arguments = 0;
    unsigned long repeat = 1;
    for (char *word; (word = next_word(&line));) {
        if (after(word, "global="))
            dimensions = parse_sizes(after(word, "global="), global);
        else if (after(word, "local="))
            parse_sizes(after(word, "local="), local);
        else if (after(word, "offset="))
            parse_sizes(after(word, "offset="), offset);
        else if (after(word, "repeat="))
            repeat = strtoul(after(word, "repeat="), nullptr, 0);
        else
            set_argument(run, kernel, arguments++, word);
    }
    while (repeat--)
        CHECK(clEnqueueNDRangeKernel(run->app.queue, kernel, dimensions, offset, global,
                                     local[0] ? local : nullptr, 0, nullptr, nullptr));
}

static void follow_directives(struct run *run, uint64_t seed)
{
    char *copy = strdup(run->source), *rest = copy;
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        line = strstr(line, "//! ");
        if (!line)
            continue;
        next_word(&line);
        const char *directive = required_word(&line, "name");
        if (!strcmp(directive, "needs"))
            require_features(run, line);
        else if (!strcmp(directive, "options"))
            snprintf(run->options, sizeof run->options, "%s", line);
        else if (!strcmp(directive, "buffer") || !strcmp(directive, "image"))
            memories_define(&run->memories, line, !strcmp(directive, "image"), seed);
        else if (!strcmp(directive, "launch"))
            launch(run, line);
        else
            app_fail("no directive is called %s", directive);
    }
    free(copy);
}

static void release(struct run *run)
{
    memories_release(&run->memories);
    for (unsigned i = 0; i < run->kernel_count; i++) {
        CHECK(clReleaseKernel(run->kernels[i].handle));
        free(run->kernels[i].name);
    }
    for (unsigned i = 0; i < 2; i++)
        if (run->samplers[i])
            CHECK(clReleaseSampler(run->samplers[i]));
    if (run->program)
        CHECK(clReleaseProgram(run->program));
    app_close(&run->app);
}

int main(int argc, char **argv)
{
    unsigned long rounds = 1;
    bool print_values = false;
    int i = 1;
    for (; i + 1 < argc; i++) {
        if (!strcmp(argv[i], "--print"))
            print_values = true;
        else if (!strcmp(argv[i], "--rounds"))
            rounds = strtoul(argv[++i], nullptr, 0);
        else
            break;
    }
    if (i + 1 != argc)
        app_fail("usage: run-kernel [--rounds N] [--print] FILE.cl");

    char *source = app_read_file(argv[i]);
    struct run run = {.app = app_open(), .source = source};
    run.memories.app = &run.app;
    for (unsigned long round = 0; round < rounds; round++) {
        follow_directives(&run, round);
        memories_print(&run.memories, print_values);
    }
    release(&run);
    free(source);
    return 0;
}
