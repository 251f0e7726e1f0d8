/* Writes the timeline of an invented run, for tests that must know its times exactly.
 *
 *     write-run DIRECTORY < LINES
 *
 * Times are nanoseconds, and each line follows the one before:
 *     k NAME ITEMS IDLE DURATION SCALAR DISTURBED    a launch, after IDLE, with one argument
 *     t BYTES IDLE DURATION                          a transfer to the device
 *     d DURATION                                     a disturbance
 *     p WINDOW MILLIWATTS                            a sample of power, of the WINDOW just past */
#include "host/format/timeline/encoder.h"
#include "host/format/writer.h"

#include <stdio.h>

static struct trace_writer *writer;
static struct encoder encoders[CHANNEL_NOTES + 1];
static uint64_t now = 1000000000, launches, commands;

static void write_block(struct encoder *encoder)
{
    struct timeline_block *block = encoder_seal(encoder);
    if (block)
        trace_write_channel(writer, block->channel, block->tag, block->calls, block->data,
                            block->size);
    free(block);
}

static struct encoder *start(enum timeline_channel channel, struct record_type type, uint64_t begin,
                             uint64_t end)
{
    struct encoder *encoder = &encoders[channel];
    if (encoder->block && encoder_is_full(encoder))
        write_block(encoder);
    if (!encoder_start(encoder, &type, begin, end))
        abort();
    return encoder;
}

static struct encoder *start_fixed(enum record_role role, uint64_t begin, uint64_t end)
{
    return start(role == ROLE_COMMAND ? CHANNEL_COMMANDS : CHANNEL_NOTES,
                 (struct record_type){role, fixed_schemas[role]}, begin, end);
}

static void numbers(struct encoder *encoder, size_t count, const uint64_t *values)
{
    for (size_t i = 0; i < count; i++)
        encode_number(encoder, values[i]);
}

static void command(enum command_kind kind, const char *name, uint64_t amount, uint64_t idle,
                    uint64_t duration, bool disturbed)
{
    now += idle;
    struct encoder *encoder = start_fixed(ROLE_COMMAND, now, now + duration);
    numbers(encoder, 3, (uint64_t[]){++commands, 0, kind});
    encode_text(encoder, name);
    numbers(encoder, 5,
            (uint64_t[]){kind == KIND_KERNEL ? launches++ : CLTRAIL_NO_LAUNCH, amount, 0,
                         disturbed ? COMMAND_DISTURBED : 0, 0});
    encode_time(encoder, now);
    encode_time(encoder, now);
    encode_list(encoder, nullptr, sizeof(uint64_t), 0, 0);
    now += duration;
}

static void launch(const char *name, uint64_t items, uint64_t idle, uint64_t duration,
                   uint32_t scalar, bool disturbed)
{
    static const struct record_type set = {
        ROLE_CALL,
        "clSetKernelArg call status:status kernel:kernel arg_index:number arg_size:number "
        "arg_value:bytes"};
    static const struct record_type enqueue = {
        ROLE_CALL + 1,
        "clEnqueueNDRangeKernel enqueue status:status command_queue:queue kernel:kernel "
        "command:number"};
    struct encoder *encoder = start(CHANNEL_CALLS, set, now, now);
    numbers(encoder, 4, (uint64_t[]){0, 1, 0, sizeof scalar});
    encode_bytes(encoder, &scalar, sizeof scalar, sizeof scalar);
    numbers(start(CHANNEL_CALLS, enqueue, now + idle, now + idle), 4,
            (uint64_t[]){0, 1, 1, commands + 1});
    struct trace_launch record = {
        .kernel = name, .reason = "invented", .geometry = {1, {items, 1, 1}, {0}, {1, 1, 1}}};
    trace_write_outcome(writer, trace_write_launch(writer, &record),
                        &(struct trace_outcome){.status = CLTRAIL_STATUS_FINISHED});
    command(KIND_KERNEL, name, items, idle, duration, disturbed);
}

static void disturb(uint64_t duration)
{
    struct encoder *encoder = start_fixed(ROLE_DISTURBANCE, now, now + duration);
    encode_number(encoder, 2);
    encode_text(encoder, "draining");
    encode_number(encoder, CLTRAIL_NO_LAUNCH);
    now += duration;
}

static void sample_power(uint64_t window, uint64_t milliwatts)
{
    struct encoder *encoder = start_fixed(ROLE_SENSOR, now, now);
    numbers(encoder, 3, (uint64_t[]){0, QUANTITY_POWER, true});
    encode_text(encoder, "invented");
    numbers(start_fixed(ROLE_SAMPLE, now - window, now), 4,
            (uint64_t[]){0, QUANTITY_POWER, true, milliwatts});
}

static bool follow(char *line)
{
    char *rest, *verb = strtok_r(line, " \n", &rest);
    char *name = verb && *verb == 'k' ? strtok_r(nullptr, " \n", &rest) : "";
    uint64_t n[5];
    if (!verb || !name)
        return false;
    for (size_t i = 0; i < 5; i++)
        n[i] = strtoull(rest, &rest, 10);
    if (*verb == 'k')
        launch(name, n[0], n[1], n[2], n[3], n[4]);
    else if (*verb == 't')
        command(KIND_WRITE, "clEnqueueWriteBuffer", n[0], n[1], n[2], false);
    else if (*verb == 'd')
        disturb(n[0]);
    else if (*verb == 'p')
        sample_power(n[0], n[1]);
    return strchr("ktdp", *verb);
}

int main(int argc, char **argv)
{
    if (argc != 2 ||
        !(writer = trace_writer_open(&(struct options){.output = argv[1], .api_only = true})))
        return 2;
    for (enum timeline_channel i = 0; i <= CHANNEL_NOTES; i++) {
        encoders[i].channel = i;
        encoders[i].thread = i == CHANNEL_CALLS;
        encoders[i].weight = 1;
    }
    for (char line[4096]; fgets(line, sizeof line, stdin);)
        if (!follow(line))
            return 2;
    for (enum timeline_channel i = 0; i <= CHANNEL_NOTES; i++)
        write_block(&encoders[i]);
    trace_writer_close(writer);
    return 0;
}
