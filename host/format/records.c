#include "host/format/records.h"

#include "host/format/blocks.h"

enum { PROCESS_VERIFY = 1, PROCESS_API_ONLY = 2, PROCESS_EXTRACTED = 4 };
enum { OUTCOME_REFUSED = 1, OUTCOME_REPRESENTED = 2, OUTCOME_WEIGHT = 4, OUTCOME_EXPLAINED = 8 };

static const double MAX_WEIGHT = 1e15;

static uint32_t get_u32(struct cursor *in)
{
    return (uint32_t)get_bounded(in, UINT32_MAX);
}

void put_process(struct bytes *out, const struct cltrail_process *process)
{
    put_text(out, process->host);
    put_text(out, process->version);
    put_text(out, process->options);
    put_varint(out, process->pid);
    put_varint(out, process->parent_pid);
    put_varint(out, zigzag(process->rank));
    put_varint(out, process->start_time);
    put_varint(out, process->verify * PROCESS_VERIFY | process->api_only * PROCESS_API_ONLY |
                        process->extracted * PROCESS_EXTRACTED);
    put_varint(out, process->command_count);
    for (uint32_t i = 0; i < process->command_count; i++)
        put_text(out, process->command[i]);
}

void get_process(struct cursor *in, struct cltrail_process *process)
{
    process->host = get_text(in);
    process->version = get_text(in);
    process->options = get_text(in);
    process->pid = get_u32(in);
    process->parent_pid = get_u32(in);
    process->rank = (int32_t)unzigzag(get_u32(in));
    process->start_time = get_varint(in);
    uint64_t flags = get_varint(in);
    process->verify = flags & PROCESS_VERIFY;
    process->api_only = flags & PROCESS_API_ONLY;
    process->extracted = flags & PROCESS_EXTRACTED;

    uint32_t words = (uint32_t)get_bounded(in, RECORD_MAX_COMMAND_WORDS);
    const char **command = calloc(words + 1, sizeof *command);
    process->command = command;
    process->command_count = command ? words : 0;
    for (uint32_t i = 0; i < process->command_count; i++)
        command[i] = get_text(in);
}

#define DEVICE_TEXTS(X) X(name) X(vendor) X(version) X(driver) X(platform)
#define DEVICE_NUMBERS(X)                                                                          \
    X(type)                                                                                        \
    X(compute_units) X(address_bits) X(local_memory_bytes) X(cache_bytes) X(cache_line_bytes)

void put_device(struct bytes *out, const struct cltrail_device *device)
{
#define PUT_TEXT(member) put_text(out, device->member);
#define PUT_NUMBER(member) put_varint(out, device->member);
    DEVICE_TEXTS(PUT_TEXT)
    DEVICE_NUMBERS(PUT_NUMBER)
}

void get_device(struct cursor *in, struct cltrail_device *device)
{
#define GET_TEXT(member) device->member = get_text(in);
#define GET_NUMBER(member) device->member = get_varint(in);
    DEVICE_TEXTS(GET_TEXT)
    DEVICE_NUMBERS(GET_NUMBER)
}

uint8_t *log_entry_head_write(uint8_t *at, uint64_t last_launch, uint64_t launch, size_t size)
{
    return varint_write(varint_write(at, zigzag((int64_t)(launch - last_launch))), size);
}

struct cursor get_log_entry(struct cursor *in, uint64_t *launch)
{
    *launch += (uint64_t)unzigzag(get_varint(in));
    uint64_t size = get_varint(in);
    const uint8_t *body = get_raw(in, size);
    return body ? cursor_over(body, size) : *in;
}

static bool names_memory(enum cltrail_argument_kind kind)
{
    return kind == CLTRAIL_ARGUMENT_BUFFER || kind == CLTRAIL_ARGUMENT_SHARED ||
           kind == CLTRAIL_ARGUMENT_IMAGE;
}

static void put_argument(struct bytes *out, const struct cltrail_argument *argument)
{
    bool no_value = argument->kind == CLTRAIL_ARGUMENT_VALUE && !argument->value;
    enum cltrail_argument_kind kind = no_value ? CLTRAIL_ARGUMENT_UNKNOWN : argument->kind;
    put_varint(out, kind);
    put_varint(out, argument->size);
    if (kind == CLTRAIL_ARGUMENT_VALUE)
        put_raw(out, argument->value, argument->size);
    if (names_memory(kind)) {
        put_varint(out, argument->memory);
        put_varint(out, argument->offset);
        put_varint(out, argument->stored);
    }
    if (kind == CLTRAIL_ARGUMENT_IMAGE) {
        for (int i = 0; i < 4; i++)
            put_varint(out, argument->extent[i]);
        put_varint(out, argument->pixel_bytes);
    }
}

void get_argument(struct cursor *in, struct cltrail_argument *argument)
{
    *argument = (struct cltrail_argument){.kind = get_bounded(in, CLTRAIL_ARGUMENT_COUNT - 1)};
    argument->size = get_bounded(in, INT64_MAX);
    if (argument->kind == CLTRAIL_ARGUMENT_VALUE)
        argument->value = get_raw(in, argument->size);
    if (names_memory(argument->kind)) {
        argument->memory = get_varint(in);
        argument->offset = get_bounded(in, INT64_MAX);
        argument->stored = get_varint(in);
    }
    if (argument->kind == CLTRAIL_ARGUMENT_IMAGE) {
        for (int i = 0; i < 4; i++)
            argument->extent[i] = get_varint(in);
        argument->pixel_bytes = get_u32(in);
    }
}

static void put_geometry(struct bytes *out, const struct cltrail_geometry *geometry)
{
    uint32_t dimensions = geometry->dimensions <= 3 ? geometry->dimensions : 0;
    put_varint(out, dimensions);
    for (uint32_t i = 0; i < dimensions; i++) {
        put_varint(out, geometry->global_size[i]);
        put_varint(out, geometry->global_offset[i]);
        put_varint(out, geometry->local_size[i]);
    }
}

static void get_geometry(struct cursor *in, struct cltrail_geometry *geometry)
{
    *geometry = (struct cltrail_geometry){.global_size = {1, 1, 1}, .local_size = {1, 1, 1}};
    geometry->dimensions = (uint32_t)get_bounded(in, 3);
    for (uint32_t i = 0; i < geometry->dimensions; i++) {
        geometry->global_size[i] = get_varint(in);
        geometry->global_offset[i] = get_varint(in);
        geometry->local_size[i] = get_varint(in);
    }
}

void put_launch(struct bytes *out, const struct trace_launch *launch, uint64_t allocations)
{
    put_text(out, launch->kernel);
    put_u64(out, launch->program);
    if (!launch->program) {
        put_text(out, launch->reason);
        put_text(out, launch->remedy);
    }
    put_varint(out, launch->device);
    put_varint(out, launch->queue);
    put_varint(out, launch->flags);
    put_geometry(out, &launch->geometry);
    put_varint(out, allocations);
    put_varint(out, launch->argument_count);
    for (uint32_t i = 0; i < launch->argument_count; i++)
        put_argument(out, &launch->arguments[i]);
}

void get_launch(struct cursor *in, struct trace_launch *launch, uint64_t *allocations)
{
    *launch = (struct trace_launch){.kernel = get_text(in), .reason = "", .remedy = ""};
    launch->program = get_u64(in);
    if (!launch->program) {
        launch->reason = get_text(in);
        launch->remedy = get_text(in);
    }
    launch->device = get_u32(in);
    launch->queue = get_u32(in);
    launch->flags = get_u32(in);
    get_geometry(in, &launch->geometry);
    *allocations = get_varint(in);
    launch->argument_count = (uint32_t)get_bounded(in, RECORD_MAX_ARGUMENTS);
}

void put_outcome(struct bytes *out, uint64_t launch, const struct trace_outcome *outcome)
{
    bool weighted = outcome->weight != 0 && outcome->weight != 1;
    bool explained = outcome->error || (outcome->reason && *outcome->reason);
    put_varint(out, RESULT_OUTCOME);
    put_varint(out, outcome->status);
    put_varint(out, outcome->refused * OUTCOME_REFUSED | weighted * OUTCOME_WEIGHT |
                        outcome->represented * OUTCOME_REPRESENTED | explained * OUTCOME_EXPLAINED);
    if (outcome->represented)
        put_varint(out, zigzag((int64_t)(launch - outcome->representative)));
    if (weighted)
        put_raw(out, &outcome->weight, sizeof outcome->weight);
    if (explained) {
        put_varint(out, zigzag(outcome->error));
        put_text(out, outcome->reason);
        put_text(out, outcome->remedy);
    }
}

void get_outcome(struct cursor *in, uint64_t launch, struct trace_outcome *outcome)
{
    *outcome = (struct trace_outcome){.reason = "", .remedy = "", .weight = 1};
    outcome->status = get_bounded(in, CLTRAIL_STATUS_FAILED);
    uint64_t flags = get_varint(in);
    outcome->refused = flags & OUTCOME_REFUSED;
    outcome->represented = flags & OUTCOME_REPRESENTED;
    if (outcome->represented)
        outcome->representative = launch - (uint64_t)unzigzag(get_varint(in));
    if (flags & OUTCOME_WEIGHT) {
        uint64_t bits = get_u64(in);
        memcpy(&outcome->weight, &bits, sizeof bits);
        if (!(outcome->weight > 0 && outcome->weight <= MAX_WEIGHT))
            cursor_fail(in);
    }
    if (flags & OUTCOME_EXPLAINED) {
        outcome->error = (int32_t)unzigzag(get_u32(in));
        outcome->reason = get_text(in);
        outcome->remedy = get_text(in);
    }
}

void put_run(struct bytes *out, const struct run *run)
{
    put_varint(out, RESULT_RUN);
    put_varint(out, run->spans_size);
    put_raw(out, run->spans, run->spans_size);
    put_varint(out, run->size * 2 + (run->data != nullptr));
    if (run->data)
        put_raw(out, run->data, run->size);
    else
        put_u64(out, run->key);
}

void get_run(struct cursor *in, struct run *run)
{
    run->spans_size = get_bounded(in, cursor_left(in));
    run->spans = get_raw(in, run->spans_size);
    uint64_t size_and_inline = get_varint(in);
    run->size = size_and_inline / 2;
    run->data = size_and_inline % 2 ? get_raw(in, run->size) : nullptr;
    run->key = run->data ? content_key(run->data, run->size) : get_u64(in);
}
