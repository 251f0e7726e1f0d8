/* The timeline's part of a trace (docs/timeline.md): records, each with a type, a span of
 * time and fields. A block defines the types that it uses, so it can be read alone, and by a
 * cltrail built with other OpenCL headers. */
#ifndef CLTRAIL_TIMELINE_RECORDS_H
#define CLTRAIL_TIMELINE_RECORDS_H

#include <stddef.h>
#include <stdint.h>

enum timeline_channel {
    CHANNEL_CALLS,    /* one thread's calls and ranges in each block, by their ends */
    CHANNEL_COMMANDS, /* by their starts */
    CHANNEL_NOTES,    /* all else, by their ends */
};

enum {
    BLOCK_MAX_TYPES = 64,
    RECORD_MAX_FIELDS = 20,
    FIELD_MAX_ITEMS = 1024, /* of a list; its true length is kept too */
    FIELD_MAX_BYTES = 4096,
    SCHEMA_MAX_BYTES = 1024,
};

/* Followed by the stream of values, then the stream of times. */
struct timeline_block_header {
    uint32_t thread; /* that made the calls, or 0 */
    uint32_t value_bytes;
    double weight; /* how many of the whole run's records each one stands for */
};

/* What a field holds. From PLATFORM on they are handles. */
#define FIELD_KINDS(X)                                                                             \
    X(NUMBER, "number")                                                                            \
    X(SIGNED, "signed")                                                                            \
    X(HEX, "hex")                                                                                  \
    X(CONSTANT, "constant")                                                                        \
    X(STATUS, "status")                                                                            \
    X(TIME, "time")                                                                                \
    X(TEXT, "text")                                                                                \
    X(BYTES, "bytes")                                                                              \
    X(PLATFORM, "platform")                                                                        \
    X(DEVICE, "device")                                                                            \
    X(CONTEXT, "context")                                                                          \
    X(QUEUE, "queue")                                                                              \
    X(MEMORY, "memory")                                                                            \
    X(ALLOCATION, "allocation")                                                                    \
    X(SAMPLER, "sampler")                                                                          \
    X(PROGRAM, "program")                                                                          \
    X(KERNEL, "kernel")                                                                            \
    X(EVENT, "event")                                                                              \
    X(OBJECT, "object")

/* What a successful call does to the handles in a field. */
enum field_effect {
    EFFECT_NONE,
    EFFECT_CREATE = '+',
    EFFECT_RETAIN = '^',
    EFFECT_RELEASE = '-',
};

/* The roles of OpenCL's functions. A call's first field is its status. */
#define CALL_ROLES(X)                                                                              \
    X(CALL, "call")                                                                                \
    X(BUILD, "build")                                                                              \
    X(WAIT, "wait")                                                                                \
    X(ENQUEUE, "enqueue") /* its last field is the command's id, or 0 */

/* Each of the other records has a role of its own, and these fields. */
#define COMMAND_FIELDS(F)                                                                          \
    F(COMMAND_ID, "id:number")                                                                     \
    F(COMMAND_QUEUE, "queue:number")                                                               \
    F(COMMAND_KIND, "kind:number")                                                                 \
    F(COMMAND_NAME, "name:text")                                                                   \
    F(COMMAND_LAUNCH, "launch:signed")                                                             \
    F(COMMAND_AMOUNT, "amount:number") /* work-items or bytes */                                   \
    F(COMMAND_GROUP_ITEMS, "group_items:number")                                                   \
    F(COMMAND_FLAGS, "flags:hex")                                                                  \
    F(COMMAND_STATUS, "status:status")                                                             \
    F(COMMAND_QUEUED, "queued:time")                                                               \
    F(COMMAND_SUBMITTED, "submitted:time")                                                         \
    F(COMMAND_AFTER, "after:number[]")
#define QUEUE_FIELDS(F)                                                                            \
    F(QUEUE_NUMBER, "queue:number")                                                                \
    F(QUEUE_DEVICE, "device:number")                                                               \
    F(QUEUE_OUT_OF_ORDER, "out_of_order:number")
#define DEVICE_FIELDS(F)                                                                           \
    F(DEVICE_NUMBER, "device:number")                                                              \
    F(DEVICE_NAME, "name:text")                                                                    \
    F(DEVICE_PLATFORM, "platform:text")                                                            \
    F(DEVICE_ADDRESS, "pci_address:text")
#define FAKE_CLOCK_FIELDS(F) F(FAKE_CLOCK_DEVICE, "device:number")
#define THREAD_FIELDS(F) F(THREAD_ID, "thread:number") F(THREAD_NAME, "name:text")
#define CLOCK_FIELDS(F) F(CLOCK_SINCE_1970, "since_1970:number")
#define DISTURBANCE_FIELDS(F)                                                                      \
    F(DISTURBANCE_THREAD, "thread:number")                                                         \
    F(DISTURBANCE_WHAT, "what:text")                                                               \
    F(DISTURBANCE_LAUNCH, "launch:signed")
#define SENSOR_FIELDS(F)                                                                           \
    F(SENSOR_DEVICE, "device:number")                                                              \
    F(SENSOR_QUANTITY, "quantity:number")                                                          \
    F(SENSOR_PRESENT, "present:number")                                                            \
    F(SENSOR_SOURCE, "source:text") /* or why it is missing */
#define SAMPLE_FIELDS(F)                                                                           \
    F(SAMPLE_DEVICE, "device:number")                                                              \
    F(SAMPLE_QUANTITY, "quantity:number")                                                          \
    F(SAMPLE_VALID, "valid:number")                                                                \
    F(SAMPLE_VALUE, "value:signed")
#define RANGE_FIELDS(F) F(RANGE_NAME, "name:text")
#define PHASE_FIELDS(F) /* of the run that a trace was extracted from */                           \
    F(PHASE_FIRST, "first_launch:number")                                                          \
    F(PHASE_LAST, "last_launch:number")                                                            \
    F(PHASE_PERIOD, "period_launches:number")                                                      \
    F(PHASE_PERIOD_NS, "period_ns:number")                                                         \
    F(PHASE_ITERATIONS, "iterations:number")                                                       \
    F(PHASE_CONFIDENCE, "confidence_per_mille:number")
#define NO_FIELDS(F)

#define FIXED_RECORDS(X)                                                                           \
    X(COMMAND, "command", COMMAND_FIELDS)                                                          \
    X(QUEUE, "queue", QUEUE_FIELDS)                                                                \
    X(DEVICE, "device", DEVICE_FIELDS)                                                             \
    X(FAKE_CLOCK, "fake_clock", FAKE_CLOCK_FIELDS)                                                 \
    X(THREAD, "thread", THREAD_FIELDS)                                                             \
    X(CLOCK, "clock", CLOCK_FIELDS)                                                                \
    X(DISTURBANCE, "disturbance", DISTURBANCE_FIELDS)                                              \
    X(SENSOR, "sensor", SENSOR_FIELDS)                                                             \
    X(SAMPLE, "sample", SAMPLE_FIELDS)                                                             \
    X(RANGE_BEGIN, "range_begin", RANGE_FIELDS)                                                    \
    X(RANGE_END, "range_end", NO_FIELDS)                                                           \
    X(PAUSE, "pause", NO_FIELDS)                                                                   \
    X(RESUME, "resume", NO_FIELDS)                                                                 \
    X(CUT, "cut", NO_FIELDS) /* time that an extracted trace leaves out */                         \
    X(PHASE, "phase", PHASE_FIELDS)

/* Identifier, name, and category in exports. */
#define COMMAND_KINDS(X)                                                                           \
    X(KERNEL, "kernel", "kernel")                                                                  \
    X(WRITE, "host to device", "transfer")                                                         \
    X(READ, "device to host", "transfer")                                                          \
    X(COPY, "copy", "transfer")                                                                    \
    X(FILL, "fill", "transfer")                                                                    \
    X(MAP, "map", "transfer")                                                                      \
    X(UNMAP, "unmap", "transfer")                                                                  \
    X(MIGRATE, "migrate", "transfer")                                                              \
    X(SYNC, "marker or barrier", "sync")                                                           \
    X(OTHER, "other", "command")

/* A disturbance in which the app only waits for its own kernels, as it would have done later. */
#define PACING_NAME "pacing"

enum command_flag {
    COMMAND_DISTURBED = 1,  /* a shadow kernel ran in place of the app's */
    COMMAND_UNTIMED = 2,    /* the runtime gave no true times; it stands at its enqueue */
    COMMAND_UNFINISHED = 4, /* the process ended first */
};

/* Identifier, name, unit, and samples' values per unit. A sample of power is the mean over its
 * span; one of energy is the total since the first. */
#define QUANTITIES(X)                                                                              \
    X(POWER, "power", "W", 1e3)                                                                    \
    X(ENERGY, "energy", "J", 1e6)                                                                  \
    X(TEMPERATURE, "temperature", "°C", 1e3)                                                       \
    X(CLOCK, "clock", "MHz", 1)                                                                    \
    X(MEMORY_CLOCK, "memory clock", "MHz", 1)                                                      \
    X(THROTTLING, "throttling", "", 1)

enum throttling { THROTTLED_POWER = 1, THROTTLED_HEAT = 2, THROTTLED_OTHER = 4 };

#define FIELD_KIND_ENUM(id, name) FIELD_##id,
#define ROLE_ENUM(id, ...) ROLE_##id,
#define FIELD_ENUM(id, text) FIELD_##id,
#define COMMAND_KIND_ENUM(id, name, category) KIND_##id,
#define QUANTITY_ENUM(id, name, unit, scale) QUANTITY_##id,
enum field_kind { FIELD_KINDS(FIELD_KIND_ENUM) FIELD_KIND_COUNT };
enum record_role { FIXED_RECORDS(ROLE_ENUM) CALL_ROLES(ROLE_ENUM) ROLE_UNKNOWN };
enum command_kind { COMMAND_KINDS(COMMAND_KIND_ENUM) KIND_COUNT };
enum quantity { QUANTITIES(QUANTITY_ENUM) QUANTITY_COUNT };

/* The positions of the fixed records' fields: FIELD_COMMAND_ID and so on. */
#define FIELD_POSITIONS(id, name, fields) enum { fields(FIELD_ENUM) FIELD_##id##_COUNT };
FIXED_RECORDS(FIELD_POSITIONS)

/* "NAME ROLE field:kind ...", by role. A kind may have an effect before it and "[]" after it. */
extern const char *const fixed_schemas[ROLE_CALL];

struct quantity_unit {
    const char *name, *symbol;
    double scale;
};
extern const struct quantity_unit quantity_units[QUANTITY_COUNT];

const char *field_kind_name(enum field_kind kind);

/* Such as "power and heat", or "none". */
const char *throttling_text(uint64_t reasons);

static inline bool role_is_call(enum record_role role)
{
    return role >= ROLE_CALL && role < ROLE_UNKNOWN;
}

static inline bool kind_is_transfer(enum command_kind kind)
{
    return kind > KIND_KERNEL && kind < KIND_SYNC;
}

#endif
