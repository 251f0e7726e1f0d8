/* The timeline stage, as layer/stage.h describes it. */
#include "layer/timeline/live.h"
#include "layer/timeline/placement.h"
#include "layer/timeline/sensors.h"
#include "layer/timeline/worker.h"
#include "layer/timeline/wrappers.h"

#include <unistd.h>

cl_icd_dispatch watched;

/* The table as the wrappers leave it. */
static cl_icd_dispatch logged;

/* On a platform past the last slot, the function goes unlogged. */
static void *wrap_extension(const char *name, void *address)
{
    for (const struct extension *at = extensions; address && at->name; at++) {
        if (strcmp(name, at->name) != 0)
            continue;
        for (size_t slot = 0; slot < EXTENSION_PLATFORMS; slot++) {
            void *held = nullptr;
            if (atomic_compare_exchange_strong(&at->targets[slot], &held, address) ||
                held == address)
                return at->wrappers[slot];
        }
    }
    return address;
}

static void *CL_API_CALL get_function(const char *name)
{
    void *ours = control_function(name);
    return ours ? ours : wrap_extension(name, logged.clGetExtensionFunctionAddress(name));
}

static void *CL_API_CALL get_platform_function(cl_platform_id platform, const char *name)
{
    void *ours = control_function(name);
    return ours ? ours
                : wrap_extension(name,
                                 logged.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void timeline_stack(const cl_icd_dispatch *next, cl_icd_dispatch *table)
{
    timeline_forked();
    below = next;
    watched = *next;
    profiling_install(&watched);
    commands_install(&watched);
    wrappers_install(table);
    logged = *table;
    table->clGetExtensionFunctionAddress = get_function;
    table->clGetExtensionFunctionAddressForPlatform = get_platform_function;
}

void timeline_finish(void)
{
    worker_stop_collecting();
    commands_collect();
    sensors_stop();
    placement_log(UINT64_MAX);
    live_show(true);
    log_flush();
}

void timeline_close(void)
{
    worker_stop_collecting();
    commands_abandon();
    sensors_stop();
    placement_log(UINT64_MAX);
    log_flush();
}

void timeline_forked(void)
{
    log_reset();
    objects_reset();
    commands_reset();
    placement_reset();
    worker_reset();
    sensors_reset();
    live_reset();
}

void timeline_disturbance(enum disturbance kind, uint64_t start, uint64_t launch)
{
#define DISTURBANCE_NAME(id, name) name,
    static const char *const names[] = {DISTURBANCES(DISTURBANCE_NAME)};
    struct encoder *note = log_record(ROLE_DISTURBANCE, start, process_now());
    if (!note)
        return;
    encode_number(note, gettid());
    encode_text(note, names[kind]);
    encode_number(note, launch);
    log_end(note);
}
