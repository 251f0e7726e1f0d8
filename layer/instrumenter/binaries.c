#include "layer/instrumenter/binaries.h"

#include "layer/instrumenter/cache.h"
#include "layer/instrumenter/helper.h"
#include "layer/process.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { TIMEOUT_SECONDS = 30 };

/* A binary for cltrail-compile to make. */
struct order {
    cache_key key;
    struct message request;
    char **environment;
};

static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint orders;

static cache_key key_of(const struct compilation *compilation, const char *options)
{
    cache_key key =
        cache_key_add_text(cache_key_new("shadow binary"), compilation->device->identity);
    key = cache_key_add_text(key, options);
    key = cache_key_add_text(key, compilation->link_options ? compilation->link_options : "");
    for (size_t i = 0; i < compilation->source_count; i++)
        key = cache_key_add(key, compilation->sources[i]);
    return key;
}

cl_program binary_recall(const struct compilation *compilation, const char *options)
{
    struct message kept = cache_get(key_of(compilation, options));
    struct field binary = message_find(&kept, "binary", 0);
    const cl_device_id *device = &compilation->device->handle;
    cl_program program = nullptr;
    if (binary.size)
        program = driver.clCreateProgramWithBinary(compilation->context, 1, device, &binary.size,
                                                   (const unsigned char **)&binary.data, nullptr,
                                                   nullptr);
    if (program &&
        driver.clBuildProgram(program, 1, device, options, nullptr, nullptr) != CL_SUCCESS) {
        driver.clReleaseProgram(program);
        program = nullptr;
    }
    message_free(&kept);
    return program;
}

static void keep_from_program(cache_key key, cl_program program)
{
    cl_uint devices = 0;
    size_t size = 0;
    driver.clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, nullptr);
    if (devices == 1)
        driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    unsigned char *binary = size ? malloc(size) : nullptr;
    if (binary && driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                          nullptr) == CL_SUCCESS) {
        struct message kept = {};
        message_add(&kept, "binary", binary, size);
        cache_put(key, message_view(&kept));
        message_free(&kept);
    }
    free(binary);
}

static void free_order(struct order *order)
{
    message_free(&order->request);
    free(order->environment);
    free(order);
    orders--;
}

/* A failure is kept too, so that each run does not try again. */
static void *fill_order(void *argument)
{
    struct order *order = argument;
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/cltrail-compile", helper_folder());
    struct spawn spawn = {.arguments = (char *[]){path, nullptr},
                          .environment = order->environment,
                          .timeout_seconds = TIMEOUT_SECONDS};
    pthread_mutex_lock(&one_at_a_time);
    uint64_t start = process_now();
    struct message reply = helper_ask(&spawn, message_view(&order->request));
    timeline_disturbance(DISTURBANCE_SHADOW_BUILD, start, NO_LAUNCH);
    pthread_mutex_unlock(&one_at_a_time);
    if (spawn.error || spawn.status || !reply.size) {
        message_free(&reply);
        reply = message_error("no binary");
    }
    cache_put(order->key, message_view(&reply));
    message_free(&reply);
    free_order(order);
    return nullptr;
}

static void add_device_text(struct message *request, const char *name, const struct device *device,
                            cl_device_info what)
{
    char *text = driver_device_text(device->handle, what);
    message_add_text(request, name, text);
    free(text);
}

static void order_binary(const struct compilation *compilation, cache_key key, const char *options)
{
    struct message kept = cache_get(key);
    bool was_tried = kept.data;
    message_free(&kept);
    struct order *order = was_tried ? nullptr : calloc(1, sizeof *order);
    if (!order)
        return;
    orders++;
    order->key = key;
    order->environment = helper_environment();
    add_device_text(&order->request, "device", compilation->device, CL_DEVICE_NAME);
    add_device_text(&order->request, "driver", compilation->device, CL_DRIVER_VERSION);
    message_add(&order->request, "source", compilation->sources->data, compilation->sources->size);
    message_add_text(&order->request, "options", options);
    if (!process_start_thread("cltrail-binary", fill_order, order))
        free_order(order);
}

void binary_keep(const struct compilation *compilation, const char *options, cl_program program)
{
    if (compilation->is_used_once || !cache_is_writable())
        return;
    /* A run that tests the trace would not repay a second compilation. */
    bool is_test = process_options()->verify || process_options()->record_all;
    if (!compilation->device->compiles_for_binaries)
        keep_from_program(key_of(compilation, options), program);
    else if (!is_test && compilation->source_count == 1 && !compilation->link_options)
        order_binary(compilation, key_of(compilation, options), options);
}

void binaries_finish(void)
{
    while (orders)
        process_sleep(MILLISECOND);
}

void binaries_forked(void)
{
    one_at_a_time = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    orders = 0;
}
