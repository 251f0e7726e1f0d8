/* A workload is an ordinary OpenCL program that repeats one step. Its kernels are in NAME.cl, and
 * a step's work is proportional to `size`, a power of four of at least 1024. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "examples/app/app.h"

enum { MAX_KERNELS = 4, MAX_BUFFERS = 8 };

struct state {
    struct app app;
    cl_int size, side; /* side is the square root of size */
    uint64_t seed;
    cl_kernel kernels[MAX_KERNELS]; /* in the order of workload.kernels */
    cl_mem buffers[MAX_BUFFERS];    /* the first is the result, of at least `side` words */
    void *host_data;                /* freed at the end */
};

struct workload {
    const char *name;
    const char *kernels[MAX_KERNELS];
    void (*prepare)(struct state *state);
    void (*step)(struct state *state, cl_int number);
};

/* Each ends with an entry that has no name. */
extern const struct workload regular_workloads[], irregular_workloads[];

struct argument {
    size_t size;
    const void *value;
};

struct grid {
    size_t global[2], local[2]; /* one-dimensional if global[1] is 0 */
};

#define BUFFER(index) {sizeof(cl_mem), &state->buffers[index]}
#define INT(value)                                                                                 \
    {                                                                                              \
        sizeof(cl_int), &(cl_int)                                                                  \
        {                                                                                          \
            value                                                                                  \
        }                                                                                          \
    }
#define FLOAT(value)                                                                               \
    {                                                                                              \
        sizeof(cl_float), &(cl_float)                                                              \
        {                                                                                          \
            value                                                                                  \
        }                                                                                          \
    }
#define LAUNCH(kernel, grid, ...)                                                                  \
    launch(state, state->kernels[kernel], grid,                                                    \
           (const struct argument[]){__VA_ARGS__, {0, nullptr}})

void launch(struct state *state, cl_kernel kernel, struct grid grid,
            const struct argument *arguments);
struct grid line_of(size_t items);
struct grid square_of(size_t side);

/* Buffers of zeros, of floats from 0 to 1, and of integers below `limit`. */
cl_mem zero_words(struct state *state, size_t count);
cl_mem random_floats(struct state *state, size_t count);
cl_mem random_integers(struct state *state, size_t count, uint32_t limit);

#endif
