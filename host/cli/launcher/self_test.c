#include "host/cli/launcher/self_test.h"

#include "host/cli/launcher/setup.h"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>

enum { ITEMS = 256, GROUP_ITEMS = 32, MAX_PLATFORMS = 32, MAX_DEVICES = 64, LAUNCHES = 2 };

/* Addresses that are derived, loaded and local, and a loop that the data ends. */
static const char source[] = "__kernel void chase(__global const int *next, __global int *out) {\n"
                             "    __local int tile[32];\n"
                             "    int item = get_global_id(0), lane = get_local_id(0), at = item;\n"
                             "    do at = next[at]; while (at % 4 != 0);\n"
                             "    tile[lane] = at;\n"
                             "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "    out[item] = tile[31 - lane];\n"
                             "}\n";

/* One cycle through all the items, so each chase ends. */
static int next_of(int at)
{
    return (5 * at + 3) % ITEMS;
}

static int mirror_of(int item)
{
    return item - item % GROUP_ITEMS + GROUP_ITEMS - 1 - item % GROUP_ITEMS;
}

/* The commands must start where there is no OpenCL, so they do not link with it. */
static void *find_function(const char *name)
{
    static void *loader;
    if (!loader && !(loader = dlopen(LOADER_NAME, RTLD_NOW | RTLD_GLOBAL)))
        cli_fail("%s", dlerror());
    void *function = dlsym(loader, name);
    if (!function)
        cli_fail("the loader lacks %s", name);
    return function;
}

static void check(const char *name, cl_int error)
{
    if (error != CL_SUCCESS)
        cli_fail("%s failed with error %d", name, error);
}

static void *checked_object(const char *name, void *object, const cl_int *error)
{
    check(name, *error);
    return object;
}

#define CALL(name, ...) ((typeof(name) *)find_function(#name))(__VA_ARGS__)
#define MUST(name, ...) check(#name, CALL(name, __VA_ARGS__))
#define CREATE(name, ...) checked_object(#name, CALL(name, __VA_ARGS__, &error), &error)

static unsigned find_devices(cl_device_id devices[MAX_DEVICES])
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0, count = 0;
    if (CALL(clGetPlatformIDs, MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (cl_uint i = 0; i < MIN(platform_count, MAX_PLATFORMS) && count < MAX_DEVICES; i++) {
        cl_uint found = 0;
        if (CALL(clGetDeviceIDs, platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - count,
                 devices + count, &found) == CL_SUCCESS)
            count = MIN(count + found, MAX_DEVICES);
    }
    return count;
}

void self_test_list_devices(void)
{
    cl_device_id devices[MAX_DEVICES];
    for (unsigned i = 0, count = find_devices(devices); i < count; i++) {
        char name[1024] = "", version[1024] = "", driver[1024] = "";
        CALL(clGetDeviceInfo, devices[i], CL_DEVICE_NAME, sizeof name - 1, name, nullptr);
        CALL(clGetDeviceInfo, devices[i], CL_DEVICE_VERSION, sizeof version - 1, version, nullptr);
        CALL(clGetDeviceInfo, devices[i], CL_DRIVER_VERSION, sizeof driver - 1, driver, nullptr);
        text_print(stdout, SELF_TEST_DEVICE_LINE "%s (%s, driver %s)\n", name, g_strchomp(version),
                   driver);
    }
}

static void check_results(const int out[ITEMS])
{
    for (int item = 0; item < ITEMS; item++) {
        int at = mirror_of(item);
        do
            at = next_of(at);
        while (at % 4 != 0);
        if (out[item] != at)
            cli_fail("work-item %d computed %d, not %d", item, out[item], at);
    }
}

void self_test_run(unsigned device)
{
    cl_device_id devices[MAX_DEVICES];
    if (device >= find_devices(devices))
        cli_fail("the device has gone");
    int next[ITEMS], out[ITEMS];
    for (int at = 0; at < ITEMS; at++)
        next[at] = next_of(at);

    cl_int error = CL_SUCCESS;
    cl_context context = CREATE(clCreateContext, nullptr, 1, &devices[device], nullptr, nullptr);
    cl_command_queue queue = CREATE(clCreateCommandQueue, context, devices[device], 0);
    cl_program program =
        CREATE(clCreateProgramWithSource, context, 1, &(const char *){source}, nullptr);
    MUST(clBuildProgram, program, 0, nullptr, "", nullptr, nullptr);
    cl_kernel kernel = CREATE(clCreateKernel, program, "chase");
    cl_mem buffers[] = {
        CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof next, next),
        CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, sizeof out, nullptr),
    };
    for (cl_uint i = 0; i < G_N_ELEMENTS(buffers); i++)
        MUST(clSetKernelArg, kernel, i, sizeof(cl_mem), &buffers[i]);
    for (int launch = 0; launch < LAUNCHES; launch++) {
        MUST(clEnqueueNDRangeKernel, queue, kernel, 1, nullptr, &(size_t){ITEMS},
             &(size_t){GROUP_ITEMS}, 0, nullptr, nullptr);
        MUST(clEnqueueReadBuffer, queue, buffers[1], CL_TRUE, 0, sizeof out, out, 0, nullptr,
             nullptr);
        check_results(out);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        MUST(clReleaseMemObject, buffers[i]);
    MUST(clReleaseKernel, kernel);
    MUST(clReleaseProgram, program);
    MUST(clReleaseCommandQueue, queue);
    MUST(clReleaseContext, context);
}

static void note_access(GString *log, enum cltrail_kind kind, const char *object, int64_t index)
{
    g_string_append_printf(log, "%s %s[%" G_GINT64_FORMAT "] ", cltrail_kind_name(kind), object,
                           index);
}

static void note_expected(GString *log, int item)
{
    int at = item;
    do {
        note_access(log, CLTRAIL_KIND_LOAD, "next", at);
        at = next_of(at);
    } while (at % 4 != 0);
    note_access(log, CLTRAIL_KIND_STORE, "tile", item % GROUP_ITEMS);
    note_access(log, CLTRAIL_KIND_LOAD, "tile", mirror_of(item) % GROUP_ITEMS);
    note_access(log, CLTRAIL_KIND_STORE, "out", item);
}

struct observation {
    const struct cltrail_kernel *kernel;
    uint64_t accesses;
    GString *logs[GROUP_ITEMS];
};

static bool observe(void *context, const struct cltrail_batch *batch)
{
    struct observation *seen = context;
    enum cltrail_kind kind = seen->kernel->sites[batch->site].kind;
    if (kind != CLTRAIL_KIND_LOAD && kind != CLTRAIL_KIND_STORE)
        return true;
    if (batch->object >= seen->kernel->object_count)
        return false;
    for (uint32_t i = 0; i < batch->count; i++)
        note_access(seen->logs[batch->lanes[i] % GROUP_ITEMS], kind,
                    seen->kernel->objects[batch->object].name, batch->values[i] / 4);
    seen->accesses += batch->count;
    return true;
}

static char *check_group(struct cltrail_replayer *replayer, const struct cltrail_launch *launch,
                         int group, uint64_t *accesses)
{
    struct observation seen = {.kernel = launch->kernel};
    for (int lane = 0; lane < GROUP_ITEMS; lane++)
        seen.logs[lane] = g_string_new(nullptr);
    enum cltrail_replay_result result =
        cltrail_replay(replayer, launch, (uint64_t)group, CLTRAIL_ALL_LANES,
                       &(struct cltrail_visitor){&seen, .batch = observe});
    bool replayed = result == CLTRAIL_REPLAY_OK || result == CLTRAIL_REPLAY_VERIFIED;
    char *fault = replayed ? nullptr : g_strdup(cltrail_replay_result_text(result));
    for (int lane = 0; lane < GROUP_ITEMS; lane++) {
        g_autoptr(GString) expected = g_string_new(nullptr);
        int item = group * GROUP_ITEMS + lane;
        note_expected(expected, item);
        if (!fault && !g_string_equal(expected, seen.logs[lane]))
            fault = g_strdup_printf("work-item %d is traced as %sbut it did %s", item,
                                    seen.logs[lane]->str, expected->str);
        g_string_free(seen.logs[lane], TRUE);
    }
    *accesses += seen.accesses;
    return fault;
}

char *self_test_check(struct cltrail_trace *trace, uint64_t *accesses)
{
    if (cltrail_launch_count(trace) != LAUNCHES)
        return g_strdup("the layer did not see the launches; the loader may have skipped it");
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    char *fault = replayer ? nullptr : g_strdup("out of memory");
    for (uint64_t number = 0; number < LAUNCHES && !fault; number++) {
        const struct cltrail_launch *launch = cli_launch(trace, number);
        if (!launch->kernel || launch->status != CLTRAIL_STATUS_FINISHED)
            fault =
                g_strdup_printf("the launch is %s: %s%s%s",
                                launch->kernel ? cltrail_status_name(launch->status) : "untraced",
                                launch->reason, *launch->remedy ? "; " : "", launch->remedy);
        for (int group = 0; group < ITEMS / GROUP_ITEMS && !fault; group++)
            fault = check_group(replayer, launch, group, accesses);
        cltrail_launch_close(launch);
    }
    cltrail_replayer_free(replayer);
    if (!fault && !cltrail_health(trace).groups_verified)
        fault = g_strdup("the device recorded no checksum");
    return fault;
}
