/* Decodes a work-group's record, the counterpart of kernels/coder.cl and kernels/pack.cl. */
#include "host/replay/machine.h"

struct cursor {
    struct replay *replay;
    const uint32_t *at;
    size_t left;
};

static const uint32_t *take_words(struct cursor *cursor, size_t count)
{
    if (count > cursor->left)
        replay_stop(cursor->replay, CLTRAIL_REPLAY_DAMAGED);
    cursor->at += count;
    cursor->left -= count;
    return cursor->at - count;
}

LANE_LOOPS static void unpack(uint32_t *restrict values, const uint32_t *words, size_t rows,
                              uint32_t width, uint32_t base)
{
    uint32_t mask = (uint32_t)((UINT64_C(1) << width) - 1);
    for (size_t row = 0; row < rows; row++, values += CT_ROW) {
        const uint32_t *low = words + row * width / 32 * CT_ROW;
        uint32_t shift = row * width % 32;
        const uint32_t *high = shift + width > 32 ? low + CT_ROW : low;
        for (size_t i = 0; i < CT_ROW; i++)
            values[i] = ((low[i] >> shift | high[i] << 1 << (31 - shift)) & mask) + base;
    }
}

static void read_fields(struct cursor *cursor, uint32_t *values, size_t count, uint32_t width,
                        uint32_t base)
{
    static const uint32_t zeros[CT_ROW];
    const uint32_t *words = take_words(cursor, ct_field_words(count / CT_ROW, width));
    unpack(values, width ? words : zeros, count / CT_ROW, width, base);
}

/* `count` is in whole rows. */
static void read_column(struct cursor *cursor, uint32_t *values, size_t count)
{
    const uint32_t *head = take_words(cursor, CT_COLUMN_HEAD_WORDS);
    uint32_t width = head[0] & CT_COLUMN_WIDTH_MASK, base = head[1];
    bool delta = head[0] & CT_COLUMN_DELTA, sparse = head[0] & CT_COLUMN_SPARSE;
    if (width > 32 || (delta && sparse))
        replay_stop(cursor->replay, CLTRAIL_REPLAY_DAMAGED);
    if (sparse) {
        uint32_t *others = cursor->replay->scratch_tags, present = 0;
        read_fields(cursor, values, count, 1, 0);
        for (size_t i = 0; i < count; i++)
            present += values[i];
        read_fields(cursor, others, ct_whole_rows(present), width, base);
        for (size_t i = 0; i < count; i++) {
            uint32_t is_present = values[i];
            values[i] = *others & (0 - is_present);
            others += is_present;
        }
        return;
    }
    uint32_t sum = delta ? *take_words(cursor, 1) : 0;
    read_fields(cursor, values, count, width, base);
    for (size_t i = 0; delta && i < count; i++)
        values[i] = sum += values[i];
}

static void open_streams(struct cursor *cursor, const uint32_t *lengths, const uint32_t *rests)
{
    struct replay *replay = cursor->replay;
    replay->streams = arena_take(replay, replay->items * sizeof *replay->streams);
    const uint32_t *start = nullptr;
    for (uint32_t lane = 0; lane < replay->items; lane++) {
        uint32_t words = lengths[lane] / 2;
        bool repeats = lengths[lane] % 2;
        if (rests[lane] == UINT32_MAX || (repeats && (lane == 0 || lengths[lane - 1] / 2 != words)))
            replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
        start = repeats ? start : take_words(cursor, words);
        replay->streams[lane] =
            (struct lane_stream){.at = start, .end = start + words, .rest = rests[lane] + 1};
    }
}

void record_open(struct replay *replay, const uint32_t *record, size_t words)
{
    const struct ir_program *program = replay->program;
    struct cursor cursor = {replay, record, words};
    if (replay->launch->checked)
        replay->checksum = *take_words(&cursor, 1);
    replay->base_count = program->bases[replay->launch->checked];
    replay->bases = take_words(&cursor, 2 * (size_t)replay->base_count);

    size_t items = replay->items;
    size_t columns = program->probe_columns + program->has_stream * CT_STREAM_COLUMNS;
    replay->columns = arena_take(replay, (columns * items + CT_ROW) * sizeof *replay->columns);
    for (size_t column = 0; column < columns; column++)
        read_column(&cursor, replay->columns + column * items, ct_whole_rows(items));
    if (program->has_stream) {
        const uint32_t *own = replay->columns + program->probe_columns * items;
        open_streams(&cursor, own + CT_STREAM_WORDS * items, own + CT_STREAM_REST * items);
    }
    if (cursor.left)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
}

bool record_consumed(const struct replay *replay, uint32_t first_lane, uint32_t end_lane)
{
    uint32_t left = 0;
    for (size_t column = 0; column < replay->program->probe_columns; column++)
        for (size_t lane = first_lane; lane < end_lane; lane++)
            left |= replay->columns[column * replay->items + lane];
    for (size_t lane = first_lane; replay->program->has_stream && lane < end_lane; lane++) {
        const struct lane_stream *stream = &replay->streams[lane];
        left |= (stream->at != stream->end) | (stream->rest ^ 1) | stream->fill;
    }
    return !left;
}

static void refill(struct replay *replay, struct lane_stream *stream, uint32_t count)
{
    if (stream->at < stream->end) {
        stream->bits |= (uint64_t)*stream->at++ << stream->fill;
        stream->fill += 32;
        return;
    }
    uint32_t length = 31 - (uint32_t)__builtin_clz(stream->rest);
    stream->bits |= (uint64_t)(stream->rest ^ 1U << length) << stream->fill;
    stream->fill += length;
    stream->rest = 1;
    if (stream->fill < count)
        replay_stop(replay, CLTRAIL_REPLAY_MISMATCH);
}

IR_INLINE uint32_t take_bits(struct replay *replay, struct lane_stream *stream, uint32_t count)
{
    if (stream->fill < count)
        refill(replay, stream, count);
    uint32_t value = (uint32_t)(stream->bits & ((UINT64_C(1) << count) - 1));
    stream->bits >>= count;
    stream->fill -= count;
    return value;
}

IR_INLINE uint32_t take_delta(struct replay *replay, struct lane_stream *stream, uint32_t slot)
{
    uint32_t length = take_bits(replay, stream, CT_LENGTH_BITS), zigzag = 0;
    if (length == CT_LENGTH_FULL)
        zigzag = take_bits(replay, stream, 32);
    else if (length)
        zigzag = take_bits(replay, stream, length - 1) | 1U << (length - 1);
    return stream->history[slot] += zigzag >> 1 ^ (0U - (zigzag & 1));
}

LANE_LOOPS static void take_all(uint64_t *restrict out, uint32_t *column, size_t count,
                                uint32_t mask, uint32_t shift)
{
    for (size_t i = 0; i < count; i++) {
        out[i] = (column[i] & mask) >> shift;
        column[i] &= ~mask;
    }
}

static void read_columns(struct replay *replay, const struct ir_probe *probe, uint64_t *out)
{
    uint32_t *column = replay->columns + (size_t)probe->where * replay->items;
    const uint16_t *active = replay->active;
    bool whole = probe->coding == IR_CODING_COLUMN;
    uint32_t shift = whole ? 0 : probe->shift;
    uint32_t mask = whole ? UINT32_MAX : UINT32_MAX >> (32 - probe->bits) << shift;
    if (replay->count == replay->items) {
        take_all(out, column, replay->count, mask, shift);
    } else {
        for (size_t i = 0, count = replay->count; i < count; i++) {
            out[i] = (column[active[i]] & mask) >> shift;
            column[active[i]] &= ~mask;
        }
    }
    for (size_t i = 0; probe->bits > 32 && i < replay->count; i++) {
        out[i] |= (uint64_t)column[replay->items + active[i]] << 32;
        column[replay->items + active[i]] = 0;
    }
}

static void read_counts(struct replay *replay, const struct ir_probe *probe, uint64_t *out)
{
    uint32_t *column = replay->columns + (size_t)probe->where * replay->items;
    const uint16_t *active = replay->active;
    bool lost = false, last = probe->shift;
    for (size_t i = 0, count = replay->count; i < count; i++) {
        uint32_t left = column[active[i]];
        lost |= left == CT_COUNT_LOST;
        out[i] = (left != 0) ^ last;
        column[active[i]] = left - (left != 0);
    }
    if (lost)
        replay_stop(replay, CLTRAIL_REPLAY_INCOMPLETE);
}

static void read_streams(struct replay *replay, const struct ir_probe *probe,
                         uint64_t *restrict out)
{
    struct ir_probe own = *probe;
    struct lane_stream *streams = replay->streams;
    const uint16_t *active = replay->active;
    size_t count = replay->count;
    if (own.coding == IR_CODING_BITS) {
        for (size_t i = 0; i < count; i++)
            out[i] = take_bits(replay, &streams[active[i]], own.bits);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = take_delta(replay, &streams[active[i]], own.where);
        if (own.bits > 32)
            out[i] |=
                (uint64_t)take_delta(replay, &streams[active[i]], (own.where + 1) % CT_HISTORY)
                << 32;
    }
}

/* Wraps the values to their type, and says whether they are all equal. */
LANE_LOOPS static bool settle(enum ir_type type, int64_t *lanes, size_t count)
{
    int64_t first = ir_wrap(type, (uint64_t)lanes[0]), difference = 0;
    for (size_t i = 0; i < count; i++) {
        lanes[i] = ir_wrap(type, (uint64_t)lanes[i]);
        difference |= lanes[i] ^ first;
    }
    return !difference;
}

void run_probe(struct replay *replay, const struct ir_instruction *in)
{
    const struct ir_probe *probe = &replay->program->probes[in->index];
    struct value *result = &replay->slots[in->slot];
    if (!replay->has_record)
        replay_stop(replay, CLTRAIL_REPLAY_INCOMPLETE);
    int64_t *out = value_start_lanes(replay, result);
    if (probe->coding == IR_CODING_COUNT)
        read_counts(replay, probe, (uint64_t *)out);
    else if (probe->coding < IR_CODING_COUNT)
        read_columns(replay, probe, (uint64_t *)out);
    else
        read_streams(replay, probe, (uint64_t *)out);
    for (uint32_t i = 0; probe->space != CLTRAIL_SPACE_NONE && i < replay->count; i++)
        out[i] = resolve_address(replay, probe->space, (uint64_t)out[i]);
    if (settle(in->type, out, replay->count)) {
        set_uniform(result, out[0]);
        result->has_lanes = true;
    }
}

LANE_LOOPS static uint32_t sum_terms(const int64_t *values, const uint16_t *lanes, size_t count,
                                     uint32_t salt)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t scrambled = ct_scramble(values[i], salt);
        sum += ct_checksum_term(scrambled) * ct_lane_weight(lanes[i]);
    }
    return sum;
}

void run_check(struct replay *replay, const struct ir_instruction *in)
{
    const int64_t *values = value_lanes(replay, &replay->slots[in->operands[0]]);
    if (in->op == IR_CHECK_POINTER) {
        for (uint32_t i = 0; i < replay->count; i++)
            replay->scratch[i] = (int64_t)pointer_address(replay, values[i]);
        values = replay->scratch;
    }
    replay->checksum -= sum_terms(values, replay->active, replay->count, in->index);
}
