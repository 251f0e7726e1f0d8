/* Every way to change an index buffer between launches. `stored WAY` fills the buffer with one
 * index, launches `look_up` twice, changes the index in that way, and launches twice more. It
 * prints the index that SHOWN_ITEM really used in each launch. */
#include "tests/layer/scenarios/scenario.h"

#include <semaphore.h>

enum {
    INDICES = 1 << 14,
    INDEX_BYTES = INDICES * sizeof(cl_int),
    OLD_INDEX = 3,
    NEW_INDEX = 7,
    LAUNCHES = 4,
    SHOWN_ITEM = 10000,
};

static const char source[] =
    "__kernel void look_up(__global const int *indices, __constant int *table, __global int *out)\n"
    "{\n"
    "    out[get_global_id(0)] = table[indices[get_global_id(0)]];\n"
    "}\n"
    "__kernel void set(__global int *indices) { indices[get_global_id(0)] = 7; }\n";

struct bench {
    struct app *app;
    cl_command_queue queue;
    cl_program program;
    cl_kernel look_up;
    cl_mem indices, table, outs[LAUNCHES];
    int launches;
};

static alignas(4096) cl_int old_values[INDICES], new_values[INDICES];
static const size_t origin[3], row[3] = {INDEX_BYTES, 1, 1}, pixels[3] = {INDICES / 4, 1, 1};

static void run_kernel(cl_command_queue queue, cl_kernel kernel, cl_event after)
{
    const size_t global = INDICES, local = LOCAL;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, after != nullptr,
                                 after ? &after : nullptr, nullptr));
}

static void look_up_after(struct bench *bench, cl_event after)
{
    cl_mem out = bench->outs[bench->launches++] = app_buffer(bench->app, INDEX_BYTES, nullptr);
    set_buffer(bench->look_up, 0, bench->indices);
    set_buffer(bench->look_up, 1, bench->table);
    set_buffer(bench->look_up, 2, out);
    run_kernel(bench->queue, bench->look_up, after);
}

static void look_up(struct bench *bench)
{
    look_up_after(bench, nullptr);
}

static void write_to(cl_command_queue queue, cl_mem buffer, cl_event after, cl_event *event)
{
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, INDEX_BYTES, new_values,
                               after != nullptr, after ? &after : nullptr, event));
}

static cl_mem whole_sub_buffer(cl_mem buffer)
{
    return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){0, INDEX_BYTES}, nullptr);
}

static cl_mem new_image(const struct bench *bench, cl_mem buffer)
{
    const cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    const cl_image_desc shape = {.image_type =
                                     buffer ? CL_MEM_OBJECT_IMAGE1D_BUFFER : CL_MEM_OBJECT_IMAGE2D,
                                 .image_width = pixels[0],
                                 .image_height = 1,
                                 .buffer = buffer};
    cl_mem image =
        clCreateImage(bench->app->context, CL_MEM_READ_WRITE, &format, &shape, nullptr, nullptr);
    require(image, "such images");
    CHECK(clEnqueueWriteImage(bench->queue, image, CL_TRUE, origin, pixels, 0, 0, new_values, 0,
                              nullptr, nullptr));
    return image;
}

static void by_nothing(struct bench *)
{
}

static void by_write(struct bench *bench)
{
    write_to(bench->queue, bench->indices, nullptr, nullptr);
}

static void by_write_rect(struct bench *bench)
{
    CHECK(clEnqueueWriteBufferRect(bench->queue, bench->indices, CL_TRUE, origin, origin, row, 0, 0,
                                   0, 0, new_values, 0, nullptr, nullptr));
}

static void by_copy(struct bench *bench)
{
    CHECK(clEnqueueCopyBuffer(bench->queue, app_buffer(bench->app, INDEX_BYTES, new_values),
                              bench->indices, 0, 0, INDEX_BYTES, 0, nullptr, nullptr));
}

static void by_copy_rect(struct bench *bench)
{
    CHECK(clEnqueueCopyBufferRect(bench->queue, app_buffer(bench->app, INDEX_BYTES, new_values),
                                  bench->indices, origin, origin, row, 0, 0, 0, 0, 0, nullptr,
                                  nullptr));
}

static void by_fill(struct bench *bench)
{
    CHECK(clEnqueueFillBuffer(bench->queue, bench->indices, new_values, sizeof(cl_int), 0,
                              INDEX_BYTES, 0, nullptr, nullptr));
}

static void by_copy_from_image(struct bench *bench)
{
    CHECK(clEnqueueCopyImageToBuffer(bench->queue, new_image(bench, nullptr), bench->indices,
                                     origin, pixels, 0, 0, nullptr, nullptr));
}

static void by_image_over_it(struct bench *bench)
{
    new_image(bench, bench->indices);
}

static void *map(struct bench *bench)
{
    return clEnqueueMapBuffer(bench->queue, bench->indices, CL_TRUE, CL_MAP_WRITE, 0, INDEX_BYTES,
                              0, nullptr, nullptr, nullptr);
}

static void by_map(struct bench *bench)
{
    void *mapped = memcpy(map(bench), new_values, INDEX_BYTES);
    CHECK(clEnqueueUnmapMemObject(bench->queue, bench->indices, mapped, 0, nullptr, nullptr));
}

/* OpenCL does not promise that this and the host pointer work, but apps on CPUs rely on them. */
static void by_lasting_map(struct bench *bench)
{
    void *mapped = map(bench);
    look_up(bench);
    CHECK(clFinish(bench->queue));
    memcpy(mapped, new_values, INDEX_BYTES);
}

static void by_host_pointer(struct bench *bench)
{
    CHECK(clFinish(bench->queue));
    memcpy(old_values, new_values, INDEX_BYTES);
}

static void by_kernel(struct bench *bench)
{
    cl_kernel set = app_kernel(bench->program, "set");
    set_buffer(set, 0, bench->indices);
    run_kernel(bench->queue, set, nullptr);
}

static void set_natively(void *arguments)
{
    memcpy(*(void **)arguments, new_values, INDEX_BYTES);
}

static void require_native_kernels(const struct app *app)
{
    cl_device_exec_capabilities runs;
    CHECK(clGetDeviceInfo(app->device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof runs, &runs,
                          nullptr));
    require(runs & CL_EXEC_NATIVE_KERNEL, "native kernels");
}

static void by_native_kernel(struct bench *bench)
{
    cl_mem argument = bench->indices;
    const void *place = &argument;
    require_native_kernels(bench->app);
    CHECK(clEnqueueNativeKernel(bench->queue, set_natively, &argument, sizeof argument, 1,
                                &bench->indices, &place, 0, nullptr, nullptr));
}

static void by_sub_buffer(struct bench *bench)
{
    write_to(bench->queue, whole_sub_buffer(bench->indices), nullptr, nullptr);
}

static void by_parent(struct bench *bench)
{
    cl_mem parent;
    CHECK(clGetMemObjectInfo(bench->indices, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent,
                             nullptr));
    write_to(bench->queue, parent, nullptr, nullptr);
}

static void by_other_queue(struct bench *bench)
{
    cl_event written;
    CHECK(clFinish(bench->queue));
    write_to(new_queue(bench->app, 0), bench->indices, nullptr, &written);
    CHECK(clWaitForEvents(1, &written));
}

/* The write is enqueued before a launch, and happens after it. */
static void by_early_write(struct bench *bench)
{
    cl_event start = new_user_event(bench->app), written;
    write_to(new_queue(bench->app, 0), bench->indices, start, &written);
    look_up(bench);
    CHECK(clFinish(bench->queue));
    CHECK(clSetUserEventStatus(start, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &written));
}

/* The write is enqueued after a launch, and happens before it. */
static void by_late_write(struct bench *bench)
{
    cl_event start = new_user_event(bench->app), written;
    CHECK(clFinish(bench->queue));
    look_up_after(bench, start);
    write_to(new_queue(bench->app, 0), bench->indices, nullptr, &written);
    CHECK(clWaitForEvents(1, &written));
    CHECK(clSetUserEventStatus(start, CL_COMPLETE));
}

static sem_t go_on;

static void hold_queue(void *)
{
    sem_wait(&go_on);
}

/* The write comes after a launch on one queue, and before an earlier launch on another. */
static void by_overtaking(struct bench *bench)
{
    require_native_kernels(bench->app);
    app_write(bench->app, bench->indices, INDEX_BYTES, old_values);
    sem_init(&go_on, 0, 0);
    CHECK(clEnqueueNativeKernel(bench->queue, hold_queue, nullptr, 0, 0, nullptr, nullptr, 0,
                                nullptr, nullptr));
    look_up(bench);
    bench->queue = new_queue(bench->app, 0);
    look_up(bench);
    by_write(bench);
    CHECK(clFinish(bench->queue));
    sem_post(&go_on);
}

static void by_svm(struct bench *bench)
{
    void *shared;
    CHECK(clGetMemObjectInfo(bench->indices, CL_MEM_HOST_PTR, sizeof shared, &shared, nullptr));
    CHECK(clEnqueueSVMMemcpy(bench->queue, CL_FALSE, shared, new_values, INDEX_BYTES, 0, nullptr,
                             nullptr));
}

static cl_mem ordinary(const struct app *app)
{
    return app_buffer(app, INDEX_BYTES, old_values);
}

static cl_mem as_sub_buffer(const struct app *app)
{
    return whole_sub_buffer(ordinary(app));
}

static cl_mem unreadable_by_host(const struct app *app)
{
    return clCreateBuffer(app->context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, INDEX_BYTES,
                          old_values, nullptr);
}

static cl_mem over_host_memory(const struct app *app)
{
    return clCreateBuffer(app->context, CL_MEM_USE_HOST_PTR, INDEX_BYTES, old_values, nullptr);
}

static cl_mem over_svm(const struct app *app)
{
    void *shared = device_version(app) >= 20
                       ? clSVMAlloc(app->context, CL_MEM_READ_WRITE, INDEX_BYTES, 0)
                       : nullptr;
    require(shared, "SVM");
    CHECK(clEnqueueSVMMemcpy(app->queue, CL_TRUE, shared, old_values, INDEX_BYTES, 0, nullptr,
                             nullptr));
    return clCreateBuffer(app->context, CL_MEM_USE_HOST_PTR, INDEX_BYTES, shared, nullptr);
}

static const struct way {
    const char *name;
    cl_mem (*make)(const struct app *app);
    void (*change)(struct bench *bench);
} ways[] = {{"nothing", ordinary, by_nothing},
            {"write", ordinary, by_write},
            {"write_rect", ordinary, by_write_rect},
            {"copy", unreadable_by_host, by_copy},
            {"copy_rect", ordinary, by_copy_rect},
            {"fill", ordinary, by_fill},
            {"copy_from_image", ordinary, by_copy_from_image},
            {"image_over_it", ordinary, by_image_over_it},
            {"map", ordinary, by_map},
            {"lasting_map", ordinary, by_lasting_map},
            {"host_pointer", over_host_memory, by_host_pointer},
            {"kernel", ordinary, by_kernel},
            {"native_kernel", ordinary, by_native_kernel},
            {"sub_buffer", ordinary, by_sub_buffer},
            {"parent", as_sub_buffer, by_parent},
            {"other_queue", ordinary, by_other_queue},
            {"early_write", ordinary, by_early_write},
            {"late_write", ordinary, by_late_write},
            {"overtaking", ordinary, by_overtaking},
            {"svm", over_svm, by_svm},
            {0}};

static void stored(struct app *app, char **arguments)
{
    const struct way *way = ways;
    while (way->name && strcmp(way->name, arguments[0]) != 0)
        way++;
    EXPECT(way->name);
    const cl_int identity[] = {0, 1, 2, 3, 4, 5, 6, 7};
    for (int i = 0; i < INDICES; i++) {
        old_values[i] = OLD_INDEX;
        new_values[i] = NEW_INDEX;
    }
    struct bench bench = {app, app->queue, app_build(app, source, ""), .indices = way->make(app),
                          .table = app_buffer(app, sizeof identity, identity)};
    bench.look_up = app_kernel(bench.program, "look_up");
    look_up(&bench);
    look_up(&bench);
    way->change(&bench);
    while (bench.launches < LAUNCHES)
        look_up(&bench);
    for (int i = 0; i < LAUNCHES; i++) {
        static cl_int used[INDICES];
        app_read(app, bench.outs[i], INDEX_BYTES, used);
        printf("%d\n", used[SHOWN_ITEM]);
    }
}

const struct scenario stored_scenarios[] = {{"stored", stored}, {0}};
