#include "layer/launch/plan.h"

#include "layer/gather/gate.h"
#include "layer/gather/workspace.h"
#include "layer/launch/local_size.h"
#include "layer/launch/sample.h"
#include "layer/objects/program.h"
#include "layer/objects/shared_memory.h"
#include "layer/process.h"

#include <stdckdint.h>
#include <xxhash.h>

enum {
    CHECKED_GROUPS = 256, /* kept from a launch that records nothing but checksums */
    /* A kernel that needs a shadow anyway keeps its checked build for this many work-items or
     * recorded bytes, which cost less than a second build would. */
    CHEAPER_THAN_A_BUILD = 1 << 20,
};

static atomic_bool paused;

void tracing_pause(bool pause)
{
    paused = pause;
}

static bool refuse(struct launch *launch, const char *reason, const char *remedy)
{
    launch->record.reason = reason;
    launch->record.remedy = remedy;
    return false;
}

static bool refuse_unmade(struct launch *launch)
{
    return refuse(launch,
                  process_is_exiting() ? "it was launched while the process was exiting"
                                       : "the layer ran out of memory",
                  nullptr);
}

static bool refuse_invalid(struct launch *launch)
{
    return refuse(launch, "its arguments or sizes are outside what OpenCL allows", nullptr);
}

static bool skip(struct launch *launch, const char *reason)
{
    launch->record.flags |= CLTRAIL_LAUNCH_SKIPPED;
    return refuse(launch, reason, nullptr);
}

static bool is_wanted(struct launch *launch)
{
    if (process_options()->api_only)
        return skip(launch, "only API calls were traced (--trace api)");
    if (!launch->kernel->selected)
        return skip(launch, "it does not match --kernel");
    if (paused)
        return skip(launch, "the app had paused tracing");
    if (!sample_in_range())
        return skip(launch, REASON_NOT_SAMPLED);
    if (!process_writer() || trace_writer_error(process_writer()))
        return skip(launch, "the trace cannot be written");
    if (!launch->grid.items)
        return skip(launch, "it has no work-items");
    return true;
}

static bool find_shadow(struct launch *launch)
{
    struct queue *queue = launch->queue;
    if (queue->device->version < 120)
        return refuse(launch, "the device is older than OpenCL 1.2", nullptr);
    if (!gather_start(queue->device))
        return refuse(launch, "the layer cannot start a thread", nullptr);
    launch->executable = program_executable(launch->kernel->program, queue->device);
    if (!launch->executable || launch->executable->context != queue->workspace->context)
        return refuse(launch, "its program was not seen to be built for this device", nullptr);
    if (launch->executable->failure)
        return refuse(launch, launch->executable->failure, launch->executable->remedy);
    launch->shadow =
        executable_shadow(launch->executable, launch->kernel_handle, launch->kernel->name);
    struct variant *plain = launch->shadow ? shadow_variant(launch->shadow, 0) : nullptr;
    if (!plain)
        return refuse_unmade(launch);
    if (plain->failure)
        return refuse(launch, plain->failure, nullptr);
    if (plain->summary.parameters != launch->kernel->arguments.count)
        return refuse(launch, "the driver and the instrumenter disagree on its parameters",
                      nullptr);
    launch->plain = plain;
    return true;
}

static bool local_memory_fits(const struct launch *launch)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < launch->record.argument_count; i++)
        if (launch->arguments[i].kind == CLTRAIL_ARGUMENT_LOCAL &&
            ckd_add(&bytes, bytes, launch->arguments[i].size))
            return false;
    return bytes <= launch->queue->device->local_memory_bytes;
}

void plan_shadow(struct launch *launch)
{
    if (launch->record.reason || !is_wanted(launch) || !find_shadow(launch))
        return;
    if (!arguments_are_usable(&launch->kernel->arguments) || !local_memory_fits(launch) ||
        (!launch->local && !local_size_choose(launch)) ||
        !grid_divide(&launch->grid, launch->shadow))
        refuse_invalid(launch);
    else if (!sample_wants(launch))
        skip(launch, REASON_NOT_SAMPLED);
}

/* A driver may compile a kernel further at its first launch, and once exit has begun its compiler
 * may be gone. So then the kernel that ran last runs again. */
static bool wants_checksums(struct variant *variant)
{
    if (!process_is_exiting() || !variant->checked_items)
        variant->was_checked =
            process_options()->verify || !variant->checked_items ||
            (variant_has_probes(variant) && variant->checked_items < CHEAPER_THAN_A_BUILD &&
             variant->recorded_bytes < CHEAPER_THAN_A_BUILD);
    return variant->was_checked;
}

static bool find_build(struct launch *launch, struct variant *variant)
{
    bool checked = launch->is_followed || wants_checksums(variant);
    launch->variant = variant;
    launch->build = nullptr;
    if (!checked && !variant_has_probes(variant))
        return true;
    struct shadow_build *build =
        shadow_build(launch->shadow, variant, checked, launch->grid.group_items);
    if (!build)
        return refuse_unmade(launch);
    const char *failure =
        build->failure ? build->failure : workspace_open(launch->queue->workspace);
    if (failure)
        return refuse(launch, failure, nullptr);
    launch->build = build;
    return true;
}

static bool use_stored_buffers(struct launch *launch)
{
    /* --sample auto replays what it traces, and the layer keeps no copies to replay from. */
    uint64_t offered = launch->is_followed ? 0 : stored_offer(launch);
    struct variant *variant = offered ? shadow_variant(launch->shadow, offered) : nullptr;
    if (variant && !variant->failure && variant->summary.stored &&
        !(variant->summary.stored & ~offered) && find_build(launch, variant) &&
        stored_assign(launch, variant->summary.stored))
        return true;
    launch->record.reason = nullptr;
    return false;
}

static struct thinning choose_groups(struct launch *launch)
{
    const struct options *options = process_options();
    uint64_t groups = launch->grid.groups;
    if (!variant_has_probes(launch->variant)) {
        /* An odd step does not keep to one column of a grid whose width is a power of two. The last
         * group is the likeliest to take paths of its own. */
        uint32_t every = options->verify ? 1 : (uint32_t)((groups - 1) / CHECKED_GROUPS + 1) | 1;
        return (struct thinning){every, (uint32_t)((groups - 1) % every)};
    }
    double step = 1 / options->sample.group_share + 0.5;
    if (step < 2 || groups == 1)
        return (struct thinning){1, 0};
    launch->record.flags |= CLTRAIL_LAUNCH_SAMPLED_GROUPS;
    uint32_t every = step < (double)groups ? (uint32_t)step : (uint32_t)groups;
    /* Other groups in each launch, so that errors average out. */
    uint64_t number = launch_count();
    return (struct thinning){every, (uint32_t)(XXH3_64bits(&number, sizeof number) % every)};
}

void plan_variant(struct launch *launch)
{
    if (launch->record.reason)
        return;
    if (!use_stored_buffers(launch) && !find_build(launch, launch->plain))
        return;
    struct trace_launch *record = &launch->record;
    record->program = shadow_program_key(launch->shadow, launch->variant);
    if (launch->variant->summary.follows_pointers)
        record->allocations = shared_memory_list(&record->allocation_count);
    if (launch->build) {
        record->flags |= CLTRAIL_LAUNCH_SHADOW;
        record->flags |= launch->build->checked ? CLTRAIL_LAUNCH_CHECKED : 0;
        launch->kept = choose_groups(launch);
    }
}
