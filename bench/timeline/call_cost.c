/* Makes many calls of one sort, and prints the calling thread's CPU nanoseconds for each and the
 * number of OpenCL calls made: `call-cost arguments|launches|mixed COUNT`. */
#include "examples/app/app.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH = 500, BUFFERS = 4 };

static double cpu_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        app_fail("usage: call-cost arguments|launches|mixed COUNT");
    int sets = strcmp(argv[1], "launches") != 0, launches = strcmp(argv[1], "arguments") != 0;
    long count = strtol(argv[2], nullptr, 10) / BATCH * BATCH, calls = 0;

    struct app app = app_open();
    cl_kernel kernel = app_kernel(
        app_build(&app, "kernel void k(global uint *a, uint n) { a[get_global_id(0)] = n; }", ""),
        "k");
    cl_mem buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = app_buffer(&app, 256, nullptr);

    double spent = 0;
    for (long batch = -1; batch < count / BATCH; batch++) { /* the first warms up */
        double start = cpu_ns();
        for (cl_uint step = batch * BATCH, i = 0; i < BATCH; i++, step++) {
            if (sets || batch < 0) {
                CHECK(clSetKernelArg(kernel, 0, sizeof *buffers, &buffers[step % BUFFERS]));
                CHECK(clSetKernelArg(kernel, 1, sizeof step, &step));
                calls += 2;
            }
            if (launches)
                CHECK(clEnqueueNDRangeKernel(app.queue, kernel, 1, nullptr, &(size_t){64},
                                             &(size_t){64}, 0, nullptr, nullptr));
            calls += launches;
        }
        spent += batch < 0 ? 0 : cpu_ns() - start;
        CHECK(clFinish(app.queue));
        calls++;
    }
    printf("%.1f %ld\n", spent / (launches ? count : 2 * count), calls);
    return 0;
}
