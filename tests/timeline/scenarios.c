/* OpenCL programs for the timeline's tests: `scenarios NAME [COUNT]`. Each prints what the test
 * must know, such as times from the runtime's own profiling. */
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include "cltrail/control.h"
#include "examples/app/app.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ITEMS = 64, BYTES = ITEMS * sizeof(cl_uint), THREADS = 8 };

#define SPIN(name)                                                                                 \
    "kernel void " name "(global uint *out, uint rounds) {\n"                                      \
    "    uint x = get_global_id(0);\n"                                                             \
    "    for (uint i = 0; i < rounds; i++) x = x * x + 1664525u;\n"                                \
    "    out[get_global_id(0)] = x;\n"                                                             \
    "}\n"

static struct app app;
static cl_program program;
static cl_kernel spin, other;
static cl_mem buffer;
static long count;

static cl_kernel make_kernel(const char *name)
{
    cl_kernel kernel = app_kernel(program, name);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){10}));
    return kernel;
}

static void launch(cl_command_queue queue, cl_kernel kernel, const cl_event *after, cl_event *event)
{
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &(size_t){ITEMS}, &(size_t){16},
                                 after != nullptr, after, event));
}

static cl_command_queue make_queue(cl_command_queue_properties properties)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(app.context, app.device, properties, &status);
    CHECK(status);
    return queue;
}

static void sleep_ms(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, nullptr);
}

static void transfers(void)
{
    cl_uint data[ITEMS] = {};
    cl_int status;
    cl_mem copy = app_buffer(&app, BYTES, nullptr);
    CHECK(clEnqueueWriteBuffer(app.queue, buffer, CL_FALSE, 0, 200, data, 0, nullptr, nullptr));
    CHECK(clSetKernelArg(spin, 1, sizeof(cl_uint), &(cl_uint){0x1234}));
    launch(app.queue, spin, nullptr, nullptr);
    CHECK(clEnqueueCopyBuffer(app.queue, buffer, copy, 0, 8, 96, 0, nullptr, nullptr));
    CHECK(clEnqueueFillBuffer(app.queue, copy, data, 4, 0, 32, 0, nullptr, nullptr));
    void *mapped = clEnqueueMapBuffer(app.queue, copy, CL_TRUE, CL_MAP_READ, 0, 48, 0, nullptr,
                                      nullptr, &status);
    CHECK(status);
    CHECK(clEnqueueUnmapMemObject(app.queue, copy, mapped, 0, nullptr, nullptr));
    CHECK(clEnqueueReadBufferRect(app.queue, buffer, CL_TRUE, (size_t[3]){}, (size_t[3]){},
                                  (size_t[]){16, 5, 1}, 0, 0, 0, 0, data, 0, nullptr, nullptr));
    CHECK(clReleaseMemObject(copy));
}

static void image_and_shared_memory(void)
{
    cl_uint data[ITEMS] = {};
    cl_int status;
    cl_mem image = clCreateImage(
        app.context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
        &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4},
        nullptr, &status);
    CHECK(status);
    CHECK(clEnqueueWriteImage(app.queue, image, CL_TRUE, (size_t[3]){}, (size_t[]){5, 3, 1}, 0, 0,
                              data, 0, nullptr, nullptr));
    void *shared = clSVMAlloc(app.context, CL_MEM_READ_WRITE, 4096, 0);
    CHECK(clEnqueueSVMMemcpy(app.queue, CL_TRUE, shared, data, 100, 0, nullptr, nullptr));
}

/* Calls with wrong arguments, some of which point at nothing. */
static void failures(void)
{
    void *nowhere = (void *)8;
    cl_int status;
    for (int i = 0; i < 3; i++)
        printf("%d\n", clSetKernelArg(spin, 7, 4, nowhere));
    printf("%d\n", clEnqueueNDRangeKernel(app.queue, spin, 9, nullptr, nowhere, nullptr, 0, nullptr,
                                          nullptr));
    printf("%d\n", clEnqueueNDRangeKernel(app.queue, spin, 1, nullptr, &(size_t){1 << 20},
                                          &(size_t){1 << 20}, 0, nullptr, nullptr));
    printf("%d\n", clEnqueueMarker(app.queue, nullptr));
    printf("%d\n", clEnqueueMarkerWithWaitList(app.queue, 2, nullptr, nullptr));
    printf("%d\n", !clCreateKernel(program, "<b>\"\x1b[0m\xff", &status));
    printf("%d %d\n", status, !clCreateBuffer(app.context, 0, 0, nullptr, nullptr));
}

static void release_late(void)
{
    CHECK(clReleaseKernel(other));
}

static void leaks(void)
{
    cl_event event;
    app_buffer(&app, 1000, nullptr);
    cl_mem retained = app_buffer(&app, 24, nullptr);
    CHECK(clRetainMemObject(retained));
    CHECK(clReleaseMemObject(retained));
    for (int i = 0; i < 100; i++) /* their handles are used again */
        CHECK(clReleaseMemObject(app_buffer(&app, 1 << 16, nullptr)));
    launch(app.queue, spin, nullptr, &event);
    CHECK(clRetainKernel(other));
    atexit(release_late);
}

static void print_queue(cl_command_queue queue, bool has_array)
{
    cl_command_queue_properties properties;
    cl_queue_properties list[8] = {};
    size_t size = 0;
    cl_event event;
    cl_ulong time;
    cl_uint references;
    CHECK(
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr));
    if (has_array)
        CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
    launch(queue, spin, nullptr, &event);
    launch(queue, spin, nullptr, nullptr);
    CHECK(clFinish(queue));
    printf("properties %lu, array of %zu: %lu %lu, profiling %d", (unsigned long)properties, size,
           (unsigned long)list[0], (unsigned long)list[1],
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr));
    sleep_ms(20); /* for the runtime to let go of its own */
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, nullptr));
    printf(", event references %u\n", references);
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseCommandQueue(queue));
}

/* All that an app could use to tell that profiling is on. */
static void queries(void)
{
    char version[128] = "";
    CHECK(clGetDeviceInfo(app.device, CL_DEVICE_VERSION, sizeof version, version, nullptr));
    bool is_new = strncmp(version, "OpenCL 3", 8) == 0;
    print_queue(make_queue(0), is_new);
    print_queue(make_queue(CL_QUEUE_PROFILING_ENABLE), is_new);
    print_queue(make_queue(0), is_new);
    const cl_queue_properties *lists[] = {
        nullptr, (cl_queue_properties[]){0}, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 0, 0},
        (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}};
    for (size_t i = 0; is_new && i < sizeof lists / sizeof *lists; i++)
        print_queue(clCreateCommandQueueWithProperties(app.context, app.device, lists[i], nullptr),
                    true);
}

static void profiled(void)
{
    cl_command_queue queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
    for (cl_uint i = 0; i < count; i++) {
        cl_event event;
        cl_ulong times[4];
        CHECK(clSetKernelArg(spin, 1, sizeof i, &(cl_uint){1000 * (i % 5 + 1)}));
        launch(queue, spin, nullptr, &event);
        CHECK(clWaitForEvents(1, &event));
        for (cl_uint j = 0; j < 4; j++)
            CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + j, sizeof *times,
                                          &times[j], nullptr));
        printf("%lu\n", (unsigned long)(times[3] - times[2]));
        CHECK(clReleaseEvent(event));
    }
    CHECK(clReleaseCommandQueue(queue));
}

/* A user event, then launches that go back and forth between two queues. */
static void chain(void)
{
    cl_command_queue queues[] = {app.queue, make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    cl_event gate = clCreateUserEvent(app.context, nullptr), event = gate;
    CHECK(clRetainEvent(gate));
    for (long i = 0; i < count; i++) {
        cl_event before = event;
        launch(queues[i % 2], spin, &event, &event);
        CHECK(clReleaseEvent(before));
    }
    sleep_ms(120);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseCommandQueue(queues[1]));
}

static void unordered(void)
{
    cl_command_queue queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    CHECK(clSetKernelArg(spin, 1, sizeof(cl_uint), &(cl_uint){5000}));
    for (long i = 0; i < count; i++)
        launch(queue, spin, nullptr, nullptr);
    CHECK(clFinish(queue));
    CHECK(clReleaseCommandQueue(queue));
}

static void unfinished(void)
{
    cl_event gate = clCreateUserEvent(app.context, nullptr);
    launch(app.queue, spin, &gate, nullptr);
    exit(0);
}

static void *share_queue(void *unused)
{
    cl_kernel kernel = make_kernel("spin");
    pthread_setname_np(pthread_self(), "a \"worker\"");
    for (long i = 0; i < count; i++) {
        cl_event event;
        launch(app.queue, kernel, nullptr, &event);
        if (i % 16 == 0)
            CHECK(clWaitForEvents(1, &event));
        CHECK(clReleaseEvent(event));
    }
    CHECK(clReleaseKernel(kernel));
    return unused;
}

static void threads(void)
{
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&all[i], nullptr, share_queue, nullptr))
            app_fail("cannot start a thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], nullptr);
}

static void launches(void)
{
    for (long i = 0; i < count; i++) {
        launch(app.queue, spin, nullptr, nullptr);
        if (i % 1000 == 999)
            CHECK(clFinish(app.queue));
    }
    CHECK(clFinish(app.queue));
}

static void killed(void)
{
    cltrail_range_begin("never ended");
    launches();
    sleep_ms(1000);
    launch(app.queue, other, nullptr, nullptr);
    raise(SIGKILL);
}

static void forked(void)
{
    launches();
    if (fork() == 0) {
        cl_uint number;
        for (int i = 0; i < 5; i++)
            CHECK(clGetKernelInfo(spin, CL_KERNEL_NUM_ARGS, sizeof number, &number, nullptr));
        exit(0);
    }
    wait(nullptr);
    launches();
}

static void controlled(void)
{
    cltrail_range_end();
    cltrail_range_begin("outer");
    for (int i = 0; i < 3; i++) {
        cltrail_range_begin("</script>\"step\"\n\x1b[31m\xff");
        launch(app.queue, spin, nullptr, nullptr);
        cltrail_range_end();
    }
    cltrail_pause();
    cl_mem made_in_pause = app_buffer(&app, 8, nullptr);
    for (int i = 0; i < 5; i++)
        launch(app.queue, other, nullptr, nullptr);
    cltrail_resume();
    launch(app.queue, spin, nullptr, nullptr);
    CHECK(clFinish(app.queue));
    cltrail_range_end();
    CHECK(clReleaseMemObject(made_in_pause));
}

static void calls(void)
{
    for (long i = 0; i < count; i++)
        CHECK(clSetKernelArg(spin, 1, sizeof(cl_uint), &(cl_uint){i}));
}

/* A kernel that fills `count` milliseconds, with no rest, and one that takes microseconds. */
static void busy(void)
{
    struct timespec start, now;
    launch(app.queue, other, nullptr, nullptr);
    CHECK(clSetKernelArg(spin, 1, sizeof(cl_uint), &(cl_uint){1000}));
    launch(app.queue, spin, nullptr, nullptr);
    CHECK(clFinish(app.queue));
    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        for (int i = 0; i < 4; i++)
            launch(app.queue, spin, nullptr, nullptr);
        CHECK(clFinish(app.queue));
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < count);
}

/* Runs until its standard input ends, so that a test can change sensors meanwhile. */
static void waiting(void)
{
    launch(app.queue, spin, nullptr, nullptr);
    CHECK(clFinish(app.queue));
    while (getchar() != EOF)
        ;
}

static void extension(void)
{
    cl_platform_id platform;
    CHECK(clGetDeviceInfo(app.device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr));
    clCreateCommandBufferKHR_fn create =
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR");
    clReleaseCommandBufferKHR_fn release =
        clGetExtensionFunctionAddressForPlatform(platform, "clReleaseCommandBufferKHR");
    cl_int status;
    cl_command_buffer_khr commands = create(1, &app.queue, nullptr, &status);
    CHECK(status);
    CHECK(release(commands));
}

int main(int argc, char **argv)
{
#define SCENARIO(name)                                                                             \
    {                                                                                              \
        #name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(transfers),  SCENARIO(image_and_shared_memory),
        SCENARIO(failures),   SCENARIO(leaks),
        SCENARIO(queries),    SCENARIO(profiled),
        SCENARIO(chain),      SCENARIO(unordered),
        SCENARIO(unfinished), SCENARIO(threads),
        SCENARIO(launches),   SCENARIO(killed),
        SCENARIO(forked),     SCENARIO(controlled),
        SCENARIO(calls),      SCENARIO(busy),
        SCENARIO(waiting),    SCENARIO(extension),
    };
    size_t chosen = 0, known = sizeof scenarios / sizeof *scenarios;
    while (argc > 1 && chosen < known && strcmp(argv[1], scenarios[chosen].name) != 0)
        chosen++;
    if (argc < 2 || chosen == known)
        app_fail("usage: scenarios NAME [COUNT]");
    count = argc > 2 ? strtol(argv[2], nullptr, 10) : 1;

    app = app_open();
    program = app_build(&app, SPIN("spin") SPIN("other"), "-DUNUSED=1");
    buffer = app_buffer(&app, BYTES, nullptr);
    spin = make_kernel("spin");
    other = make_kernel("other");
    scenarios[chosen].run();
    CHECK(clFinish(app.queue));
    CHECK(clReleaseKernel(spin));
    CHECK(clReleaseKernel(other));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseProgram(program));
    app_close(&app);
    return 0;
}
