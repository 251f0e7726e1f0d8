/* Every way to a kernel. */
#include "tests/layer/scenarios/scenario.h"

#include <CL/cl_ext.h>
#include <stdatomic.h>
#include <unistd.h>

static cl_program from_source(const struct app *app, const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(app->context, 1, &source, nullptr, &status);
    CHECK(status);
    return program;
}

/* Launches the program's kernel `add` once, which must add `expected`. */
static void run_add(const struct app *app, cl_program program, cl_int expected)
{
    cl_kernel kernel = app_kernel(program, "add");
    cl_mem counts = app_buffer(app, 2 * BYTES, nullptr);
    set_buffer(kernel, 0, counts);
    launch(app->queue, kernel, nullptr, nullptr);
    expect_counts(app, counts, expected);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(counts));
}

static void run_counting(const struct app *app, cl_program program)
{
    struct counting counting = counting_from(app, program);
    counting_launch_all(&counting, app->queue);
    expect_counts(app, counting.counts, COUNTING_KERNELS);
    counting_close(&counting);
}

static void plain(struct app *app, char **)
{
    run_counting(app, app_build(app, counting_source, ""));
}

/* file PATH OPTIONS [DELETED]: its `add` adds 1. DELETED goes between the build and the launch. */
static void file(struct app *app, char **arguments)
{
    char *source = app_read_file(arguments[0]);
    cl_program program = app_build(app, source, arguments[1]);
    EXPECT(!arguments[2] || unlink(arguments[2]) == 0);
    run_add(app, program, 1);
    CHECK(clReleaseProgram(program));
    free(source);
}

static void several_strings(struct app *app, char **)
{
    const char *strings[] = {"__kernel void add(__global int *counts)\n{ coNOT THIS", "unts[get_",
                             "global_id(0)] += 1; }\n#error nor this"};
    const size_t lengths[] = {strlen(strings[0]) - strlen("NOT THIS"), 0, strcspn(strings[2], "#")};
    cl_program program = clCreateProgramWithSource(app->context, 3, strings, lengths, nullptr);
    CHECK(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    run_add(app, program, 1);
    CHECK(clReleaseProgram(program));
}

static void build_error(struct app *app, char **)
{
    char log[4096];
    cl_program program = from_source(app, "__kernel void add(__global int *c)\n{ c[0] = oops; }");
    printf("%d\n", clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    CHECK(clGetProgramBuildInfo(program, app->device, CL_PROGRAM_BUILD_LOG, sizeof log, log,
                                nullptr));
    const char *message = strstr(log, ":2:"); /* after the name of a temporary file */
    EXPECT(message);
    printf("%.*s\n", (int)strcspn(message, "\n"), message);
    CHECK(clReleaseProgram(program));
}

static void count_callback(cl_program, void *calls)
{
    ++*(atomic_int *)calls;
}

static void wait_for_calls(atomic_int *calls, int expected)
{
    while (*calls < expected)
        sleep_milliseconds(1);
}

static void compile_and_link(struct app *app, char **)
{
    static atomic_int calls;
    const char *name = "step.h";
    cl_program header = from_source(app, "void advance(__global int *at);\n");
    cl_program objects[] = {
        from_source(app, "#include \"step.h\"\n"
                         "__kernel void add(__global int *c) { advance(c + get_global_id(0)); }\n"),
        from_source(app, "#include \"step.h\"\n"
                         "void advance(__global int *at)\n{\n    *at += STEP;\n}\n")};
    CHECK(clCompileProgram(objects[0], 0, nullptr, "", 1, &header, &name, nullptr, nullptr));
    CHECK(
        clCompileProgram(objects[1], 0, nullptr, "-DSTEP=3", 1, &header, &name, nullptr, nullptr));
    cl_int status;
    cl_program linked =
        clLinkProgram(app->context, 0, nullptr, "", 2, objects, count_callback, &calls, &status);
    CHECK(status);
    wait_for_calls(&calls, 1);
    CHECK(clReleaseProgram(header));
    CHECK(clReleaseProgram(objects[0]));
    CHECK(clReleaseProgram(objects[1]));
    run_add(app, linked, 3);
    CHECK(clReleaseProgram(linked));
}

static void build_callback(struct app *app, char **)
{
    static atomic_int calls;
    cl_program program = from_source(app, counting_source);
    CHECK(clBuildProgram(program, 0, nullptr, "", count_callback, &calls));
    wait_for_calls(&calls, 1);
    run_counting(app, program);
    EXPECT(calls == 1);
}

/* The first build writes element SPARE + id as well, and the second another. */
static void rebuild(struct app *app, char **)
{
    cl_program program = from_source(app, "__kernel void add(__global int *c) {\n"
                                          "    c[get_global_id(0)] += 1;\n"
                                          "    if (get_global_id(0) == 0) c[SPARE] = 1; }\n");
    CHECK(clBuildProgram(program, 0, nullptr, "-DSPARE=300", nullptr, nullptr));
    run_add(app, program, 1);
    sleep_milliseconds(50); /* a driver may let go of a finished launch's kernel late */
    CHECK(clBuildProgram(program, 0, nullptr, "-DSPARE=400", nullptr, nullptr));
    cl_kernel attached = app_kernel(program, "add");
    printf("%d\n", clBuildProgram(program, 1, nullptr, "-DSPARE=500", nullptr, nullptr));
    run_add(app, program, 1);
    CHECK(clReleaseKernel(attached));
    CHECK(clReleaseProgram(program));
}

/* One program for all of the platform's devices, then a second context. */
static void devices_and_contexts(struct app *app, char **)
{
    enum { MAX_DEVICES = 2 };
    cl_platform_id platform;
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    CHECK(clGetDeviceInfo(app->device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count));
    count = count < MAX_DEVICES ? count : MAX_DEVICES;
    struct app other = {.context =
                            clCreateContext(nullptr, count, devices, nullptr, nullptr, nullptr)};
    cl_program program = from_source(&other, counting_source);
    CHECK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    for (cl_uint i = 0; i < count; i++) {
        other.device = devices[i];
        other.queue = new_queue(&other, 0);
        CHECK(clRetainProgram(program));
        run_counting(&other, program);
        CHECK(clReleaseCommandQueue(other.queue));
    }
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseContext(other.context));
    plain(app, nullptr);
}

static void sub_device(struct app *app, char **)
{
    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    cl_device_id parts[1024];
    cl_uint most = 0;
    clGetDeviceInfo(app->device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof most, &most, nullptr);
    require(most > 1, "sub-devices");
    CHECK(clCreateSubDevices(app->device, equally, 1024, parts, nullptr));
    struct app part = {parts[0], clCreateContext(nullptr, 1, parts, nullptr, nullptr, nullptr),
                       nullptr};
    part.queue = new_queue(&part, 0);
    plain(&part, nullptr);
    app_close(&part);
}

/* The program is released first, and each kernel also runs as a task. */
static void all_kernels(struct app *app, char **)
{
    cl_program program = app_build(app, counting_source, "");
    cl_kernel kernels[COUNTING_KERNELS];
    CHECK(clCreateKernelsInProgram(program, COUNTING_KERNELS, kernels, nullptr));
    CHECK(clReleaseProgram(program));
    cl_mem counts = app_buffer(app, BYTES, nullptr);
    for (int i = 0; i < COUNTING_KERNELS; i++) {
        cl_event event;
        cl_command_type type;
        set_buffer(kernels[i], 0, counts);
        launch(app->queue, kernels[i], nullptr, nullptr);
        CHECK(clEnqueueTask(app->queue, kernels[i], 0, nullptr, &event));
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
        printf("%#x\n", type);
        CHECK(clReleaseEvent(event));
    }
    cl_int first[2];
    app_read(app, counts, sizeof first, first);
    EXPECT(first[0] == 2 * COUNTING_KERNELS && first[1] == COUNTING_KERNELS);
    for (int i = 0; i < COUNTING_KERNELS; i++)
        CHECK(clReleaseKernel(kernels[i]));
    CHECK(clReleaseMemObject(counts));
}

static void clone_kernel(struct app *app, char **)
{
    require(device_version(app) >= 21, "clCloneKernel");
    struct counting counting = counting_open(app);
    cl_mem other = app_buffer(app, BYTES, nullptr);
    cl_kernel clone = clCloneKernel(counting.kernels[BOUNDED], nullptr);
    set_buffer(counting.kernels[BOUNDED], 0, other);
    launch(app->queue, clone, nullptr, nullptr);
    expect_counts(app, counting.counts, 1);
    expect_counts(app, other, 0);
    CHECK(clReleaseKernel(clone));
    CHECK(clReleaseMemObject(other));
    counting_close(&counting);
}

/* save_binary PATH */
static void save_binary(struct app *app, char **arguments)
{
    cl_program program = app_build(app, counting_source, "");
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    unsigned char *binary = app_allocate(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr));
    FILE *out = fopen(arguments[0], "wb");
    EXPECT(out && fwrite(binary, 1, size, out) == size && fclose(out) == 0);
    free(binary);
    CHECK(clReleaseProgram(program));
}

/* load_binary PATH */
static void load_binary(struct app *app, char **arguments)
{
    static unsigned char bytes[1 << 24];
    const unsigned char *binary = bytes;
    FILE *in = fopen(arguments[0], "rb");
    EXPECT(in);
    size_t size = fread(bytes, 1, sizeof bytes, in);
    fclose(in);
    cl_int status;
    cl_program program =
        clCreateProgramWithBinary(app->context, 1, &app->device, &size, &binary, nullptr, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    run_counting(app, program);
}

/* The module of `__kernel void add(__global int *counts) {}`, assembled by hand. */
static void spirv(struct app *app, char **)
{
#define OP(code, ...) (sizeof((uint32_t[]){0, __VA_ARGS__}) / 4) << 16 | (code), __VA_ARGS__
    enum { VOID = 1, INT, POINTER, SIGNATURE, ADD, COUNTS, LABEL, BOUND };
    const uint32_t module[] = {0x07230203,
                               0x00010000,
                               0,
                               BOUND,
                               0,
                               OP(17, 4),                /* capability Addresses */
                               OP(17, 6),                /* capability Kernel */
                               OP(14, 2, 2),             /* Physical64, OpenCL */
                               OP(15, 6, ADD, 0x646461), /* entry point "add" */
                               OP(19, VOID),             /* types */
                               OP(21, INT, 32, 0),
                               OP(32, POINTER, 5, INT),
                               OP(33, SIGNATURE, VOID, POINTER),
                               OP(54, VOID, ADD, 0, SIGNATURE), /* function */
                               OP(55, POINTER, COUNTS),
                               OP(248, LABEL),
                               1 << 16 | 253, /* return */
                               1 << 16 | 56};
    cl_program program = device_version(app) >= 21
                             ? clCreateProgramWithIL(app->context, module, sizeof module, nullptr)
                             : nullptr;
    require(program && clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS,
            "SPIR-V");
    run_add(app, program, 0);
    CHECK(clReleaseProgram(program));
}

#define EXTENSION(name) ((name##_fn)extension_function(app, #name))

static void command_buffer(struct app *app, char **)
{
    require(has_extension(app, "cl_khr_command_buffer"), "command buffers");
    const size_t global = ITEMS, local = LOCAL;
    struct counting counting = counting_open(app);
    cl_command_buffer_khr buffer =
        EXTENSION(clCreateCommandBufferKHR)(1, &app->queue, nullptr, nullptr);
    CHECK(EXTENSION(clCommandNDRangeKernelKHR)(buffer, nullptr, nullptr, counting.kernels[REGULAR],
                                               1, nullptr, &global, &local, 0, nullptr, nullptr,
                                               nullptr));
    CHECK(EXTENSION(clFinalizeCommandBufferKHR)(buffer));
    CHECK(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, buffer, 0, nullptr, nullptr));
    launch(app->queue, counting.kernels[BOUNDED], nullptr, nullptr);
    expect_counts(app, counting.counts, 2);
    CHECK(EXTENSION(clReleaseCommandBufferKHR)(buffer));
    counting_close(&counting);
}

/* Each work-item adds 1 through a pointer that it loads from `table`, to the upper half of an
 * allocation; and sets an element of the lower half through an argument. */
static void follow_pointers(struct app *app, cl_ulong *table, cl_int *counts,
                            cl_int (*set_pointer)(cl_kernel, cl_uint, const void *),
                            cl_kernel_exec_info indirect)
{
    cl_program program = app_build(app,
                                   "__kernel void add(__global ulong *table, __global int *c) {\n"
                                   "    *(__global int *)table[get_global_id(0)] += 1;\n"
                                   "    c[get_global_id(0)] = 1; }\n",
                                   "");
    cl_kernel kernel = app_kernel(program, "add");
    for (int i = 0; i < ITEMS; i++) {
        table[i] = (uintptr_t)&counts[2 * ITEMS - 1 - i];
        counts[i] = counts[ITEMS + i] = 0;
    }
    CHECK(set_pointer(kernel, 0, table));
    CHECK(set_pointer(kernel, 1, counts));
    const cl_bool yes = CL_TRUE;
    if (indirect == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        CHECK(clSetKernelExecInfo(kernel, indirect, sizeof counts, &counts));
    else
        CHECK(clSetKernelExecInfo(kernel, indirect, sizeof yes, &yes));
    launch(app->queue, kernel, nullptr, nullptr);
    CHECK(clFinish(app->queue));
    for (int i = 0; i < 2 * ITEMS; i++)
        EXPECT(counts[i] == 1);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
}

static void svm(struct app *app, char **)
{
    const cl_svm_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
    cl_device_svm_capabilities has = 0;
    if (device_version(app) >= 20)
        clGetDeviceInfo(app->device, CL_DEVICE_SVM_CAPABILITIES, sizeof has, &has, nullptr);
    require(has & CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine-grained SVM");
    cl_ulong *table = clSVMAlloc(app->context, flags, ITEMS * sizeof *table, 0);
    cl_int *counts = clSVMAlloc(app->context, flags, 2 * BYTES, 0);
    follow_pointers(app, table, counts, clSetKernelArgSVMPointer, CL_KERNEL_EXEC_INFO_SVM_PTRS);
    clSVMFree(app->context, table);
    clSVMFree(app->context, counts);
}

static void usm(struct app *app, char **)
{
    require(has_extension(app, "cl_intel_unified_shared_memory"), "USM");
    cl_ulong *table =
        EXTENSION(clHostMemAllocINTEL)(app->context, nullptr, ITEMS * sizeof *table, 0, nullptr);
    cl_int *counts =
        EXTENSION(clSharedMemAllocINTEL)(app->context, app->device, nullptr, 2 * BYTES, 0, nullptr);
    follow_pointers(app, table, counts, EXTENSION(clSetKernelArgMemPointerINTEL),
                    CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL);
    CHECK(EXTENSION(clMemFreeINTEL)(app->context, table));
    CHECK(EXTENSION(clMemBlockingFreeINTEL)(app->context, counts));
}

/* The argument is first a buffer, and then another buffer's address. */
static void device_address(struct app *app, char **)
{
    enum { PRIVATE_ADDRESS = 0x5000, ADDRESS = 0x5001 }; /* newer than Debian's headers */
    require(has_extension(app, "cl_ext_buffer_device_address"), "buffers' addresses");
    cl_int (*set_address)(cl_kernel, cl_uint, cl_ulong) =
        extension_function(app, "clSetKernelArgDevicePointerEXT");
    struct counting counting = counting_open(app);
    cl_mem other = clCreateBufferWithProperties(
        app->context, (cl_mem_properties[]){PRIVATE_ADDRESS, CL_TRUE, 0}, CL_MEM_COPY_HOST_PTR,
        BYTES, (cl_int[ITEMS]){}, nullptr);
    cl_ulong address;
    CHECK(clGetMemObjectInfo(other, ADDRESS, sizeof address, &address, nullptr));
    for (int i = 0; i < COUNTING_KERNELS; i++)
        CHECK(set_address(counting.kernels[i], 0, address));
    counting_launch_all(&counting, app->queue);
    expect_counts(app, other, COUNTING_KERNELS);
    expect_counts(app, counting.counts, 0);
    CHECK(clReleaseMemObject(other));
    counting_close(&counting);
}

const struct scenario program_scenarios[] = {{"plain", plain},
                                             {"file", file},
                                             {"several_strings", several_strings},
                                             {"build_error", build_error},
                                             {"compile_and_link", compile_and_link},
                                             {"build_callback", build_callback},
                                             {"rebuild", rebuild},
                                             {"devices_and_contexts", devices_and_contexts},
                                             {"sub_device", sub_device},
                                             {"all_kernels", all_kernels},
                                             {"clone_kernel", clone_kernel},
                                             {"save_binary", save_binary},
                                             {"load_binary", load_binary},
                                             {"spirv", spirv},
                                             {"command_buffer", command_buffer},
                                             {"svm", svm},
                                             {"usm", usm},
                                             {"device_address", device_address},
                                             {0}};
