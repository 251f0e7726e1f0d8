#include "host/timeline/phases/series.h"

#include "host/timeline/phases/signal.h"

#include <math.h>

enum {
    ARGUMENT_SLOTS = 32,
    REMEMBERED_ENQUEUES = 2 * WINDOW_LAUNCHES,
};

struct enqueue {
    uint32_t command, scalars;
};

struct reader {
    struct series series; /* first, so that the two share their address */
    const struct notes *notes;
    struct walk *walk;
    GHashTable *arguments;    /* by kernel: a hash for each slot, and their sum after those */
    struct enqueue *enqueues; /* by command, modulo their number */
    uint64_t bytes, busy_until;
};

/* What a reader has worked out of a call's type. */
static char sets_argument, launches_kernel, does_neither;

static void *classify(const struct record *call)
{
    if (strcmp(call->schema->name, "clSetKernelArg") == 0 && call->schema->field_count == 5)
        return &sets_argument;
    return call->schema->role == ROLE_ENQUEUE && call->schema->field_count > 2 &&
                   call->schema->fields[2].kind == FIELD_KERNEL
               ? &launches_kernel
               : &does_neither;
}

/* Handles are left out: buffers that swap roles each step do not double a loop's period. */
static uint32_t hash_scalar(const struct record_value *value)
{
    uint64_t word = 0;
    if (value->kept == sizeof word)
        memcpy(&word, value->bytes, sizeof word);
    if (word >> 20 && !(word >> 48) && word % 8 == 0)
        return 0;
    uint32_t hash = 1;
    for (size_t i = 0; i < value->kept; i++)
        hash = hash * 257 + (uint8_t)value->bytes[i];
    return hash;
}

static void read_call(struct reader *reader, struct record *call)
{
    enum { SET_KERNEL = 1, SET_INDEX, SET_SIZE, SET_VALUE, ENQUEUE_KERNEL = 2 };
    if (!call->schema->memo)
        call->schema->memo = classify(call);
    if (call->schema->memo == &does_neither || call_status(call) != 0)
        return;
    bool sets = call->schema->memo == &sets_argument;
    void *kernel = GSIZE_TO_POINTER(record_number(call, sets ? SET_KERNEL : ENQUEUE_KERNEL));
    uint32_t *slots = g_hash_table_lookup(reader->arguments, kernel);
    if (!sets) {
        reader->enqueues[call_command(call) % REMEMBERED_ENQUEUES] =
            (struct enqueue){call_command(call), slots ? slots[ARGUMENT_SLOTS] : 0};
        return;
    }
    if (g_hash_table_size(reader->arguments) >= TABLE_LIMIT && !slots)
        g_hash_table_remove_all(reader->arguments);
    if (!slots)
        g_hash_table_insert(reader->arguments, kernel,
                            slots = g_new0(uint32_t, ARGUMENT_SLOTS + 1));
    uint64_t index = record_number(call, SET_INDEX);
    uint32_t scalar = call->values[SET_VALUE].bytes ? hash_scalar(&call->values[SET_VALUE]) : 0;
    uint32_t hash = scalar ? symbol_of(scalar, index) : 0;
    slots[ARGUMENT_SLOTS] += hash - slots[index % ARGUMENT_SLOTS];
    slots[index % ARGUMENT_SLOTS] = hash;
}

static void read_command(struct reader *reader, const struct record *command)
{
    enum command_kind kind = command_kind(command);
    uint64_t amount = record_number(command, FIELD_COMMAND_AMOUNT);
    uint64_t launch = record_number(command, FIELD_COMMAND_LAUNCH);
    if (kind_is_transfer(kind)) {
        reader->bytes += amount;
    } else if (kind == KIND_KERNEL && launch <= INT64_MAX) {
        reader->series.points[reader->series.count++] = (struct point){
            .launch = launch,
            .command = record_number(command, FIELD_COMMAND_ID),
            .begin = command->begin,
            .end = command->end,
            .items = amount,
            .bytes = reader->bytes,
            .idle = command->begin - MIN(command->begin, reader->busy_until),
            .name = g_str_hash(record_text(command, FIELD_COMMAND_NAME)),
            .group_items = record_number(command, FIELD_COMMAND_GROUP_ITEMS),
            .timed = !command_has(command, COMMAND_UNTIMED),
            .disturbed = command_has(command, COMMAND_DISTURBED),
        };
        reader->bytes = 0;
    }
    reader->busy_until = MAX(reader->busy_until, command->end);
}

struct series *series_open(const struct source *source, const struct notes *notes)
{
    struct reader *reader = g_new0(struct reader, 1);
    struct series *series = &reader->series;
    series->source = source;
    series->points = g_new(struct point, WINDOW_LAUNCHES);
    for (size_t i = 0; i < IDENTITY_COUNT; i++)
        series->identities[i] = g_new(uint32_t, WINDOW_LAUNCHES);
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        series->measures[i] = g_new(float, WINDOW_LAUNCHES);
    reader->notes = notes;
    reader->walk = walk_new(source, WALK_CALLS | WALK_COMMANDS);
    reader->arguments = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    reader->enqueues = g_new0(struct enqueue, REMEMBERED_ENQUEUES);
    return series;
}

void series_close(struct series *series)
{
    struct reader *reader = (struct reader *)series;
    g_free(series->points);
    for (size_t i = 0; i < IDENTITY_COUNT; i++)
        g_free(series->identities[i]);
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        g_free(series->measures[i]);
    walk_free(reader->walk);
    g_hash_table_unref(reader->arguments);
    g_free(reader->enqueues);
    g_free(reader);
}

static int by_launch(const void *a, const void *b)
{
    const struct point *x = a, *y = b;
    return (x->launch > y->launch) - (x->launch < y->launch);
}

/* Disturbances less than about two launches apart count as one. One that touches most launches is
 * part of the picture, and is not masked. */
static void mask(struct series *series, const GArray *disturbances, float *scratch)
{
    struct point *points = series->points;
    size_t count = series->count, shadowed = 0, touched = 0;
    for (size_t i = 0; i < count; i++)
        scratch[i] = i ? fabsf((float)(int64_t)(points[i].begin - points[i - 1].begin)) : NAN;
    g_autoptr(GArray) spans = g_array_copy((GArray *)disturbances);
    spans_close(spans, count > 1 ? (uint64_t)quantile(scratch, count, 0.5) : 0);
    for (size_t i = 0; i < count; i++) {
        points[i].masked = spans_overlap(spans, points[i].begin - points[i].idle, points[i].end);
        touched += points[i].masked;
        shadowed += points[i].disturbed;
    }
    for (size_t i = 0; i < count; i++)
        points[i].masked = (points[i].masked && touched <= count / 2) ||
                           (points[i].disturbed && shadowed <= count / 2);
}

static void derive_signals(struct reader *reader)
{
    struct series *series = &reader->series;
    float **measures = series->measures;
    mask(series, reader->notes->disturbed, measures[MEASURE_WORK]);
    for (size_t i = 0; i < series->count; i++) {
        const struct point *point = &series->points[i];
        struct enqueue enqueue = reader->enqueues[point->command % REMEMBERED_ENQUEUES];
        uint32_t name = symbol_of(point->name, 0);
        uint32_t shape = symbol_of(symbol_of(name, point->items), point->group_items);
        series->identities[IDENTITY_NAME][i] = name;
        series->identities[IDENTITY_SHAPE][i] = shape;
        series->identities[IDENTITY_SCALARS][i] =
            symbol_of(shape, enqueue.command == (uint32_t)point->command ? enqueue.scalars : 0);
        series->identities[IDENTITY_TRANSFER][i] = symbol_of(shape, point->bytes);
        measures[MEASURE_WORK][i] = logf(1.0f + point->items);
        measures[MEASURE_BYTES][i] = logf(1.0f + point->bytes);
        measures[MEASURE_DURATION][i] =
            point->timed && !point->masked ? logf(1.0f + (point->end - point->begin)) : NAN;
    }
    float typical = expf(quantile(measures[MEASURE_DURATION], series->count, 0.5));
    for (size_t i = 0; i < series->count; i++)
        measures[MEASURE_IDLENESS][i] =
            isnan(measures[MEASURE_DURATION][i]) ? NAN : logf(typical + series->points[i].idle);
}

bool series_advance(struct series *series, size_t done)
{
    struct reader *reader = (struct reader *)series;
    series->count -= done;
    memmove(series->points, series->points + done, series->count * sizeof *series->points);
    while (!series->is_last && series->count < WINDOW_LAUNCHES) {
        struct record *record = walk_next(reader->walk);
        if (!record)
            series->is_last = true;
        else if (record->schema->role == ROLE_COMMAND)
            read_command(reader, record);
        else if (role_is_call(record->schema->role))
            read_call(reader, record);
    }
    for (size_t i = 1; i < series->count; i++)
        if (series->points[i].launch < series->points[i - 1].launch) {
            qsort(series->points, series->count, sizeof *series->points, by_launch);
            break;
        }
    if (series->count)
        derive_signals(reader);
    return series->count;
}
