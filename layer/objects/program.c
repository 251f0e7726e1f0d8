#include "layer/objects/program.h"

#include "layer/hooks.h"
#include "layer/instrumenter/cache.h"
#include "layer/instrumenter/prepare.h"
#include "layer/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef void (*build_callback)(cl_program program, void *data);

static void destroy_program(void *object)
{
    struct program *program = object;
    for (cl_uint i = 0; program->executables && i < program->device_count; i++)
        object_unref(program->executables[i]);
    free(program->executables);
    free(program->devices);
    message_free(&program->source);
}

const struct object_type program_type = {sizeof(struct program), nullptr, destroy_program};

/* Not yet in the table. */
static struct program *new_program(cl_program handle)
{
    struct program *program = handle ? object_new(&program_type) : nullptr;
    if (!program)
        return nullptr;
    pthread_mutex_init(&program->lock, nullptr);
    driver.clGetProgramInfo(handle, CL_PROGRAM_CONTEXT, sizeof program->context, &program->context,
                            nullptr);
    program->devices = driver_program_devices(handle);
    while (program->devices && program->devices[program->device_count])
        program->device_count++;
    program->executables = calloc(program->device_count + 1, sizeof *program->executables);
    if (program->executables)
        return program;
    object_unref(program);
    return nullptr;
}

static struct executable *held_for(struct program *program, cl_device_id device)
{
    struct executable *executable = nullptr;
    pthread_mutex_lock(&program->lock);
    for (cl_uint i = 0; i < program->device_count && !executable; i++)
        if (program->devices[i] == device)
            executable = object_ref(program->executables[i]);
    pthread_mutex_unlock(&program->lock);
    return executable;
}

struct executable *program_executable(struct program *program, const struct device *device)
{
    struct executable *executable = nullptr;
    for (; program && device && !executable; device = device->parent)
        executable = held_for(program, device->handle);
    if (executable)
        executable_wait(executable);
    return executable;
}

/* Whether a handle from the app, which may be invalid, means the device in `slot`. PoCL gives a
 * program the parents of its context's sub-devices. */
static bool names_device(const struct program *program, cl_device_id handle, cl_uint slot)
{
    for (; handle; handle = device_divided_from(handle))
        for (cl_uint i = 0; i < program->device_count; i++)
            if (program->devices[i] == handle)
                return i == slot;
    return false;
}

/* For a program that is not yet in the table. Takes over `units`. */
static void set_units(struct program *program, cl_uint slot, struct message *units)
{
    message_view(units);
    program->executables[slot] =
        executable_new(program->context, device_get(program->devices[slot]));
    if (program->executables[slot])
        executable_prepare(program->executables[slot], *units);
    else
        message_free(units);
}

static void set_untraceable(struct program *program, cl_uint slot, const char *reason,
                            const char *remedy)
{
    struct message units = {};
    message_add_text(&units, "error", reason);
    if (remedy)
        message_add_text(&units, "remedy", remedy);
    set_units(program, slot, &units);
}

cl_program program_add_untraceable(cl_program handle, const char *reason, const char *remedy)
{
    struct program *program = new_program(handle);
    for (cl_uint i = 0; program && i < program->device_count; i++)
        set_untraceable(program, i, reason, remedy);
    if (program)
        object_register(program, handle);
    return handle;
}

cl_program program_add_from_il(cl_program handle)
{
    return program_add_untraceable(handle, "its program was made from SPIR-V",
                                   "build it from OpenCL C source");
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *status)
{
    return program_add_from_il(driver.clCreateProgramWithIL(context, il, size, status));
}

static cl_program create_with_built_ins(cl_context context, cl_uint count,
                                        const cl_device_id *devices, const char *names,
                                        cl_int *status)
{
    return program_add_untraceable(
        driver.clCreateProgramWithBuiltInKernels(context, count, devices, names, status),
        "it is built into the device, and has no source", nullptr);
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status)
{
    cl_program handle = driver.clCreateProgramWithSource(context, count, strings, lengths, status);
    struct program *program = new_program(handle);
    if (!program)
        return handle;
    /* A length often counts the string's NUL, which no compiler takes as text. */
    struct message joined = {};
    for (cl_uint i = 0; i < count; i++) {
        size_t size = lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]);
        message_append(&joined, (struct field){strings[i], size});
    }
    struct field text = message_view(&joined);
    if (text.data)
        message_add(&program->source, "source", text.data, text.size);
    message_view(&program->source);
    message_free(&joined);
    object_register(program, handle);
    return handle;
}

/* Binaries. One that the app fetches is remembered with the units that it was built from. */

static cache_key binary_key(const unsigned char *binary, size_t size)
{
    return cache_key_add(cache_key_new("binary"), (struct field){(const char *)binary, size});
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status)
{
    cl_program handle = driver.clCreateProgramWithBinary(context, count, devices, sizes, binaries,
                                                         statuses, status);
    int saved_errno = errno;
    struct program *program = new_program(handle);
    for (cl_uint slot = 0; program && slot < program->device_count; slot++) {
        struct message units = {};
        for (cl_uint i = 0; i < count && !units.data; i++)
            if (names_device(program, devices[i], slot))
                units = cache_get(binary_key(binaries[i], sizes[i]));
        if (units.data)
            set_units(program, slot, &units);
        else
            set_untraceable(program, slot,
                            "its program was made from a binary whose source was never seen",
                            "clear the app's cache of binaries, or build from source");
    }
    if (program)
        object_register(program, handle);
    errno = saved_errno;
    return handle;
}

static void remember_binaries(struct program *program, unsigned char *const *binaries, size_t count)
{
    size_t *sizes = calloc(count + 1, sizeof *sizes);
    if (sizes && driver.clGetProgramInfo(program->object.handle, CL_PROGRAM_BINARY_SIZES,
                                         count * sizeof *sizes, sizes, nullptr) == CL_SUCCESS)
        for (size_t i = 0; i < count; i++) {
            struct executable *executable =
                program_executable(program, device_get(program->devices[i]));
            if (executable && !executable->failure && binaries[i] && sizes[i])
                cache_put(binary_key(binaries[i], sizes[i]), message_view(&executable->units));
            object_unref(executable);
        }
    free(sizes);
}

static cl_int get_program_info(cl_program handle, cl_program_info name, size_t room, void *value,
                               size_t *size)
{
    cl_int status = driver.clGetProgramInfo(handle, name, room, value, size);
    if (status != CL_SUCCESS || name != CL_PROGRAM_BINARIES || !value)
        return status;
    int saved_errno = errno;
    struct program *program = object_find(&program_type, handle);
    if (program && room >= program->device_count * sizeof(void *))
        remember_binaries(program, value, program->device_count);
    object_unref(program);
    errno = saved_errno;
    return status;
}

/* Building. The source is preprocessed while the driver builds it, since the files that it includes
 * may be gone afterwards. The new executables are in place first: a build's callback can launch
 * kernels before the call returns. */

struct build {
    struct program *program;
    struct message texts;
    const char *options;
    struct executable **fresh, **previous; /* by device; null where the build leaves it alone */
    bool threaded;
    pthread_t thread;
};

static void *prepare_executables(void *argument)
{
    struct build *build = argument;
    for (cl_uint i = 0; i < build->program->device_count; i++) {
        struct executable *executable = build->fresh[i];
        if (!executable)
            continue;
        struct message reply = prepare_unit(executable->context, executable->device,
                                            message_view(&build->texts), build->options);
        struct message units = {};
        message_append(&units, message_view(&reply));
        message_add_text(&units, "options", build->options);
        message_view(&units);
        message_free(&reply);
        executable_prepare(executable, units);
    }
    return nullptr;
}

static bool lists_device(const struct program *program, cl_uint count, const cl_device_id *devices,
                         cl_uint slot)
{
    for (cl_uint i = 0; devices && i < count; i++)
        if (names_device(program, devices[i], slot))
            return true;
    return !devices;
}

static void add_headers(struct message *texts, cl_uint count, const cl_program *headers,
                        const char **names)
{
    for (cl_uint i = 0; headers && names && i < count; i++) {
        struct program *header = object_find(&program_type, headers[i]);
        if (header && names[i]) {
            struct field text = message_find(&header->source, "source", 0);
            message_add_text(texts, "header-name", names[i]);
            message_add(texts, "header-text", text.data, text.size);
        }
        object_unref(header);
    }
}

/* Finds the program; build->program stays null if there is no source to prepare. */
static void find_source(struct build *build, cl_program handle, const char *options)
{
    struct program *program = object_find(&program_type, handle);
    if (program && program->source.data)
        build->fresh = calloc(2 * (size_t)program->device_count + 1, sizeof *build->fresh);
    if (!build->fresh) {
        object_unref(program);
        return;
    }
    build->program = program;
    build->previous = build->fresh + program->device_count;
    build->options = options ? options : "";
    message_append(&build->texts, message_view(&program->source));
}

static void begin_build(struct build *build, cl_uint count, const cl_device_id *devices)
{
    struct program *program = build->program;
    if (!program)
        return;
    int saved_errno = errno;
    for (cl_uint i = 0; i < program->device_count; i++) {
        if (!lists_device(program, count, devices, i))
            continue;
        build->fresh[i] = executable_new(program->context, device_get(program->devices[i]));
        pthread_mutex_lock(&program->lock);
        build->previous[i] = program->executables[i];
        program->executables[i] = object_ref(build->fresh[i]);
        pthread_mutex_unlock(&program->lock);
    }
    build->threaded =
        !process_driver_is_serial() &&
        process_start_joinable(&build->thread, "cltrail-prepare", prepare_executables, build);
    if (!build->threaded)
        prepare_executables(build);
    errno = saved_errno;
}

/* A build that was refused leaves the last one in force. */
static cl_int end_build(struct build *build, cl_int status)
{
    struct program *program = build->program;
    if (!program)
        return status;
    int saved_errno = errno;
    if (build->threaded)
        pthread_join(build->thread, nullptr);
    for (cl_uint i = 0; i < program->device_count; i++) {
        pthread_mutex_lock(&program->lock);
        if (status != CL_SUCCESS && build->fresh[i] && program->executables[i] == build->fresh[i]) {
            program->executables[i] = build->previous[i];
            build->previous[i] = build->fresh[i];
        }
        pthread_mutex_unlock(&program->lock);
        object_unref(build->previous[i]);
        object_unref(build->fresh[i]);
    }
    free(build->fresh);
    message_free(&build->texts);
    object_unref(program);
    errno = saved_errno;
    return status;
}

static cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                            const char *options, build_callback callback, void *data)
{
    struct build build = {};
    find_source(&build, handle, options);
    begin_build(&build, count, devices);
    return end_build(&build,
                     driver.clBuildProgram(handle, count, devices, options, callback, data));
}

static cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **header_names, build_callback callback, void *data)
{
    struct build build = {};
    find_source(&build, handle, options);
    if (build.program)
        add_headers(&build.texts, header_count, headers, header_names);
    begin_build(&build, count, devices);
    return end_build(&build, driver.clCompileProgram(handle, count, devices, options, header_count,
                                                     headers, header_names, callback, data));
}

/* Linking. The new program is known by whichever comes first, the call's return or its callback. */

struct link {
    struct object object;
    pthread_mutex_t lock;
    bool added;
    char *options;
    cl_uint input_count;
    struct program **inputs;
    build_callback callback;
    void *data;
};

static void destroy_link(void *object)
{
    struct link *link = object;
    for (cl_uint i = 0; i < link->input_count; i++)
        object_unref(link->inputs[i]);
    free(link->inputs);
    free(link->options);
}

static const struct object_type link_type = {sizeof(struct link), nullptr, destroy_link};

static void link_units(const struct link *link, struct program *program, cl_uint slot)
{
    struct message units = {};
    for (cl_uint i = 0; i < link->input_count; i++) {
        struct executable *input =
            program_executable(link->inputs[i], device_get(program->devices[slot]));
        if (input)
            message_append(&units, message_view(&input->units));
        else
            message_add_text(&units, "error", "it was linked with an object that was never seen");
        object_unref(input);
    }
    if (!strstr(link->options, "-create-library"))
        message_add_text(&units, "link-options", link->options);
    set_units(program, slot, &units);
}

static void add_linked(struct link *link, cl_program handle)
{
    pthread_mutex_lock(&link->lock);
    struct program *program = link->added ? nullptr : new_program(handle);
    link->added |= handle != nullptr;
    for (cl_uint slot = 0; program && slot < program->device_count; slot++)
        link_units(link, program, slot);
    if (program)
        object_register(program, handle);
    pthread_mutex_unlock(&link->lock);
}

static void on_linked(cl_program handle, void *data)
{
    struct link *link = data;
    add_linked(link, handle);
    link->callback(handle, link->data);
    object_unref(link);
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *devices,
                               const char *options, cl_uint input_count, const cl_program *inputs,
                               build_callback callback, void *data, cl_int *status)
{
    struct link *link = inputs ? object_new(&link_type) : nullptr;
    if (!link || !(link->inputs = calloc(input_count + 1, sizeof *link->inputs)) ||
        !(link->options = strdup(options ? options : ""))) {
        object_unref(link);
        return driver.clLinkProgram(context, count, devices, options, input_count, inputs, callback,
                                    data, status);
    }
    pthread_mutex_init(&link->lock, nullptr);
    link->callback = callback;
    link->data = data;
    for (; link->input_count < input_count; link->input_count++)
        link->inputs[link->input_count] = object_find(&program_type, inputs[link->input_count]);
    cl_program handle = driver.clLinkProgram(context, count, devices, options, input_count, inputs,
                                             callback ? on_linked : nullptr,
                                             callback ? object_ref(link) : data, status);
    add_linked(link, handle);
    object_unref(link);
    return handle;
}

DEFINE_COUNTING_HOOKS(Program, cl_program, program_type)

void program_hooks(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = create_with_source;
    table->clCreateProgramWithBinary = create_with_binary;
    table->clCreateProgramWithIL = create_with_il;
    table->clCreateProgramWithBuiltInKernels = create_with_built_ins;
    table->clGetProgramInfo = get_program_info;
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
    table->clLinkProgram = link_program;
    table->clRetainProgram = retain_Program;
    table->clReleaseProgram = release_Program;
}
