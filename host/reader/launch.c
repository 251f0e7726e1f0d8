/* Puts a launch together from its entries in the two logs. */
#include "host/reader/launch.h"

enum { MAX_ALLOCATIONS = 1 << 20 };

static struct process *find_process(struct cltrail_trace *trace, uint64_t number)
{
    size_t at;
    FIRST_WHERE(at, trace->process_count,
                trace->processes[at].info.first_launch + trace->processes[at].info.launch_count >
                    number);
    return at < trace->process_count ? &trace->processes[at] : nullptr;
}

static struct launch *lost_launch(void)
{
    struct launch *launch = calloc(1, sizeof *launch);
    if (launch)
        launch->info = (struct cltrail_launch){
            .device = &unknown_device,
            .name = "(unknown)",
            .reason = "its record is in a damaged part of the trace",
            .remedy = "",
            .status = CLTRAIL_STATUS_LOST,
        };
    return launch;
}

static bool read_allocations(struct launch *launch, uint64_t key)
{
    struct process *process = launch->process;
    const struct block *block = process_find_data(process, key);
    size_t count = block ? block->size / sizeof(struct cltrail_allocation) : 0;
    if (count > MAX_ALLOCATIONS)
        process_report_block(process, block);
    launch->info.allocations = process_read(process, block, &process->trace->codec);
    launch->info.allocation_count = launch->info.allocations ? (uint32_t)count : 0;
    return launch->info.allocations;
}

static void set_untraced(struct launch *launch, const char *reason, const char *remedy)
{
    launch->program = nullptr;
    launch->info.kernel = nullptr;
    launch->info.reason = reason;
    launch->info.remedy = remedy;
}

static void find_program(struct launch *launch, const struct trace_launch *record,
                         uint64_t allocations)
{
    bool replayable = launch_count_groups(&launch->info);
    if (!record->program)
        return;
    launch->program = program_find(launch->process, record->program);
    if (!launch->program || (allocations && !read_allocations(launch, allocations)))
        set_untraced(launch, "its replay program is in a damaged part of the trace", "");
    else if (!replayable)
        set_untraced(launch, "its sizes are invalid, or past the limits of a replay", "");
    else
        launch->info.kernel = &launch->program->kernel;
}

/* The layer does not know the parameters' types. To it, a null buffer looks like local memory, or
 * like a value of zeros. */
static void recognise_null_buffers(const struct cltrail_kernel *kernel,
                                   struct cltrail_argument *arguments, size_t count)
{
    static const uint8_t zeros[sizeof(uint64_t)];
    for (uint32_t i = 0; i < kernel->object_count; i++) {
        const struct cltrail_object *object = &kernel->objects[i];
        if ((size_t)object->parameter >= count ||
            (object->space != CLTRAIL_SPACE_GLOBAL && object->space != CLTRAIL_SPACE_CONSTANT))
            continue;
        struct cltrail_argument *argument = &arguments[object->parameter];
        if (argument->kind == CLTRAIL_ARGUMENT_LOCAL ||
            (argument->kind == CLTRAIL_ARGUMENT_VALUE && argument->size <= sizeof zeros &&
             !memcmp(argument->value, zeros, argument->size)))
            *argument = (struct cltrail_argument){.kind = CLTRAIL_ARGUMENT_NULL};
    }
}

/* One allocation holds the launch, its arrays, and the copy of its entry that they point into. */
static struct launch *decode_launch(struct process *process, struct cursor body)
{
    struct trace_launch record;
    uint64_t allocations;
    struct cursor in = body;
    get_launch(&in, &record, &allocations);
    size_t count = record.argument_count, size = cursor_left(&body);
    struct launch *launch =
        calloc(1, sizeof *launch +
                      count * (sizeof(struct cltrail_argument) + sizeof(struct stored)) + size);
    if (!launch)
        return nullptr;
    struct cltrail_argument *arguments = (struct cltrail_argument *)(launch + 1);
    launch->stored = (struct stored *)(arguments + count);
    launch->process = process;

    in = cursor_over(memcpy(launch->stored + count, body.at, size), size);
    get_launch(&in, &record, &allocations);
    for (size_t i = 0; i < count; i++) {
        get_argument(&in, &arguments[i]);
        if (arguments[i].stored && !stored_find(process, &arguments[i], &launch->stored[i])) {
            launch->stored[i].chunks = nullptr;
            launch->lacks_stored = true;
        }
    }
    if (in.failed) {
        free(launch);
        return nullptr;
    }
    const struct cltrail_process *owner = &process->info;
    launch->info = (struct cltrail_launch){
        .queue = record.queue,
        .device =
            record.device < owner->device_count ? &owner->devices[record.device] : &unknown_device,
        .name = record.kernel,
        .reason = record.reason,
        .remedy = record.remedy,
        .flags = record.flags,
        /* Until an outcome says otherwise. A skipped launch need have none. */
        .status = record.flags & CLTRAIL_LAUNCH_SKIPPED && !record.program
                      ? CLTRAIL_STATUS_FINISHED
                      : CLTRAIL_STATUS_UNFINISHED,
        .geometry = record.geometry,
        .argument_count = record.argument_count,
        .arguments = arguments,
    };
    find_program(launch, &record, allocations);
    if (launch->info.kernel)
        recognise_null_buffers(launch->info.kernel, arguments, count);
    return launch;
}

static bool take_outcome(struct launch *launch, struct log_entry entry)
{
    struct trace_outcome outcome;
    get_outcome(&entry.body, entry.launch, &outcome);
    if (entry.body.failed)
        return false;
    struct cltrail_launch *info = &launch->info;
    const struct cltrail_process *owner = &launch->process->info;
    info->status = outcome.refused ? CLTRAIL_STATUS_FAILED : outcome.status;
    info->error = outcome.error;
    info->refused = outcome.refused;
    info->repeats = outcome.weight;
    if (outcome.represented && outcome.representative < owner->launch_count)
        info->representative = owner->first_launch + outcome.representative;
    if (!*outcome.reason || launch->reason)
        return true;
    launch->reason = strdup(outcome.reason);
    launch->remedy = strdup(outcome.remedy);
    info->reason = launch->reason ? launch->reason : "";
    info->remedy = launch->remedy ? launch->remedy : "";
    if (outcome.status == CLTRAIL_STATUS_FINISHED)
        set_untraced(launch, info->reason, info->remedy);
    return true;
}

static void take_result(void *context, struct log_entry entry)
{
    struct launch *launch = context;
    uint64_t type = get_varint(&entry.body);
    bool good = type == RESULT_OUTCOME
                    ? take_outcome(launch, entry)
                    : type == RESULT_RUN && (!launch->program || launch_add_run(launch, entry));
    if (!good)
        process_report_block(launch->process, entry.block);
}

static uint64_t mix(uint64_t key, const void *data, size_t size)
{
    return XXH3_64bits_withSeed(data, size, key);
}

/* Where in which allocation an argument lies matters only as far as others share it. */
static uint64_t mix_argument(uint64_t key, const struct launch *launch, uint32_t index)
{
    const struct cltrail_argument *arguments = launch->info.arguments;
    const struct cltrail_argument *argument = &arguments[index];
    if (argument->kind == CLTRAIL_ARGUMENT_VALUE)
        return index < 64 && launch->program->ignored_arguments >> index & 1
                   ? key
                   : mix(key, argument->value, argument->size);
    uint32_t alias = argument->memory ? 0 : index;
    while (arguments[alias].memory != argument->memory)
        alias++;
    bool address_matters = launch->info.allocation_count > 0;
    uint64_t facts[] = {argument->kind,
                        argument->size,
                        argument->offset,
                        address_matters ? argument->memory : alias,
                        launch->stored[index].key,
                        argument->pixel_bytes};
    key = mix(key, facts, sizeof facts);
    return argument->kind == CLTRAIL_ARGUMENT_IMAGE
               ? mix(key, argument->extent, sizeof argument->extent)
               : key;
}

static uint64_t launch_content_key(const struct launch *launch)
{
    const struct cltrail_launch *info = &launch->info;
    const struct cltrail_geometry *geometry = &info->geometry;
    uint64_t facts[3 + 3 * 3] = {launch->program->key, geometry->dimensions,
                                 info->groups_available};
    memcpy(facts + 3, geometry->global_size, sizeof geometry->global_size);
    memcpy(facts + 6, geometry->global_offset, sizeof geometry->global_offset);
    memcpy(facts + 9, geometry->local_size, sizeof geometry->local_size);
    uint64_t key = mix(0, facts, sizeof facts);
    for (uint32_t i = 0; i < info->argument_count; i++)
        key = mix_argument(key, launch, i);
    if (info->allocation_count)
        key = mix(key, info->allocations, info->allocation_count * sizeof *info->allocations);
    for (size_t i = 0; info->kernel->probe_count && i < launch_span_count(launch); i++) {
        const struct span *span = &launch_spans(launch)[i];
        uint64_t place[] = {span->first, span->count, span->index, launch_run(launch, span)->key};
        key = mix(key, place, sizeof place);
    }
    return key;
}

static struct launch *read_launch(struct process *process, uint64_t index)
{
    struct log_entry entry;
    bool found = logs_find_launch(process, index, &entry);
    struct launch *launch = found ? decode_launch(process, entry.body) : nullptr;
    if (found && !launch)
        process_report_block(process, entry.block);
    bool lost = !launch;
    if (lost && !(launch = lost_launch()))
        return nullptr;
    launch->process = process;
    launch->info.repeats = 1;
    launch->info.representative = CLTRAIL_NO_LAUNCH;
    if (!lost)
        logs_visit_results(process, index, take_result, launch);
    return launch;
}

const struct cltrail_launch *cltrail_launch_open(struct cltrail_trace *trace, uint64_t number)
{
    struct process *process = find_process(trace, number);
    if (!process)
        return nullptr;
    pthread_mutex_lock(&trace->lock);
    struct launch *launch = read_launch(process, number - process->info.first_launch);
    pthread_mutex_unlock(&trace->lock);
    if (!launch)
        return nullptr;
    struct cltrail_launch *info = &launch->info;
    info->number = number;
    info->process = (uint32_t)(process - trace->processes);
    launch_order_spans(launch);
    if (!info->kernel)
        return info;
    info->content_key = launch_content_key(launch);
    bool whole = info->groups_available == info->groups ||
                 (info->flags & CLTRAIL_LAUNCH_SAMPLED_GROUPS && !launch->lacks_stored);
    if (info->status == CLTRAIL_STATUS_FINISHED && !whole) {
        info->status = CLTRAIL_STATUS_TRUNCATED;
        info->reason = "some of what it recorded is not in the trace";
    }
    return info;
}

void cltrail_launch_close(const struct cltrail_launch *launch)
{
    if (!launch)
        return;
    struct launch *whole = (struct launch *)launch;
    free((void *)launch->allocations);
    free(whole->runs.data);
    free(whole->spans.data);
    free(whole->reason);
    free(whole->remedy);
    free(whole);
}

static void lend_weight(void *context, struct log_entry entry)
{
    struct process *process = context;
    if (get_varint(&entry.body) != RESULT_OUTCOME)
        return;
    struct trace_outcome outcome;
    get_outcome(&entry.body, entry.launch, &outcome);
    uint64_t launches = process->info.launch_count;
    if (entry.body.failed || !outcome.represented || outcome.representative >= launches ||
        outcome.status == CLTRAIL_STATUS_FAILED)
        return;
    if (!process->lent_weights)
        process->lent_weights = calloc(launches, sizeof *process->lent_weights);
    if (process->lent_weights)
        process->lent_weights[outcome.representative] += outcome.weight;
    else
        process_report_block(process, entry.block);
}

double cltrail_launch_weight(const struct cltrail_launch *launch)
{
    struct process *process = launch_of(launch)->process;
    pthread_mutex_lock(&process->trace->lock);
    if (!process->weights_known)
        logs_visit_all_results(process, lend_weight, process);
    process->weights_known = true;
    pthread_mutex_unlock(&process->trace->lock);
    const double *lent = process->lent_weights;
    return launch->repeats + (lent ? lent[launch->number - process->info.first_launch] : 0);
}
