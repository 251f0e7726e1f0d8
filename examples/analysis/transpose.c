/* transpose FILE.cl: the program of docs/tutorial.md. It transposes a matrix with the kernel in
 * that file, and says whether the result is right. */
#include "examples/app/app.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 2048, GROUP_SIDE = 16, LAUNCHES = 4 };

int main(int argc, char **argv)
{
    if (argc != 2)
        app_fail("usage: transpose FILE.cl");
    size_t bytes = sizeof(float) * SIDE * SIDE;
    float *matrix = app_allocate(bytes);
    for (int i = 0; i < SIDE * SIDE; i++)
        matrix[i] = (float)i;

    struct app app = app_open();
    char *source = app_read_file(argv[1]);
    cl_program program = app_build(&app, source, "");
    cl_kernel kernel = app_kernel(program, "transpose");
    cl_mem out = app_buffer(&app, bytes, nullptr), in = app_buffer(&app, bytes, matrix);
    CHECK(clSetKernelArg(kernel, 0, sizeof out, &out));
    CHECK(clSetKernelArg(kernel, 1, sizeof in, &in));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){SIDE}));
    for (int launch = 0; launch < LAUNCHES; launch++)
        CHECK(clEnqueueNDRangeKernel(app.queue, kernel, 2, nullptr, (size_t[]){SIDE, SIDE},
                                     (size_t[]){GROUP_SIDE, GROUP_SIDE}, 0, nullptr, nullptr));
    app_read(&app, out, bytes, matrix);

    int wrong = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            wrong += matrix[row * SIDE + column] != (float)(column * SIDE + row);
    printf("%d of %d elements are wrong\n", wrong, SIDE * SIDE);

    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseMemObject(in));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    app_close(&app);
    free(source);
    free(matrix);
    return 0;
}
