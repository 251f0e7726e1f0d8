/* A long run of data-dependent kernels, for sampling and extraction:
 *
 *     simulation COURSE STEPS [CELLS]
 *
 * Each step, every cell follows a chain of links for as many hops as its load says. The course
 * decides how that changes from step to step, and whether the host can see it coming. */
#include "examples/app/app.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 32, PASSES = 4 };

static const char source[] =
    "kernel void walk(global const uint *links, global const uint *loads, global const float "
    "*scale,"
    "                 uint pass, uint seed, global float *out) {\n"
    "    size_t i = get_global_id(0);\n"
    "    uint at = links[(i + seed * 64) % get_global_size(0)];\n"
    "    float sum = 0;\n"
    "    for (uint hops = loads[i] * scale[0] * (pass + 1); hops; hops--) {\n"
    "        at = links[at];\n"
    "        sum += sqrt((float)at);\n"
    "    }\n"
    "    out[i] = sum;\n"
    "}\n"
    "kernel void steer(global float *scale, float value) { scale[0] = value; }\n";

static const char *course;
static long steps;

static bool is(const char *name)
{
    return strcmp(course, name) == 0;
}

/* It reaches the kernel through device memory, so that no argument gives it away. */
static float scale_at(long step, uint64_t *state)
{
    double part = (double)step / steps;
    return is("drift")    ? 1 + 2 * part
           : is("jump")   ? (part < 0.37 ? 1 : 3)
           : is("burst")  ? (part > 0.61 && part < 0.67 ? 4 : 1)
           : is("square") ? (step / 25 % 2 ? 2.5 : 1)
           : is("chaos")  ? 0.2 + 3 * app_random_fraction(state)
                          : 1;
}

static void launch(const struct app *app, cl_kernel kernel, size_t items, size_t group)
{
    CHECK(clEnqueueNDRangeKernel(app->queue, kernel, 1, nullptr, &items, &group, 0, nullptr,
                                 nullptr));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        app_fail(
            "usage: simulation steady|drift|jump|burst|square|chaos|passes|upload STEPS [CELLS]");
    course = argv[1];
    steps = strtol(argv[2], nullptr, 10);
    size_t cells = argc > 3 ? strtoul(argv[3], nullptr, 10) / GROUP * GROUP : 1024;
    size_t bytes = cells * sizeof(cl_uint);
    cl_uint *links = app_allocate(bytes), *loads = app_allocate(bytes);
    uint64_t state = 1;
    for (size_t i = 0; i < cells; i++) {
        links[i] = app_random(&state) % cells;
        loads[i] = 1 + app_random(&state) % 16;
    }

    struct app app = app_open();
    cl_program program = app_build(&app, source, "");
    cl_kernel walk = app_kernel(program, "walk"), steer = app_kernel(program, "steer");
    cl_mem buffers[] = {app_buffer(&app, bytes, links), app_buffer(&app, bytes, loads),
                        app_buffer(&app, sizeof(float), nullptr), app_buffer(&app, bytes, nullptr)};
    for (cl_uint i = 0; i < 4; i++)
        CHECK(clSetKernelArg(walk, i < 3 ? i : 5, sizeof *buffers, &buffers[i]));
    CHECK(clSetKernelArg(steer, 0, sizeof *buffers, &buffers[2]));
    for (cl_uint step = 0; step < steps; step++) {
        if (is("upload") && step == steps * 43 / 100) { /* the same work, on neighbouring cells */
            for (size_t i = 0; i < cells; i++)
                links[i] = (i + 1) % cells;
            app_write(&app, buffers[0], bytes, links);
        }
        CHECK(clSetKernelArg(steer, 1, sizeof(float), &(float){scale_at(step, &state)}));
        CHECK(clSetKernelArg(walk, 3, sizeof step, &(cl_uint){is("passes") ? step % PASSES : 0}));
        CHECK(clSetKernelArg(walk, 4, sizeof step, &step));
        launch(&app, steer, 1, 1);
        launch(&app, walk, cells, GROUP);
    }
    app_read(&app, buffers[3], bytes, loads);
    for (size_t i = 0; i < cells; i++)
        state = state * 31 + loads[i];
    printf("%lu\n", (unsigned long)state);
    free(links);
    free(loads);
    return 0;
}
