#include "layer/instrumenter/prepare.h"

#include "host/format/instrument_protocol.h"
#include "layer/instrumenter/cache.h"
#include "layer/instrumenter/compile.h"
#include "layer/instrumenter/instrumenter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Each round can uncover names that stood under an #if of the last. */
enum { MAX_PROBE_ROUNDS = 32 };

/* The -cl-* options, which can change the compiler's macros. The caller frees them. */
static char *language_options(const char *options)
{
    static const char spaces[] = " \t\r\n", prefix[] = "-cl-";
    char *kept = calloc(strlen(options) + 2, 1), *end = kept;
    for (const char *word = options; kept && *(word += strspn(word, spaces));) {
        size_t length = strcspn(word, spaces);
        if (!strncmp(word, prefix, strlen(prefix))) {
            end = mempcpy(end, word, length);
            *end++ = ' ';
        }
        word += length;
    }
    return kept;
}

static cl_int launch_probe(cl_context context, const struct device *device, cl_program program,
                           char *output)
{
    const size_t one = 1;
    cl_int status;
    cl_kernel kernel = driver.clCreateKernel(program, "ct_probe", &status);
    cl_command_queue queue =
        kernel ? driver.clCreateCommandQueue(context, device->handle, 0, &status) : nullptr;
    cl_mem buffer = queue ? driver.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, PROBE_OUTPUT_BYTES,
                                                  output, &status)
                          : nullptr;
    if (buffer && !(status = driver.clSetKernelArg(kernel, 0, sizeof buffer, &buffer)) &&
        !(status = driver.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr,
                                                 nullptr)))
        status = driver.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, PROBE_OUTPUT_BYTES, output,
                                            0, nullptr, nullptr);
    if (buffer)
        driver.clReleaseMemObject(buffer);
    if (queue)
        driver.clReleaseCommandQueue(queue);
    if (kernel)
        driver.clReleaseKernel(kernel);
    return status;
}

/* Appends the probe's output to the profile. Returns no message, or an error. */
static struct message extend_profile(struct compilation *probe, struct message *profile)
{
    static const char failure[] = "cannot learn the device compiler's macros";
    cl_program program = compile(probe);
    if (!program)
        return message_error("%s: %s", failure, probe->error);
    char *longer = realloc(profile->data, profile->size + PROBE_OUTPUT_BYTES);
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (longer) {
        profile->data = longer;
        char *output = memset(longer + profile->size, 0, PROBE_OUTPUT_BYTES);
        status = launch_probe(probe->context, probe->device, program, output);
        profile->size += status == CL_SUCCESS ? strnlen(output, PROBE_OUTPUT_BYTES) : 0;
    }
    driver.clReleaseProgram(program);
    return status == CL_SUCCESS ? (struct message){}
                                : message_error("%s: OpenCL error %d", failure, status);
}

/* Appends the instrumenter's guess to the profile, if a build that only preprocesses confirms it.
 */
static bool confirm_guess(struct compilation test, struct message *reply, struct message *profile)
{
    struct field guess = message_find(reply, "guess", 0);
    struct field source = message_find(reply, "guess-test", 0);
    if (!test.device->fails_quickly || !guess.size || !source.size)
        return false;
    test.sources = &source;
    cl_program program = compile(&test);
    if (program)
        driver.clReleaseProgram(program);
    char *longer = !program && strstr(test.error, GUESS_IS_RIGHT)
                       ? realloc(profile->data, profile->size + guess.size)
                       : nullptr;
    if (!longer)
        return false;
    memcpy(longer + profile->size, guess.data, guess.size);
    profile->data = longer;
    profile->size += guess.size;
    return true;
}

static struct message ask(const struct device *device, struct field texts, const char *options,
                          struct field profile)
{
    char bits[16], *directory = getcwd(nullptr, 0);
    snprintf(bits, sizeof bits, "%u", device->address_bits);
    struct message request = {};
    message_append(&request, texts);
    message_add_text(&request, "options", options);
    message_add_text(&request, "directory", directory ? directory : ".");
    message_add_text(&request, "extensions", device->extensions);
    message_add_text(&request, "address-bits", bits);
    message_add(&request, "profile", profile.data, profile.size);
    bool answered;
    struct message reply = instrumenter_ask("prepare", message_view(&request), &answered);
    message_free(&request);
    free(directory);
    return reply;
}

static struct message ask_with_probes(cl_context context, const struct device *device,
                                      struct field texts, const char *options)
{
    char *language = language_options(options);
    cache_key key = cache_key_add_text(cache_key_new("profile"), device->identity);
    key = cache_key_add_text(key, language);
    struct message profile = cache_get(key), reply = {};
    for (int round = 0; language && !reply.data; round++) {
        reply = ask(device, texts, options, message_view(&profile));
        struct field source = message_find(&reply, "probe", 0);
        if (!source.data)
            break;
        struct compilation probe = {
            context, device, 1, &source, .options = language, .is_used_once = true};
        struct message error = {};
        if (round >= MAX_PROBE_ROUNDS)
            error = message_error("the source tests too many compiler macros");
        else if (!confirm_guess(probe, &reply, &profile))
            error = extend_profile(&probe, &profile);
        cache_put(key, message_view(&profile));
        message_free(&reply);
        reply = error;
    }
    message_free(&profile);
    free(language);
    return reply;
}

/* Describes the watched paths as they are now. `changed` gets their latest change. */
static cache_key stamp_files(struct message *reply, time_t *changed)
{
    cache_key stamp = {};
    struct field watched;
    for (size_t i = 0; (watched = message_find(reply, "watch", i)).data; i++) {
        char path[PATH_MAX];
        struct stat status = {};
        if (i == 0) /* they were made absolute from it */
            stamp = cache_key_add_text(stamp, getcwd(path, sizeof path));
        snprintf(path, sizeof path, "%.*s", (int)watched.size, watched.data);
        stat(path, &status);
        const uint64_t facts[] = {status.st_dev, status.st_ino, status.st_size,
                                  status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
        stamp = cache_key_add(stamp, (struct field){(const char *)facts, sizeof facts});
        *changed = status.st_ctime > *changed ? status.st_ctime : *changed;
    }
    return stamp;
}

static struct message recall_unit(cache_key key)
{
    struct message reply = cache_get(key);
    struct field kept = message_find(&reply, "stamp", 0);
    time_t changed = 0;
    cache_key stamp = stamp_files(&reply, &changed);
    if (kept.size != sizeof stamp || memcmp(kept.data, &stamp, sizeof stamp) != 0)
        message_free(&reply);
    return reply;
}

/* A file that changed lately could change again within one tick of its file system's clock. */
static void keep_unit(cache_key key, struct message *reply, time_t began)
{
    enum { SETTLED_SECONDS = 3 };
    time_t changed = 0;
    cache_key stamp = stamp_files(reply, &changed);
    if (!message_find(reply, "unit", 0).data || message_find(reply, "volatile", 0).data ||
        changed + SETTLED_SECONDS > began)
        return;
    struct message entry = {};
    message_add(&entry, "stamp", &stamp, sizeof stamp);
    message_append(&entry, message_view(reply));
    cache_put(key, message_view(&entry));
    message_free(&entry);
}

struct message prepare_unit(cl_context context, const struct device *device, struct field texts,
                            const char *options)
{
    cache_key key = cache_key_add_text(cache_key_new("unit"), device->identity);
    key = cache_key_add_text(cache_key_add(key, texts), options);
    struct message reply = recall_unit(key);
    if (reply.data)
        return reply;
    time_t began = time(nullptr);
    reply = ask_with_probes(context, device, texts, options);
    keep_unit(key, &reply, began);
    return reply;
}
