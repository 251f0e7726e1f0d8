/* scenario NAME [ARGUMENT...] */
#include "tests/layer/scenarios/scenario.h"

#include <time.h>

enum { EXIT_UNSUPPORTED = 77 };

const char counting_source[] = "__kernel void regular(__global int *counts)\n"
                               "{\n"
                               "    counts[get_global_id(0)] += 1;\n"
                               "}\n"
                               "__kernel void bounded(__global int *counts)\n"
                               "{\n"
                               "    size_t id = get_global_id(0);\n"
                               "    counts[id + (counts[id] >> 30)] += 1;\n"
                               "}\n"
                               "__kernel void streamed(__global int *counts)\n"
                               "{\n"
                               "    size_t id = get_global_id(0);\n"
                               "    float share = 1;\n"
                               "    while (share < id)\n"
                               "        share *= share < 20 ? 2 : 3;\n"
                               "    counts[id] += share > 0;\n"
                               "}\n";
const char *const counting_names[] = {"regular", "bounded", "streamed"};

struct counting counting_from(const struct app *app, cl_program program)
{
    struct counting counting = {.program = program, .counts = app_buffer(app, BYTES, nullptr)};
    for (int i = 0; i < COUNTING_KERNELS; i++) {
        counting.kernels[i] = app_kernel(program, counting_names[i]);
        set_buffer(counting.kernels[i], 0, counting.counts);
    }
    return counting;
}

struct counting counting_open(const struct app *app)
{
    return counting_from(app, app_build(app, counting_source, ""));
}

void counting_launch_all(const struct counting *counting, cl_command_queue queue)
{
    for (int i = 0; i < COUNTING_KERNELS; i++)
        launch(queue, counting->kernels[i], nullptr, nullptr);
}

void counting_close(struct counting *counting)
{
    for (int i = 0; i < COUNTING_KERNELS; i++)
        CHECK(clReleaseKernel(counting->kernels[i]));
    CHECK(clReleaseMemObject(counting->counts));
    CHECK(clReleaseProgram(counting->program));
}

void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer)
{
    CHECK(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
}

void launch(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event *event)
{
    const size_t global = ITEMS, local = LOCAL;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, after != nullptr,
                                 after ? &after : nullptr, event));
}

void expect_counts(const struct app *app, cl_mem counts, cl_int expected)
{
    cl_int values[ITEMS];
    app_read(app, counts, BYTES, values);
    for (int i = 0; i < ITEMS; i++)
        if (values[i] != expected)
            app_fail("count %d is %d, not %d", i, values[i], expected);
}

void require(bool present, const char *what)
{
    if (!present) {
        fprintf(stderr, "the device lacks %s\n", what);
        exit(EXIT_UNSUPPORTED);
    }
}

bool has_extension(const struct app *app, const char *name)
{
    char extensions[1 << 14];
    CHECK(
        clGetDeviceInfo(app->device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, nullptr));
    return strstr(extensions, name);
}

unsigned device_version(const struct app *app)
{
    char text[256];
    CHECK(clGetDeviceInfo(app->device, CL_DEVICE_VERSION, sizeof text, text, nullptr));
    const char *digits = text + strlen("OpenCL ");
    return (unsigned)(digits[0] - '0') * 10 + (unsigned)(digits[2] - '0');
}

void *extension_function(const struct app *app, const char *name)
{
    cl_platform_id platform;
    CHECK(clGetDeviceInfo(app->device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr));
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    require(function, name);
    return function;
}

cl_command_queue new_queue(const struct app *app, cl_command_queue_properties properties)
{
    cl_command_queue queue = clCreateCommandQueue(app->context, app->device, properties, nullptr);
    require(queue, "such a queue");
    return queue;
}

cl_event new_user_event(const struct app *app)
{
    cl_int status;
    cl_event event = clCreateUserEvent(app->context, &status);
    CHECK(status);
    return event;
}

void sleep_milliseconds(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, nullptr);
}

int main(int argc, char **argv)
{
    const struct scenario *const lists[] = {program_scenarios, launch_scenarios, stored_scenarios,
                                            survival_scenarios};
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (size_t i = 0; argc > 1 && i < sizeof lists / sizeof *lists; i++)
        for (const struct scenario *scenario = lists[i]; scenario->name; scenario++)
            if (!strcmp(scenario->name, argv[1])) {
                static struct app app;
                app = app_open();
                scenario->run(&app, argv + 2);
                app_close(&app);
                return 0;
            }
    app_fail("usage: scenario NAME [ARGUMENT...]");
}
