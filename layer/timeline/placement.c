#include "layer/timeline/placement.h"

#include "host/format/writer.h"
#include "layer/timeline/live.h"
#include "layer/timeline/log.h"

#include <stdio.h>
#include <time.h>
#include <utlist.h>

static struct placement {
    pthread_mutex_t lock; /* taken before objects_lock */
    struct command *waiting;
    bool unsorted;
    uint64_t last_start; /* of the commands logged */
} placement;

static uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
    value = value > high ? high : value;
    return value < low ? low : value;
}

static bool is_less(uint64_t a, uint64_t b)
{
    return (int64_t)(a - b) < 0;
}

static void note_fake_clock(struct device *device)
{
    if (device->fake_clock)
        return;
    device->fake_clock = true;
    char text[256];
    snprintf(text, sizeof text, "%s gives fake timestamps, so its commands have no times",
             device->name);
    trace_write_note(process_writer(), text);
    uint64_t now = process_now();
    struct encoder *note = log_record(ROLE_FAKE_CLOCK, now, now);
    if (note) {
        encode_number(note, device->number);
        log_end(note);
    }
}

/* CPU runtimes use one of the host's clocks, whose offset can be known exactly. */
static uint64_t first_offset(uint64_t lowest, uint64_t highest)
{
    static const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME};
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++) {
        struct timespec time;
        uint64_t now = process_now();
        clock_gettime(clocks[i], &time);
        uint64_t offset = now - (time.tv_sec * UINT64_C(1000000000) + time.tv_nsec);
        if (!is_less(offset, lowest) && !is_less(highest, offset))
            return offset;
    }
    return lowest;
}

/* A command was queued during its enqueue, and ended before the host saw that it had. The offset
 * moves only as far as these force it to, which also follows a clock that drifts. */
static void align(struct command *command)
{
    struct device *device = command->queue->device;
    uint64_t *times = command->times;
    bool knows_queued = times[TIME_QUEUED] && times[TIME_QUEUED] <= times[TIME_START];
    if (!knows_queued)
        times[TIME_QUEUED] = times[TIME_START];
    uint64_t lowest = command->call_begin - times[TIME_QUEUED];
    uint64_t highest = command->seen_done - times[TIME_END];
    if (knows_queued && is_less(command->call_end - times[TIME_QUEUED], highest))
        highest = command->call_end - times[TIME_QUEUED];

    if (!device->aligned)
        device->clock_offset = first_offset(lowest, highest);
    device->aligned = true;
    if (is_less(highest, device->clock_offset))
        device->clock_offset = highest;
    if (is_less(device->clock_offset, lowest))
        device->clock_offset = lowest;
    uint64_t earliest = command->call_begin;
    for (size_t i = 0; i < TIME_COUNT; i++) {
        /* SUBMIT is not allowed to push the others: some drivers get it wrong. */
        uint64_t latest =
            i == TIME_SUBMITTED ? times[TIME_START] + device->clock_offset : UINT64_MAX;
        latest = latest < command->seen_done ? latest : command->seen_done;
        earliest = times[i] = clamp(times[i] + device->clock_offset, earliest, latest);
    }
}

static void place(struct command *command)
{
    const uint64_t *times = command->times;
    if (!(command->flags & COMMAND_UNTIMED)) {
        if (times[TIME_END] && times[TIME_END] < FAKE_CLOCK_NS)
            note_fake_clock(command->queue->device);
        if (times[TIME_END] < FAKE_CLOCK_NS || !times[TIME_START] ||
            times[TIME_END] < times[TIME_START])
            command->flags |= COMMAND_UNTIMED;
    }
    if (!(command->flags & COMMAND_UNTIMED))
        align(command);
    else
        for (size_t i = 0; i < TIME_COUNT; i++)
            command->times[i] = command->call_begin;
}

static int by_start(const struct command *a, const struct command *b)
{
    if (a->times[TIME_START] != b->times[TIME_START])
        return a->times[TIME_START] < b->times[TIME_START] ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

void placement_add(struct command *const *commands, size_t count)
{
    pthread_mutex_lock(&placement.lock);
    for (size_t i = 0; i < count; i++) {
        struct command *command = commands[i];
        place(command);
        command->placed = true;
        if (placement.waiting && by_start(placement.waiting->prev, command) > 0)
            placement.unsorted = true;
        DL_APPEND(placement.waiting, command);
    }
    pthread_mutex_unlock(&placement.lock);
}

/* What is left of the clocks' error must not let a command start before what it waited for. */
static void follow_causes(struct command *command)
{
    struct queue *queue = command->queue;
    uint64_t *times = command->times;
    uint64_t earliest = queue->out_of_order ? 0 : queue->last_end + 1;
    for (cl_uint i = 0; i < command->after_count; i++) {
        const struct command *cause = command->after[i];
        /* A command can fail, or be abandoned, before a user event is set. */
        bool has_end = cause->id ? cause->placed : !(command->flags & COMMAND_UNTIMED);
        if (has_end && cause->times[TIME_END] > earliest)
            earliest = cause->times[TIME_END];
    }
    times[TIME_START] = clamp(times[TIME_START], earliest, UINT64_MAX);
    queue->last_end = times[TIME_END] = clamp(times[TIME_END], times[TIME_START], UINT64_MAX);
}

static void log_command(const struct command *command)
{
    uint64_t after[FIELD_MAX_ITEMS];
    size_t after_count = 0;
    for (cl_uint i = 0; i < command->after_count && after_count < FIELD_MAX_ITEMS; i++)
        if (command->after[i]->id)
            after[after_count++] = command->after[i]->id;

    const uint64_t *times = command->times;
    struct encoder *log = log_record(ROLE_COMMAND, times[TIME_START], times[TIME_END]);
    if (!log)
        return;
    encode_number(log, command->id);
    encode_number(log, command->queue->number);
    encode_number(log, command->kind);
    encode_text(log, command->name);
    encode_number(log, command->launch);
    encode_number(log, command->amount);
    encode_number(log, command->group_items);
    encode_number(log, command->flags);
    encode_number(log, (uint64_t)command->status);
    encode_time(log, times[TIME_QUEUED]);
    encode_time(log, times[TIME_SUBMITTED]);
    encode_list(log, after, sizeof *after, after_count, after_count);
    log_end(log);
}

/* In small steps, since enqueues need the same lock. */
static void retire(struct command *commands)
{
    enum { STEP = 64 };
    while (commands) {
        pthread_mutex_lock(&objects_lock);
        for (int i = 0; i < STEP && commands; i++) {
            struct command *command = commands;
            commands = command->next;
            command_retire(command);
        }
        pthread_mutex_unlock(&objects_lock);
    }
}

void placement_log(uint64_t before)
{
    struct command *logged = nullptr;
    pthread_mutex_lock(&placement.lock);
    if (placement.unsorted)
        DL_SORT(placement.waiting, by_start);
    placement.unsorted = false;
    while (placement.waiting && placement.waiting->times[TIME_START] < before) {
        struct command *command = placement.waiting;
        DL_DELETE(placement.waiting, command);
        /* A long command is collected after shorter ones that began later. Readers merge blocks,
         * so it is enough that each block is in order. */
        if (command->times[TIME_START] < placement.last_start)
            log_break_commands();
        placement.last_start = command->times[TIME_START];
        follow_causes(command);
        log_command(command);
        live_count(command);
        DL_APPEND(logged, command);
    }
    pthread_mutex_unlock(&placement.lock);
    retire(logged);
}

void placement_reset(void)
{
    placement = (struct placement){.lock = PTHREAD_MUTEX_INITIALIZER};
}
