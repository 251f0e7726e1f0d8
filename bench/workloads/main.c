/* workload NAME SIZE STEPS, run in the folder that holds NAME.cl
 *
 * Prints the monotonic clock at the end of warm-up, and after STEPS more steps a hash of the
 * result. With no arguments, lists the workloads and their kinds. */
#include "bench/workloads/workload.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { WARM_UP_STEPS = 2, MIN_SIZE = 1024, MAX_SIZE = 1 << 26, STEPS_IN_FLIGHT = 64 };

static const struct {
    const char *name;
    const struct workload *workloads;
} kinds[] = {{"regular", regular_workloads}, {"data-dependent", irregular_workloads}};

void launch(struct state *state, cl_kernel kernel, struct grid grid,
            const struct argument *arguments)
{
    for (cl_uint i = 0; arguments[i].size; i++)
        CHECK(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value));
    CHECK(clEnqueueNDRangeKernel(state->app.queue, kernel, grid.global[1] ? 2 : 1, nullptr,
                                 grid.global, grid.local, 0, nullptr, nullptr));
}

struct grid line_of(size_t items)
{
    return (struct grid){{items}, {items < 256 ? items : 256}};
}

struct grid square_of(size_t side)
{
    return (struct grid){{side, side}, {16, 16}};
}

cl_mem zero_words(struct state *state, size_t count)
{
    return app_buffer(&state->app, count * sizeof(cl_uint), nullptr);
}

cl_mem random_floats(struct state *state, size_t count)
{
    float *values = app_allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)app_random_fraction(&state->seed);
    cl_mem buffer = app_buffer(&state->app, count * sizeof *values, values);
    free(values);
    return buffer;
}

cl_mem random_integers(struct state *state, size_t count, uint32_t limit)
{
    uint32_t *values = app_allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = app_random(&state->seed) % limit;
    cl_mem buffer = app_buffer(&state->app, count * sizeof *values, values);
    free(values);
    return buffer;
}

static void build_kernels(const struct workload *workload, struct state *state)
{
    char path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s.cl", workload->name);
    char *source = app_read_file(path);
    cl_program program = app_build(&state->app, source, "");
    for (int i = 0; i < MAX_KERNELS && workload->kernels[i]; i++)
        state->kernels[i] = app_kernel(program, workload->kernels[i]);
    CHECK(clReleaseProgram(program));
    free(source);
}

static void run_steps(const struct workload *workload, struct state *state, cl_int first,
                      cl_int count)
{
    for (cl_int step = first; step < first + count; step++) {
        workload->step(state, step);
        if (step % STEPS_IN_FLIGHT == STEPS_IN_FLIGHT - 1)
            CHECK(clFinish(state->app.queue));
    }
    CHECK(clFinish(state->app.queue));
}

static void print_result(const struct state *state)
{
    size_t bytes = state->side * sizeof(cl_uint);
    void *result = app_allocate(bytes);
    app_read(&state->app, state->buffers[0], bytes, result);
    printf("result %016" PRIx64 "\n", XXH64(result, bytes, 0));
    free(result);
}

static void run(const struct workload *workload, long size, cl_int steps)
{
    long side = lround(sqrt((double)size));
    if (size < MIN_SIZE || size > MAX_SIZE || side * side != size || side & (side - 1))
        app_fail("the size must be a power of four from %d to %d", MIN_SIZE, MAX_SIZE);
    struct state state = {.app = app_open(), .size = size, .side = side};
    build_kernels(workload, &state);
    workload->prepare(&state);
    run_steps(workload, &state, 0, WARM_UP_STEPS);

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("warm %ld.%09ld\n", now.tv_sec, now.tv_nsec);
    run_steps(workload, &state, WARM_UP_STEPS, steps);
    print_result(&state);

    for (int i = 0; i < MAX_KERNELS && state.kernels[i]; i++)
        CHECK(clReleaseKernel(state.kernels[i]));
    for (int i = 0; i < MAX_BUFFERS && state.buffers[i]; i++)
        CHECK(clReleaseMemObject(state.buffers[i]));
    free(state.host_data);
    app_close(&state.app);
}

int main(int argc, char **argv)
{
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        for (const struct workload *each = kinds[kind].workloads; each->name; each++) {
            if (argc == 1) {
                printf("%s %s\n", each->name, kinds[kind].name);
            } else if (argc == 4 && !strcmp(argv[1], each->name)) {
                run(each, strtol(argv[2], nullptr, 0), (cl_int)strtol(argv[3], nullptr, 0));
                return 0;
            }
        }
    }
    if (argc != 1)
        app_fail("usage: workload NAME SIZE STEPS; no arguments list the names");
    return 0;
}
