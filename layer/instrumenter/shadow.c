#include "layer/instrumenter/shadow.h"

#include "layer/instrumenter/cache.h"
#include "layer/instrumenter/compile.h"
#include "layer/instrumenter/instrumenter.h"
#include "layer/launch/sample.h"
#include "layer/process.h"
#include "layer/timeline/device_clock.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    MAX_VARIANTS = 8, /* each costs a build */
    NVIDIA_MAX_REGISTERS = 255,
    NVIDIA_REGISTER_STEP = 8,
    NVIDIA_ITEM_STEP = 128, /* a warp for each quarter of the register file */
};

static void free_variant(struct variant *variant)
{
    for (struct shadow_build *build = variant->builds, *next; build; build = next) {
        next = build->next;
        if (build->kernel)
            driver.clReleaseKernel(build->kernel);
        free(build->failure);
        free(build);
    }
    message_free(&variant->reply);
    free(variant->failure);
    free(variant);
}

static void destroy_executable(void *object)
{
    struct executable *executable = object;
    for (struct shadow *shadow = executable->shadows, *next; shadow; shadow = next) {
        next = shadow->next;
        for (struct variant *variant = shadow->variants, *later; variant; variant = later) {
            later = variant->next;
            free_variant(variant);
        }
        sampler_free(shadow->sampler);
        free(shadow->name);
        free(shadow);
    }
    message_free(&executable->units);
    free(executable->failure);
    free(executable->remedy);
}

static const struct object_type executable_type = {sizeof(struct executable), nullptr,
                                                   destroy_executable};

struct executable *executable_new(cl_context context, const struct device *device)
{
    struct executable *executable = device ? object_new(&executable_type) : nullptr;
    if (executable) {
        executable->context = context;
        executable->device = device;
        pthread_mutex_init(&executable->lock, nullptr);
        pthread_cond_init(&executable->prepared, nullptr);
    }
    return executable;
}

static bool field_has(struct field field, const char *text)
{
    return field.data && memmem(field.data, field.size, text, strlen(text));
}

static bool options_allow_uneven_groups(struct message *units)
{
    struct field options;
    for (size_t i = 0; (options = message_find(units, "options", i)).data; i++)
        if (!(field_has(options, "-cl-std=CL2") || field_has(options, "-cl-std=CL3")) ||
            field_has(options, "-cl-uniform-work-group-size"))
            return false;
    return true;
}

void executable_prepare(struct executable *executable, struct message units)
{
    pthread_mutex_lock(&executable->lock);
    executable->units = units;
    executable->failure = message_text(&units, "error");
    executable->remedy = message_text(&units, "remedy");
    executable->allows_uneven_groups =
        executable->device->allows_uneven_groups && options_allow_uneven_groups(&units);
    executable->is_prepared = true;
    pthread_cond_broadcast(&executable->prepared);
    pthread_mutex_unlock(&executable->lock);
}

void executable_wait(struct executable *executable)
{
    pthread_mutex_lock(&executable->lock);
    while (!executable->is_prepared)
        pthread_cond_wait(&executable->prepared, &executable->lock);
    pthread_mutex_unlock(&executable->lock);
}

static struct shadow *new_shadow(struct executable *executable, cl_kernel kernel, const char *name)
{
    struct shadow *shadow = calloc(1, sizeof *shadow);
    if (!shadow || !(shadow->name = strdup(name))) {
        free(shadow);
        return nullptr;
    }
    const struct device *device = executable->device;
    shadow->executable = executable;
    shadow->max_group_items = device->max_group_items;
    driver.clGetKernelWorkGroupInfo(kernel, device->handle, CL_KERNEL_WORK_GROUP_SIZE,
                                    sizeof shadow->max_group_items, &shadow->max_group_items,
                                    nullptr);
    driver.clGetKernelWorkGroupInfo(kernel, device->handle, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                    sizeof shadow->required_local_size, shadow->required_local_size,
                                    nullptr);
    pthread_mutex_init(&shadow->lock, nullptr);
    return shadow;
}

struct shadow *executable_shadow(struct executable *executable, cl_kernel kernel, const char *name)
{
    pthread_mutex_lock(&executable->lock);
    struct shadow *shadow = executable->shadows;
    while (shadow && strcmp(shadow->name, name) != 0)
        shadow = shadow->next;
    if (!shadow && (shadow = new_shadow(executable, kernel, name)))
        LL_PREPEND(executable->shadows, shadow);
    pthread_mutex_unlock(&executable->lock);
    return shadow;
}

static struct message instrument(const struct shadow *shadow, uint64_t stored)
{
    struct executable *executable = shadow->executable;
    struct message request = {};
    struct field unit;
    for (size_t i = 0; (unit = message_find(&executable->units, "unit", i)).data; i++)
        message_add(&request, "unit", unit.data, unit.size);
    message_add_text(&request, "kernel", shadow->name);
    message_add(&request, "stored", &stored, sizeof stored);
    if (process_options()->record_all)
        message_add_text(&request, "record-all", "");
    if (process_options()->device_clock) {
        struct device_clock clock = device_clock_choose(&driver, executable->device->handle);
        if (clock.clock)
            message_add_text(&request, "clock", clock.clock);
        if (clock.compute_unit)
            message_add_text(&request, "compute-unit", clock.compute_unit);
    }
    cache_key key = cache_key_add(cache_key_new("kernel"), message_view(&request));
    struct message reply = cache_get(key);
    if (!reply.data) {
        bool answered;
        reply = instrumenter_ask("kernel", message_view(&request), &answered);
        if (answered)
            cache_put(key, message_view(&reply));
    }
    message_free(&request);
    return reply;
}

static struct variant *new_variant(const struct shadow *shadow, uint64_t stored)
{
    struct variant *variant = calloc(1, sizeof *variant);
    if (!variant)
        return nullptr;
    variant->requested = stored;
    variant->reply = instrument(shadow, stored);
    struct field summary = message_find(&variant->reply, "summary", 0);
    if (summary.size == sizeof variant->summary &&
        message_find(&variant->reply, "source", 0).size &&
        message_find(&variant->reply, "program", 0).size) {
        memcpy(&variant->summary, summary.data, summary.size);
        return variant;
    }
    if ((variant->failure = message_text(&variant->reply, "error")) ||
        (variant->failure = strdup("the instrumenter's reply makes no sense")))
        return variant;
    free_variant(variant);
    return nullptr;
}

struct variant *shadow_variant(struct shadow *shadow, uint64_t stored)
{
    pthread_mutex_lock(&shadow->lock);
    struct variant *variant = shadow->variants;
    int count = 0;
    for (; variant && variant->requested != stored; variant = variant->next)
        count++;
    if (!variant && count < MAX_VARIANTS && !process_is_exiting() &&
        (variant = new_variant(shadow, stored)))
        LL_APPEND(shadow->variants, variant);
    pthread_mutex_unlock(&shadow->lock);
    return variant;
}

uint64_t shadow_program_key(struct shadow *shadow, struct variant *variant)
{
    pthread_mutex_lock(&shadow->lock);
    if (!variant->program_key)
        variant->program_key =
            trace_write_program(process_writer(), message_find(&variant->reply, "program", 0),
                                message_find(&variant->reply, "sources", 0));
    uint64_t key = variant->program_key;
    pthread_mutex_unlock(&shadow->lock);
    return key;
}

/* A shadow may need more registers than a large group leaves to each work-item. */
static unsigned register_limit(const struct device *device, size_t group_items)
{
    size_t items = (group_items + NVIDIA_ITEM_STEP - 1) / NVIDIA_ITEM_STEP * NVIDIA_ITEM_STEP;
    size_t limit = device->group_registers / items / NVIDIA_REGISTER_STEP * NVIDIA_REGISTER_STEP;
    return limit < NVIDIA_MAX_REGISTERS ? (unsigned)limit : 0;
}

static void compile_build(const struct shadow *shadow, struct variant *variant,
                          struct shadow_build *build)
{
    struct executable *executable = shadow->executable;
    size_t count = 0;
    while (message_find(&variant->reply, "source", count).data)
        count++;
    struct field *sources = calloc(count + 1, sizeof *sources);
    for (size_t i = 0; sources && i < count; i++)
        sources[i] = message_find(&variant->reply, "source", i);
    char limit[32] = "", *options = nullptr;
    if (build->register_limit)
        snprintf(limit, sizeof limit, " -cl-nv-maxrregcount=%u", build->register_limit);
    struct field given = message_find(&variant->reply, "options", 0);
    if (asprintf(&options, "%.*s%s%s", (int)given.size, given.data ? given.data : "",
                 build->checked ? SHADOW_CHECKED_OPTION : "", limit) < 0)
        options = nullptr;
    char *link_options = message_text(&executable->units, "link-options");
    struct compilation compilation = {
        executable->context, executable->device,      count, sources, options,
        link_options,        .error = "out of memory"};
    cl_program program = sources && options ? compile(&compilation) : nullptr;
    if (program) {
        cl_int status;
        build->kernel = driver.clCreateKernel(program, shadow->name, &status);
        snprintf(compilation.error, sizeof compilation.error, "OpenCL error %d", status);
        driver.clReleaseProgram(program);
    }
    if (!build->kernel &&
        asprintf(&build->failure, "its shadow does not build: %s", compilation.error) < 0)
        build->failure = nullptr;
    free(link_options);
    free(options);
    free(sources);
}

struct shadow_build *shadow_build(struct shadow *shadow, struct variant *variant, bool checked,
                                  size_t group_items)
{
    unsigned limit = register_limit(shadow->executable->device, group_items);
    pthread_mutex_lock(&shadow->lock);
    struct shadow_build *build = variant->builds;
    while (build && (build->checked != checked || build->register_limit != limit))
        build = build->next;
    if (!build && !process_is_exiting() && (build = calloc(1, sizeof *build))) {
        build->checked = checked;
        build->register_limit = limit;
        pthread_mutex_init(&build->lock, nullptr);
        compile_build(shadow, variant, build);
        LL_PREPEND(variant->builds, build);
    }
    pthread_mutex_unlock(&shadow->lock);
    return build && (build->kernel || build->failure) ? build : nullptr;
}
