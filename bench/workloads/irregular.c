/* Workloads whose addresses or branches depend on data. Except for the sweeps over one matrix,
 * that data differs from each step to the next, so no launch repeats an earlier one. */
#include "bench/workloads/workload.h"

#include <math.h>
#include <stdlib.h>

enum {
    MEAN_DEGREE = 8,
    SORTED_KEYS = 1 << 20,
    MEAN_KEY_GAP = 8,
    INPUT_SHIFTS = 65521, /* a prime: the number of different inputs cut from one pool */
    HISTOGRAM_BINS = 256,
    PIXELS_PER_ITEM = 16,
    ESCAPE_LIMIT = 100,
};

static cl_int node_count(const struct state *state)
{
    return state->size / 4;
}

/* A random graph or matrix in compressed rows, as buffers 2 and 3. Returns its number of edges. */
static size_t prepare_graph(struct state *state)
{
    cl_int nodes = node_count(state);
    cl_int *starts = app_allocate((nodes + 1) * sizeof *starts);
    for (cl_int node = 0; node < nodes; node++)
        starts[node + 1] = starts[node] + 1 + app_random(&state->seed) % (2 * MEAN_DEGREE - 1);
    size_t edges = starts[nodes];
    state->buffers[0] = random_floats(state, nodes);
    state->buffers[1] = random_floats(state, nodes);
    state->buffers[2] = app_buffer(&state->app, (nodes + 1) * sizeof *starts, starts);
    state->buffers[3] = random_integers(state, edges, nodes);
    free(starts);
    return edges;
}

static void prepare_spmv(struct state *state)
{
    size_t entries = prepare_graph(state);
    state->buffers[4] = random_floats(state, entries);
}

static void spmv(struct state *state, cl_int number)
{
    LAUNCH(0, line_of(node_count(state)), BUFFER(number % 2), BUFFER(1 - number % 2), BUFFER(2),
           BUFFER(3), BUFFER(4));
}

static void prepare_bfs(struct state *state)
{
    prepare_graph(state);
}

/* A whole search from a new node. The host reads a flag after each level. */
static void bfs(struct state *state, cl_int number)
{
    struct grid nodes = line_of(node_count(state));
    LAUNCH(0, nodes, BUFFER(0), BUFFER(1), INT(number % node_count(state)));
    for (cl_int level = 0, deepest = 0; deepest == level; level++) {
        LAUNCH(1, nodes, BUFFER(0), BUFFER(1), BUFFER(2), BUFFER(3), INT(level));
        app_read(&state->app, state->buffers[1], sizeof deepest, &deepest);
    }
}

/* Uploads buffer 1 from a new place in host_data. */
static void upload_input(struct state *state, cl_int number)
{
    const cl_uint *pool = state->host_data;
    CHECK(clEnqueueWriteBuffer(state->app.queue, state->buffers[1], CL_FALSE, 0,
                               state->size * sizeof *pool, pool + number * 1021L % INPUT_SHIFTS, 0,
                               nullptr, nullptr));
}

static void prepare_input(struct state *state, uint64_t limit)
{
    cl_uint *pool = app_allocate((state->size + INPUT_SHIFTS) * sizeof *pool);
    for (cl_int i = 0; i < state->size + INPUT_SHIFTS; i++)
        pool[i] = app_random(&state->seed) % limit;
    state->host_data = pool;
    state->buffers[0] = zero_words(state, state->size);
    state->buffers[1] = zero_words(state, state->size);
}

static void prepare_histogram(struct state *state)
{
    prepare_input(state, 1ULL << 32);
}

static void histogram(struct state *state, cl_int number)
{
    cl_int pixels = state->size * (cl_int)sizeof(cl_uint);
    upload_input(state, number);
    LAUNCH(0, ((struct grid){{pixels / PIXELS_PER_ITEM}, {HISTOGRAM_BINS}}), BUFFER(0), BUFFER(1),
           INT(pixels));
}

static void prepare_search(struct state *state)
{
    prepare_input(state, SORTED_KEYS * MEAN_KEY_GAP);
    cl_uint *sorted = app_allocate(SORTED_KEYS * sizeof *sorted);
    for (cl_int i = 1; i < SORTED_KEYS; i++)
        sorted[i] = sorted[i - 1] + app_random(&state->seed) % (2 * MEAN_KEY_GAP + 1);
    state->buffers[2] = app_buffer(&state->app, SORTED_KEYS * sizeof *sorted, sorted);
    free(sorted);
}

static void search(struct state *state, cl_int number)
{
    upload_input(state, number);
    LAUNCH(0, line_of(state->size), BUFFER(0), BUFFER(1), BUFFER(2), INT(SORTED_KEYS));
}

static void prepare_mandelbrot(struct state *state)
{
    state->buffers[0] = zero_words(state, state->size);
}

static void mandelbrot(struct state *state, cl_int number)
{
    float width = 3 + 0.2F * sinf((float)number);
    LAUNCH(0, square_of(state->side), BUFFER(0), FLOAT(width), INT(ESCAPE_LIMIT));
}

static void prepare_particles(struct state *state)
{
    state->buffers[0] = zero_words(state, state->size);
    state->buffers[1] = random_floats(state, 2 * state->size);
    state->buffers[2] = random_floats(state, 2 * state->size);
}

static void particles(struct state *state, cl_int)
{
    LAUNCH(0, line_of(state->size), BUFFER(1), BUFFER(2), FLOAT(0.01F));
    LAUNCH(1, line_of(state->size), BUFFER(0), BUFFER(1), INT(state->side / 4));
}

static void prepare_gather(struct state *state)
{
    state->buffers[0] = zero_words(state, state->size);
    state->buffers[1] = random_floats(state, state->size);
    state->buffers[2] = random_integers(state, state->size, state->size);
}

static void gather(struct state *state, cl_int number)
{
    LAUNCH(0, line_of(state->size), BUFFER(2), INT(number), INT(state->size - 1));
    LAUNCH(1, line_of(state->size), BUFFER(0), BUFFER(1), BUFFER(2));
}

const struct workload irregular_workloads[] = {
    {"spmv", {"spmv"}, prepare_spmv, spmv},
    {"bfs", {"start", "expand"}, prepare_bfs, bfs},
    {"histogram", {"histogram"}, prepare_histogram, histogram},
    {"search", {"search"}, prepare_search, search},
    {"mandelbrot", {"mandelbrot"}, prepare_mandelbrot, mandelbrot},
    {"particles", {"move", "bin"}, prepare_particles, particles},
    {"gather", {"scramble", "gather"}, prepare_gather, gather},
    {0},
};
