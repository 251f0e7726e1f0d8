/* Writes the chosen excerpts of a process as a trace of their own. */
#include "host/reader/extract.h"

#include "host/timeline/phases/choose.h"

#include <errno.h>
#include <math.h>

/* Encodes the records of one channel, in blocks of one thread and one weight. */
struct copier {
    struct trace_writer *writer;
    const struct source *source;
    struct encoder encoder;
    GHashTable *types; /* the index of each call's schema, plus 1 */
    double calls;      /* of the whole run, that the blocks so far do not yet count */
};

static void write_block(struct copier *copier)
{
    struct timeline_block *block = encoder_seal(&copier->encoder);
    if (!block)
        return;
    copier->calls += block->calls * copier->encoder.weight;
    double calls = MAX(round(copier->calls), 0);
    copier->calls -= calls;
    trace_write_channel(copier->writer, block->channel, block->tag, (uint64_t)calls, block->data,
                        block->size);
    free(block);
}

/* Times go back on the process's own clock. */
static uint64_t own_time(const struct copier *copier, uint64_t time)
{
    return time - copier->source->start + copier->source->origin;
}

static struct encoder *start(struct copier *copier, const struct record_type *type, uint32_t thread,
                             double weight, uint64_t begin, uint64_t end)
{
    struct encoder *encoder = &copier->encoder;
    if (encoder->block &&
        (encoder->thread != thread || encoder->weight != weight || encoder_is_full(encoder)))
        write_block(copier);
    encoder->thread = thread;
    encoder->weight = weight;
    if (!encoder_start(encoder, type, own_time(copier, begin), own_time(copier, end)))
        g_error("out of memory");
    return encoder;
}

static void copy_record(struct copier *copier, const struct record *record, double weight)
{
    const struct schema *schema = record->schema;
    size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(copier->types, schema->text));
    if (!index) {
        /* Indexes need only be distinct within a block. */
        if (g_hash_table_size(copier->types) == ENCODER_TYPE_LIMIT - ROLE_CALL) {
            write_block(copier);
            g_hash_table_remove_all(copier->types);
        }
        index = g_hash_table_size(copier->types) + 1;
        g_hash_table_insert(copier->types, g_strdup(schema->text), GSIZE_TO_POINTER(index));
    }
    struct record_type type = {ROLE_CALL + index - 1, schema->text};
    struct encoder *encoder =
        start(copier, &type, record->thread, weight, record->begin, record->end);
    encoder->calls -= !role_is_call(schema->role);
    record_encode_fields(record, encoder);
}

static const struct excerpt *find_excerpt(const GArray *excerpts, uint64_t key, bool by_launch)
{
    const struct excerpt *all = (const struct excerpt *)excerpts->data;
    guint low = 0, high = excerpts->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if ((by_launch ? all[middle].end_launch : all[middle].end_command) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < excerpts->len &&
                   (by_launch ? all[low].first_launch : all[low].first_command) <= key
               ? &all[low]
               : nullptr;
}

/* What comes before the first launch and after the last is kept as it is. 0 if it is left out. */
static double weight_at(const struct choice *choice, uint64_t command)
{
    if (command < choice->first_command || command > choice->last_command)
        return 1;
    const struct excerpt *excerpt = find_excerpt(choice->excerpts, command, false);
    return excerpt ? excerpt->weight : 0;
}

static void copy_launches(struct copier *copier, GArray *excerpts)
{
    const struct source *source = copier->source;
    uint64_t count = 0, done = 0;
    for (guint i = 0; i < excerpts->len; i++) {
        struct excerpt *excerpt = &g_array_index(excerpts, struct excerpt, i);
        excerpt->first_launch = MAX(excerpt->first_launch, done);
        excerpt->end_launch = done = MAX(excerpt->end_launch, excerpt->first_launch);
        excerpt->new_first_launch = count;
        count += excerpt->end_launch - excerpt->first_launch;
        for (uint64_t number = excerpt->first_launch;
             number < MIN(excerpt->end_launch, source->process->launch_count); number++) {
            const struct cltrail_launch *launch =
                cltrail_launch_open(source->trace, source_launch(source, number));
            if (!launch)
                g_error("out of memory");
            extract_launch(copier->writer, launch, excerpt->weight);
            cltrail_launch_close(launch);
        }
    }
}

/* Gives a field the launch's number in the new trace, and returns its excerpt. */
static const struct excerpt *renumber(const struct choice *choice, struct record_value *launch)
{
    const struct excerpt *excerpt = find_excerpt(choice->excerpts, launch->number, true);
    launch->number = excerpt ? excerpt->new_first_launch + (launch->number - excerpt->first_launch)
                             : CLTRAIL_NO_LAUNCH;
    return excerpt;
}

static void copy_commands(struct copier *copier, const struct choice *choice, struct walk *walk)
{
    for (struct record *record; (record = walk_next(walk));) {
        if (record->schema->role != ROLE_COMMAND)
            continue;
        double weight = weight_at(choice, record_number(record, FIELD_COMMAND_ID));
        if (command_kind(record) == KIND_KERNEL) {
            const struct excerpt *excerpt = renumber(choice, &record->values[FIELD_COMMAND_LAUNCH]);
            weight = excerpt ? excerpt->weight : 0;
        }
        for (unsigned i = FIELD_COMMAND_QUEUED; i <= FIELD_COMMAND_SUBMITTED; i++)
            record->values[i].number = own_time(copier, record->values[i].number);
        if (weight)
            copy_record(copier, record, weight);
    }
}

/* A call goes with the last command that was enqueued. Builds and failures are too rare to be
 * sampled. A range is kept whole or not at all, by where it begins. */
static void copy_calls(struct copier *copier, const struct choice *choice, struct walk *walk)
{
    g_autoptr(GHashTable) kept_ranges =
        g_hash_table_new(nullptr, nullptr); /* a stack of bits by thread */
    uint64_t command = 0;
    for (const struct record *record; (record = walk_next(walk));) {
        enum record_role role = record->schema->role;
        bool follows_last = command == choice->last_command;
        command = call_command(record) ? call_command(record) : command + follows_last;
        double weight = weight_at(choice, command);
        if (role == ROLE_BUILD || (role_is_call(role) && call_status(record)))
            weight = 1;
        if (role == ROLE_RANGE_BEGIN || role == ROLE_RANGE_END) {
            void *thread = GUINT_TO_POINTER(record->thread);
            size_t bits = GPOINTER_TO_SIZE(g_hash_table_lookup(kept_ranges, thread));
            weight = role == ROLE_RANGE_END ? (double)(bits & 1) : weight;
            bits = role == ROLE_RANGE_END ? bits >> 1 : bits << 1 | (weight > 0);
            if (g_hash_table_size(kept_ranges) < TABLE_LIMIT)
                g_hash_table_insert(kept_ranges, thread, GSIZE_TO_POINTER(bits));
        }
        if (weight)
            copy_record(copier, record, weight);
    }
}

static void copy_notes(struct copier *copier, const struct choice *choice, struct walk *walk)
{
    for (struct record *record; (record = walk_next(walk));) {
        if (record->schema->role == ROLE_DISTURBANCE)
            renumber(choice, &record->values[FIELD_DISTURBANCE_LAUNCH]);
        copy_record(copier, record, 1);
    }
}

static struct encoder *start_note(struct copier *copier, enum record_role role, uint64_t begin,
                                  uint64_t end)
{
    return start(copier, &(struct record_type){role, fixed_schemas[role]}, 0, 1, begin, end);
}

static void note_cuts(struct copier *copier, const struct choice *choice, const GArray *phases)
{
    uint64_t launch = 0, time = 0, last_end = 0;
    for (guint i = 0; i < phases->len; i++) {
        const struct phase *phase = &g_array_index(phases, struct phase, i);
        if (phase->process != copier->source->index)
            continue;
        time = last_end ? time : phase->begin;
        last_end = MAX(last_end, phase->end);
        struct encoder *note = start_note(copier, ROLE_PHASE, phase->begin, phase->end);
        encode_number(note, phase->first_launch);
        encode_number(note, phase->last_launch);
        encode_number(note, phase->period);
        encode_number(note, (uint64_t)phase->period_ns);
        encode_number(note, phase->iterations);
        encode_number(note, (uint64_t)lround(phase->confidence * 1000));
    }
    write_block(copier);
    for (guint i = 0; i < choice->excerpts->len; i++) {
        const struct excerpt *excerpt = &g_array_index(choice->excerpts, struct excerpt, i);
        if (excerpt->first_launch > launch && excerpt->begin > time && last_end)
            start_note(copier, ROLE_CUT, time, excerpt->begin);
        launch = excerpt->end_launch;
        time = excerpt->end;
    }
    if (last_end > time)
        start_note(copier, ROLE_CUT, time, last_end);
    write_block(copier);
}

static void copy_timeline(struct copier *copier, const struct choice *choice)
{
    static void (*const copy[])(struct copier *, const struct choice *,
                                struct walk *) = {[CHANNEL_CALLS] = copy_calls,
                                                  [CHANNEL_COMMANDS] = copy_commands,
                                                  [CHANNEL_NOTES] = copy_notes};
    for (enum timeline_channel channel = 0; channel <= CHANNEL_NOTES; channel++) {
        struct walk *walk = walk_new(copier->source, 1u << channel);
        copier->encoder.channel = channel;
        copy[channel](copier, choice, walk);
        write_block(copier);
        walk_free(walk);
    }
}

bool phases_extract(GArray *phases, const struct source *source, const struct notes *notes,
                    const char *directory, struct extraction *totals)
{
    g_autoptr(GArray) excerpts = g_array_new(FALSE, FALSE, sizeof(struct excerpt));
    struct choice choice = {.excerpts = excerpts, .totals = totals};
    phases_find(phases, source, notes, choose_excerpts, &choice);

    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autofree struct copier *copier = g_new0(struct copier, 1);
    copier->source = source;
    copier->types = types;
    if (!(copier->writer = extract_process(source->trace, source->index, directory)))
        return false;
    copy_launches(copier, excerpts);
    copy_timeline(copier, &choice);
    note_cuts(copier, &choice, phases);
    trace_writer_seal(copier->writer);
    int error = trace_writer_error(copier->writer);
    trace_writer_close(copier->writer);
    errno = error;
    return !error;
}
