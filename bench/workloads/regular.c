/* Workloads whose addresses and branches depend on no data. */
#include "bench/workloads/workload.h"

enum { GEMM_DEPTH = 64, FILTER_WIDTH = 5, ATTRACTORS = 64, SUMMED_PER_ITEM = 4 };

static void prepare_two_arrays(struct state *state)
{
    state->buffers[0] = random_floats(state, state->size);
    state->buffers[1] = random_floats(state, state->size);
}

static void saxpy(struct state *state, cl_int number)
{
    LAUNCH(0, line_of(state->size), BUFFER(0), BUFFER(1), FLOAT(1.0F / (1 + number)),
           INT(state->size));
}

/* From one array to the other, and back in the next step. */
static void alternate(struct state *state, cl_int number)
{
    LAUNCH(0, square_of(state->side), BUFFER(number % 2), BUFFER(1 - number % 2), INT(state->side));
}

static void prepare_convolution(struct state *state)
{
    prepare_two_arrays(state);
    state->buffers[2] = random_floats(state, FILTER_WIDTH * FILTER_WIDTH);
}

static void convolution(struct state *state, cl_int)
{
    LAUNCH(0, square_of(state->side), BUFFER(0), BUFFER(1), BUFFER(2), INT(state->side),
           INT(FILTER_WIDTH / 2));
}

static void prepare_gemm(struct state *state)
{
    state->buffers[0] = zero_words(state, state->size);
    state->buffers[1] = random_floats(state, state->side * GEMM_DEPTH);
    state->buffers[2] = random_floats(state, state->side * GEMM_DEPTH);
}

static void gemm(struct state *state, cl_int)
{
    LAUNCH(0, square_of(state->side), BUFFER(0), BUFFER(1), BUFFER(2), INT(state->side),
           INT(GEMM_DEPTH));
}

static void reduction(struct state *state, cl_int)
{
    LAUNCH(0, line_of(state->size / SUMMED_PER_ITEM), BUFFER(0), BUFFER(1), INT(state->size));
}

static void nbody(struct state *state, cl_int)
{
    LAUNCH(0, line_of(state->size / 4), BUFFER(0), BUFFER(1), INT(ATTRACTORS));
}

const struct workload regular_workloads[] = {
    {"saxpy", {"saxpy"}, prepare_two_arrays, saxpy},
    {"stencil", {"relax"}, prepare_two_arrays, alternate},
    {"transpose", {"transpose"}, prepare_two_arrays, alternate},
    {"convolution", {"convolve"}, prepare_convolution, convolution},
    {"gemm", {"gemm"}, prepare_gemm, gemm},
    {"reduction", {"reduce"}, prepare_two_arrays, reduction},
    {"nbody", {"attract"}, prepare_two_arrays, nbody},
    {0},
};
