/* Queues, events, threads and bad arguments. */
#include "tests/layer/scenarios/scenario.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

static void try_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                       const size_t *global, const size_t *local)
{
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, dimensions, nullptr, global, local, 0,
                                           nullptr, nullptr);
    printf(" %d", status);
    EXPECT(status != CL_SUCCESS);
}

/* Only mistakes that every runtime survives and refuses. */
static void invalid_launches(struct app *app, char **)
{
    const size_t global[4] = {ITEMS, 1, 1, 1}, local[4] = {LOCAL, 1, 1, 1}, uneven = LOCAL - 1;
    const size_t huge = 1 << 20;
    struct counting counting = counting_open(app);
    for (int i = 0; i < COUNTING_KERNELS; i++) {
        cl_kernel kernel = counting.kernels[i];
        try_launch(nullptr, kernel, 1, global, local);
        try_launch(app->queue, kernel, 0, global, local);
        try_launch(app->queue, kernel, 4, global, local);
        try_launch(app->queue, kernel, 1, global, &uneven);
        try_launch(app->queue, kernel, 1, &huge, &huge);
        cl_kernel unset = app_kernel(counting.program, counting_names[i]);
        try_launch(app->queue, unset, 1, global, local);
        CHECK(clReleaseKernel(unset));
        printf(" %d", clSetKernelArg(kernel, 1, sizeof(cl_mem), &counting.counts));
        printf(" %d\n", clSetKernelArg(kernel, 0, 1, &counting.counts));
    }
    counting_launch_all(&counting, app->queue);
    expect_counts(app, counting.counts, COUNTING_KERNELS);
    counting_close(&counting);
}

static void print_refusal(const void *object, const cl_int *status)
{
    printf(" %d", *status);
    EXPECT(!object);
}

static void invalid_calls(struct app *app, char **)
{
    const char *no_string = nullptr;
    cl_int status = 0;
    cl_mem buffer = app_buffer(app, BYTES, nullptr);
    print_refusal(clCreateProgramWithSource(app->context, 1, &no_string, nullptr, &status),
                  &status);
    print_refusal(clCreateProgramWithSource(nullptr, 0, nullptr, nullptr, &status), &status);
    print_refusal(clCreateProgramWithBinary(app->context, 1, &app->device, nullptr, nullptr,
                                            nullptr, &status),
                  &status);
    print_refusal(clCreateKernel(nullptr, "add", &status), &status);
    print_refusal(clCreateBuffer(app->context, 0, 0, nullptr, &status), &status);
    print_refusal(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, nullptr, &status),
                  &status);
    print_refusal(clCreateCommandQueue(app->context, nullptr, 0, &status), &status);
    print_refusal(clCreateUserEvent(nullptr, &status), &status);
    printf(" %d", clBuildProgram(nullptr, 0, nullptr, nullptr, nullptr, nullptr));
    printf(" %d", clSetKernelArg(nullptr, 0, 0, nullptr));
    printf(" %d",
           clEnqueueWriteBuffer(app->queue, nullptr, CL_TRUE, 0, 4, &status, 0, nullptr, nullptr));
    printf(" %d",
           clEnqueueWriteBuffer(nullptr, buffer, CL_TRUE, 0, 4, &status, 0, nullptr, nullptr));
    printf(" %d %d %d", clReleaseKernel(nullptr), clReleaseMemObject(nullptr),
           clRetainEvent(nullptr));
    printf(" %d %d %d\n", clReleaseProgram(nullptr), clReleaseCommandQueue(nullptr),
           clFinish(nullptr));
    CHECK(clReleaseMemObject(buffer));
}

enum { THREADS = 4, THREAD_ROUNDS = 25 };

struct shared {
    const struct app *app;
    cl_program program;
    cl_mem counts;
};

/* Launches on the shared queue must not overlap, or counts are lost. */
static void *launch_from_thread(void *argument)
{
    const struct shared *shared = argument;
    struct app own = *shared->app;
    own.queue = new_queue(&own, 0);
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        CHECK(clRetainProgram(shared->program));
        CHECK(clRetainCommandQueue(shared->app->queue));
        struct counting counting = counting_from(&own, shared->program);
        counting_launch_all(&counting, own.queue);
        for (int i = 0; i < COUNTING_KERNELS; i++)
            set_buffer(counting.kernels[i], 0, shared->counts);
        counting_launch_all(&counting, shared->app->queue);
        expect_counts(&own, counting.counts, COUNTING_KERNELS);
        counting_close(&counting);
        CHECK(clReleaseCommandQueue(shared->app->queue));
    }
    CHECK(clReleaseCommandQueue(own.queue));
    return nullptr;
}

static void threads(struct app *app, char **)
{
    struct shared shared = {app, app_build(app, counting_source, ""),
                            app_buffer(app, BYTES, nullptr)};
    pthread_t started[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&started[i], nullptr, launch_from_thread, &shared) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(started[i], nullptr);
    expect_counts(app, shared.counts, THREADS * THREAD_ROUNDS * COUNTING_KERNELS);
    CHECK(clReleaseMemObject(shared.counts));
    CHECK(clReleaseProgram(shared.program));
}

/* Round r launches kernel r % 3 on a buffer of r + 1 times the usual size, and frees everything. */
static void reused_handles(struct app *app, char **)
{
    cl_program program = app_build(app, counting_source, "");
    for (int round = 0; round < 12; round++) {
        struct app own = *app;
        own.queue = new_queue(app, 0);
        cl_kernel kernel = app_kernel(program, counting_names[round % COUNTING_KERNELS]);
        cl_mem counts = app_buffer(app, (size_t)(round + 1) * BYTES, nullptr);
        set_buffer(kernel, 0, counts);
        launch(own.queue, kernel, nullptr, nullptr);
        expect_counts(&own, counts, 1);
        CHECK(clReleaseMemObject(counts));
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseCommandQueue(own.queue));
    }
    CHECK(clReleaseProgram(program));
}

/* Everything but the counts is changed or released while the launches wait. */
static void user_event_set_later(struct app *app, char **)
{
    struct counting counting = counting_open(app);
    cl_mem counts = counting.counts, other = app_buffer(app, BYTES, nullptr);
    cl_event start = new_user_event(app);
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < COUNTING_KERNELS; i++)
            launch(app->queue, counting.kernels[i], start, nullptr);
    for (int i = 0; i < COUNTING_KERNELS; i++)
        set_buffer(counting.kernels[i], 0, other);
    CHECK(clRetainMemObject(counts));
    counting_close(&counting);
    sleep_milliseconds(50);
    CHECK(clSetUserEventStatus(start, CL_COMPLETE));
    CHECK(clReleaseEvent(start));
    expect_counts(app, counts, 2 * COUNTING_KERNELS);
    expect_counts(app, other, 0);
    CHECK(clReleaseMemObject(counts));
    CHECK(clReleaseMemObject(other));
}

/* What a failure does to later commands of its queue is up to the driver, so each has its own. */
static void user_event_fails(struct app *app, char **)
{
    struct counting counting = counting_open(app);
    counting_launch_all(&counting, app->queue);
    CHECK(clFinish(app->queue));
    for (int i = 0; i < COUNTING_KERNELS; i++) {
        cl_event start = new_user_event(app), event;
        cl_command_queue queue = new_queue(app, 0);
        launch(queue, counting.kernels[i], start, &event);
        CHECK(clSetUserEventStatus(start, -1));
        clWaitForEvents(1, &event);
        CHECK(clReleaseEvent(start));
    }
    sleep_milliseconds(50);
    expect_counts(app, counting.counts, COUNTING_KERNELS);
}

/* A chain of launches must finish while an earlier command of the queue is still blocked. */
static void out_of_order(struct app *app, char **)
{
    cl_command_queue queue = new_queue(app, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    struct counting counting = counting_open(app), held = counting_open(app);
    cl_event start = new_user_event(app), last = nullptr;
    launch(queue, held.kernels[STREAMED], start, nullptr);
    for (int i = 2 * COUNTING_KERNELS - 1; i >= 0; i--) {
        cl_event event;
        launch(queue, counting.kernels[i % COUNTING_KERNELS], last, &event);
        if (last)
            CHECK(clReleaseEvent(last));
        last = event;
    }
    CHECK(clWaitForEvents(1, &last));
    expect_counts(app, counting.counts, 2 * COUNTING_KERNELS);
    expect_counts(app, held.counts, 0);
    CHECK(clSetUserEventStatus(start, CL_COMPLETE));
    CHECK(clFinish(queue));
    expect_counts(app, held.counts, 1);
    CHECK(clReleaseEvent(last));
    CHECK(clReleaseEvent(start));
    CHECK(clReleaseCommandQueue(queue));
    counting_close(&counting);
    counting_close(&held);
}

static cl_ulong profile(cl_event event, cl_profiling_info name)
{
    cl_ulong time;
    CHECK(clGetEventProfilingInfo(event, name, sizeof time, &time, nullptr));
    return time;
}

/* A long launch with a stream: its event must span most of the time between its neighbours. */
static void event_describes_launch(struct app *app, char **)
{
    const size_t global = 1 << 22, local = LOCAL;
    cl_command_queue queue = new_queue(app, CL_QUEUE_PROFILING_ENABLE), owner;
    struct counting counting = counting_open(app);
    cl_mem counts = app_buffer(app, global * sizeof(cl_int), nullptr);
    cl_event before, event;
    cl_command_type type;
    set_buffer(counting.kernels[STREAMED], 0, counts);
    launch(queue, counting.kernels[REGULAR], nullptr, &before);
    CHECK(clEnqueueNDRangeKernel(queue, counting.kernels[STREAMED], 1, nullptr, &global, &local, 0,
                                 nullptr, &event));
    CHECK(clWaitForEvents(1, &event));
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof owner, &owner, nullptr));
    EXPECT(type == CL_COMMAND_NDRANGE_KERNEL && owner == queue);
    cl_ulong start = profile(event, CL_PROFILING_COMMAND_START);
    EXPECT(profile(event, CL_PROFILING_COMMAND_QUEUED) <=
           profile(event, CL_PROFILING_COMMAND_SUBMIT));
    EXPECT(profile(event, CL_PROFILING_COMMAND_SUBMIT) <= start);
    EXPECT(profile(before, CL_PROFILING_COMMAND_END) <= start);
    /* No CPU does four million loops in under a millisecond, as a marker would seem to. */
    printf("%d\n", profile(event, CL_PROFILING_COMMAND_END) > start + 1000000);
    CHECK(clReleaseEvent(before));
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseMemObject(counts));
    CHECK(clReleaseCommandQueue(queue));
    counting_close(&counting);
}

/* One argument is a whole buffer, the next its upper half, and the last is null. */
static void aliases(struct app *app, char **)
{
    cl_program program =
        app_build(app,
                  "__kernel void add(__global int *all, __global int *upper, __global int *no) {\n"
                  "    size_t id = get_global_id(0);\n"
                  "    upper[id] = 255 - id;\n"
                  "    all[all[256 + id]] += no ? no[id] : 1; }\n",
                  "");
    cl_kernel kernel = app_kernel(program, "add");
    cl_mem all = app_buffer(app, 2 * BYTES, nullptr);
    cl_mem upper = clCreateSubBuffer(all, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                     &(cl_buffer_region){BYTES, BYTES}, nullptr);
    set_buffer(kernel, 0, all);
    set_buffer(kernel, 1, upper);
    set_buffer(kernel, 2, nullptr);
    launch(app->queue, kernel, nullptr, nullptr);
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), nullptr));
    launch(app->queue, kernel, nullptr, nullptr);
    expect_counts(app, all, 2);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(upper));
    CHECK(clReleaseMemObject(all));
    CHECK(clReleaseProgram(program));
}

static void note_destroyed(cl_mem, void *destroyed)
{
    *(atomic_bool *)destroyed = true;
}

static atomic_int child_signals;

static void count_child_signal(int)
{
    child_signals++;
}

/* The layer's child processes and references must not show. */
static void unnoticed(struct app *app, char **)
{
    static atomic_bool destroyed;
    signal(SIGCHLD, count_child_signal);
    struct counting counting = counting_open(app);
    CHECK(clSetMemObjectDestructorCallback(counting.counts, note_destroyed, &destroyed));
    counting_launch_all(&counting, app->queue);
    expect_counts(app, counting.counts, COUNTING_KERNELS);
    EXPECT(wait(nullptr) < 0 && errno == ECHILD);
    printf("%d\n", child_signals);
    CHECK(clRetainProgram(counting.program));
    counting_close(&counting);
    for (int tries = 0; !destroyed; tries++, sleep_milliseconds(10))
        EXPECT(tries < 1000);
    CHECK(clReleaseProgram(counting.program));
}

/* many ROUNDS: launches without ever waiting, then prints its peak memory in KiB on stderr. */
static void many(struct app *app, char **arguments)
{
    int rounds = (int)strtol(arguments[0], nullptr, 10);
    struct counting counting = counting_open(app);
    for (int round = 0; round < rounds; round++)
        counting_launch_all(&counting, app->queue);
    expect_counts(app, counting.counts, rounds * COUNTING_KERNELS);
    counting_close(&counting);
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    EXPECT(status);
    while (fgets(line, sizeof line, status))
        if (strstr(line, "VmHWM"))
            fputs(line, stderr);
    fclose(status);
}

const struct scenario launch_scenarios[] = {{"invalid_launches", invalid_launches},
                                            {"invalid_calls", invalid_calls},
                                            {"threads", threads},
                                            {"reused_handles", reused_handles},
                                            {"user_event_set_later", user_event_set_later},
                                            {"user_event_fails", user_event_fails},
                                            {"out_of_order", out_of_order},
                                            {"event_describes_launch", event_describes_launch},
                                            {"aliases", aliases},
                                            {"unnoticed", unnoticed},
                                            {"many", many},
                                            {0}};
