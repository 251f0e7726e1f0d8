/* Gives the interpreter a work-group's record and its launch's arguments, and reports the result.
 */
#include "host/reader/launch.h"

#include "host/reader/inspect.h"
#include "host/replay/replay.h"

#include <inttypes.h>

// NOLINTNEXTLINE(misc-redundant-expression): two modules define the same size
static_assert(TRACE_CHUNK_BYTES == 1u << REPLAY_PAGE_SHIFT, "a chunk is fetched as one page");

/* If memory for stored buffers runs out twice within this many work-groups, they read all over
 * their buffers, and each would unpack them anew. */
enum { THRASHING_GROUPS = 64 };

struct binding {
    struct image *image;
    struct cltrail_replayer *replayer;
};

struct cltrail_replayer {
    struct replay *replay;
    struct record_cache records;
    uint64_t step_limit, fetches_left;

    /* The launch last replayed. It may have been closed since, so nothing of it is kept. */
    const struct process *process;
    uint64_t number;
    uint32_t bound;
    struct bytes arguments, bindings; /* arrays, with `bound` of each */
    uint64_t groups_since_retiring;
};

struct cltrail_replayer *cltrail_replayer_new(void)
{
    struct cltrail_replayer *replayer = calloc(1, sizeof *replayer);
    if (replayer && (replayer->replay = replay_new())) {
        replayer->groups_since_retiring = THRASHING_GROUPS;
        replayer->fetches_left = UINT64_MAX;
        return replayer;
    }
    free(replayer);
    return nullptr;
}

void cltrail_replayer_limit(struct cltrail_replayer *replayer, uint64_t steps)
{
    replayer->step_limit = steps;
}

void replayer_limit_fetches(struct cltrail_replayer *replayer, uint64_t chunks)
{
    replayer->fetches_left = chunks;
}

static void unbind(struct cltrail_replayer *replayer)
{
    const struct binding *bindings = (const struct binding *)replayer->bindings.data;
    while (replayer->bound)
        image_release(bindings[--replayer->bound].image);
    replayer->process = nullptr;
}

void cltrail_replayer_free(struct cltrail_replayer *replayer)
{
    if (!replayer)
        return;
    unbind(replayer);
    replay_free(replayer->replay);
    record_cache_release(&replayer->records);
    free(replayer->arguments.data);
    free(replayer->bindings.data);
    free(replayer);
}

static bool fetch_page(void *context, uint64_t page)
{
    const struct binding *binding = context;
    struct cltrail_replayer *replayer = binding->replayer;
    if (!replayer->fetches_left)
        return false;
    replayer->fetches_left--;
    return image_fetch(binding->image, page, &replayer->records.codec);
}

static bool bind(struct cltrail_replayer *replayer, const struct launch *launch)
{
    unbind(replayer);
    uint32_t count = launch->info.argument_count;
    if (!bytes_reserve(&replayer->arguments, count * sizeof(struct replay_argument)) ||
        !bytes_reserve(&replayer->bindings, count * sizeof(struct binding)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const struct cltrail_argument *given = &launch->info.arguments[i];
        struct replay_argument *argument = (struct replay_argument *)replayer->arguments.data + i;
        struct binding *binding = (struct binding *)replayer->bindings.data + replayer->bound++;
        *argument = (struct replay_argument){.size = given->size,
                                             .null = given->kind == CLTRAIL_ARGUMENT_NULL};
        memcpy(argument->extent, given->extent, sizeof argument->extent);
        *binding = (struct binding){.replayer = replayer};
        if (!launch->stored[i].chunks)
            continue;
        struct image_view view = image_acquire(launch->process, &launch->stored[i]);
        if (!view.image)
            return false;
        binding->image = view.image;
        argument->data = view.data;
        argument->present = view.present;
        argument->fetch = fetch_page;
        argument->context = binding;
    }
    replayer->process = launch->process;
    replayer->number = launch->info.number;
    return true;
}

static void keep_images_in_budget(struct cltrail_replayer *replayer, struct cltrail_trace *trace)
{
    replayer->groups_since_retiring++;
    uint64_t budget = trace->image_budget;
    if (trace->image_bytes <= budget)
        return;
    if (replayer->groups_since_retiring < THRASHING_GROUPS && budget < IMAGE_LAST_BUDGET) {
        trace->image_budget = 2 * budget;
        return;
    }
    images_retire(trace);
    replayer->groups_since_retiring = 0;
}

static const struct replay_argument *prepare_arguments(struct cltrail_replayer *replayer,
                                                       const struct launch *launch)
{
    keep_images_in_budget(replayer, launch->process->trace);
    bool current = replayer->process == launch->process && replayer->number == launch->info.number;
    const struct binding *bindings = (const struct binding *)replayer->bindings.data;
    for (uint32_t i = 0; current && i < replayer->bound; i++)
        current = !bindings[i].image || !image_is_retired(bindings[i].image);
    if (!current && !bind(replayer, launch))
        return nullptr;
    struct replay_argument *arguments = (struct replay_argument *)replayer->arguments.data;
    for (uint32_t i = 0; i < replayer->bound; i++)
        if (launch->info.arguments[i].kind == CLTRAIL_ARGUMENT_VALUE)
            arguments[i].data = launch->info.arguments[i].value;
    return arguments;
}

static enum cltrail_replay_result report(const struct launch *launch, uint64_t group,
                                         enum cltrail_replay_result result)
{
    struct cltrail_trace *trace = launch->process->trace;
    if (result == CLTRAIL_REPLAY_VERIFIED)
        trace->groups_verified++;
    if (result == CLTRAIL_REPLAY_MISMATCH)
        trace->groups_mismatched++;
    if (result == CLTRAIL_REPLAY_DAMAGED)
        trace->damage++;
    if (result == CLTRAIL_REPLAY_MISMATCH || result == CLTRAIL_REPLAY_DAMAGED ||
        result == CLTRAIL_REPLAY_TOO_LONG || result == CLTRAIL_REPLAY_NO_MEMORY)
        trace_warn(trace, result == CLTRAIL_REPLAY_MISMATCH ? WARN_MISMATCH : WARN_REPLAY,
                   "launch %" PRIu64 " (%s), work-group %" PRIu64 ": %s%s", launch->info.number,
                   launch->info.name, group, cltrail_replay_result_text(result),
                   result == CLTRAIL_REPLAY_TOO_LONG ? ", which " STEPS_VARIABLE " sets" : "");
    return result;
}

enum cltrail_replay_result cltrail_replay(struct cltrail_replayer *replayer,
                                          const struct cltrail_launch *launch, uint64_t group,
                                          uint32_t lane, const struct cltrail_visitor *visitor)
{
    const struct launch *whole = launch_of(launch);
    if (!launch->kernel || group >= launch->groups || launch->refused ||
        (lane != CLTRAIL_ALL_LANES && lane >= cltrail_group(launch, group).items))
        return CLTRAIL_REPLAY_INCOMPLETE;

    if (whole->program->endless)
        return report(whole, group, CLTRAIL_REPLAY_TOO_LONG);

    const struct span *span = launch_next_span(whole, group);
    const uint32_t *record = nullptr;
    size_t words = 0;
    if (span && span->first <= group) {
        record = record_find(&replayer->records, whole, span, group, &words);
        /* A kernel without probes loses only its checksum with the record. */
        if (!record && launch->kernel->probe_count)
            return CLTRAIL_REPLAY_DAMAGED;
    }
    const struct cltrail_geometry *geometry = &launch->geometry;
    uint64_t usual_limit = whole->process->trace->step_limit;
    bool own_limit = replayer->step_limit && replayer->step_limit < usual_limit;
    struct replay_launch given = {
        .dimensions = geometry->dimensions,
        .checked = launch->flags & CLTRAIL_LAUNCH_CHECKED,
        .step_limit = own_limit ? replayer->step_limit : usual_limit,
        .argument_count = launch->argument_count,
        .allocation_count = launch->allocation_count,
        .arguments = prepare_arguments(replayer, whole),
        .allocations = launch->allocations,
    };
    if (!given.arguments)
        return report(whole, group, CLTRAIL_REPLAY_NO_MEMORY);
    memcpy(given.global_size, geometry->global_size, sizeof given.global_size);
    memcpy(given.global_offset, geometry->global_offset, sizeof given.global_offset);
    memcpy(given.local_size, geometry->local_size, sizeof given.local_size);
    if (lane == CLTRAIL_ALL_LANES)
        lane = REPLAY_ALL_LANES;
    static const struct cltrail_visitor no_visitor;
    enum cltrail_replay_result result =
        replay_group(replayer->replay, whole->program->ir, &given, group, lane, record, words,
                     visitor ? visitor : &no_visitor);
    if (result == CLTRAIL_REPLAY_TOO_LONG && own_limit)
        return result;
    if (result == CLTRAIL_REPLAY_TOO_LONG)
        whole->program->endless = true;
    return report(whole, group, result);
}
