/* An ordinary OpenCL program to trace: repeated products of a sparse matrix and a vector. Each row
 * of the matrix averages a few random entries, so a constant vector must stay as it is. */
#include "examples/app/app.h"

#include <math.h>
#include <stdio.h>

static const char spmv_source[] = {
#embed "spmv.cl" suffix(, )
    0};

enum { ROWS = 16384, LONGEST_ROW = 8, SWEEPS = 50, GROUP_ITEMS = 64 };
enum { Y, X, STARTS, COLUMNS, VALUES, BUFFER_COUNT };

static cl_int starts[ROWS + 1], columns[ROWS * LONGEST_ROW];
static float values[ROWS * LONGEST_ROW], vector[ROWS];

static void make_problem(void)
{
    uint64_t seed = 1;
    for (int row = 0; row < ROWS; row++) {
        int length = 1 + (int)(app_random(&seed) % LONGEST_ROW);
        starts[row + 1] = starts[row] + length;
        for (int k = starts[row]; k < starts[row + 1]; k++) {
            columns[k] = (cl_int)(app_random(&seed) % ROWS);
            values[k] = 1.0F / (float)length;
        }
        vector[row] = 1;
    }
}

int main(void)
{
    make_problem();
    struct app app = app_open();
    cl_program program = app_build(&app, spmv_source, "");
    cl_kernel kernel = app_kernel(program, "spmv");
    cl_mem buffers[BUFFER_COUNT] = {
        [Y] = app_buffer(&app, sizeof vector, nullptr),
        [X] = app_buffer(&app, sizeof vector, vector),
        [STARTS] = app_buffer(&app, sizeof starts, starts),
        [COLUMNS] = app_buffer(&app, sizeof columns, columns),
        [VALUES] = app_buffer(&app, sizeof values, values),
    };

    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (cl_uint i = 0; i < BUFFER_COUNT; i++)
            CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
        CHECK(clEnqueueNDRangeKernel(app.queue, kernel, 1, nullptr, &(size_t){ROWS},
                                     &(size_t){GROUP_ITEMS}, 0, nullptr, nullptr));
        cl_mem product = buffers[Y];
        buffers[Y] = buffers[X];
        buffers[X] = product;
    }

    app_read(&app, buffers[X], sizeof vector, vector);
    for (int row = 0; row < ROWS; row++)
        if (!(fabsf(vector[row] - 1) < 1e-3F))
            app_fail("row %d is %g, not 1", row, vector[row]);
    printf("%d sweeps over %d entries gave the right result\n", SWEEPS, starts[ROWS]);

    for (int i = 0; i < BUFFER_COUNT; i++)
        CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    app_close(&app);
    return 0;
}
