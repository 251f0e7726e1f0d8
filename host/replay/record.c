/* Decodes a work-group's record, the counterpart of kernels/coder.cl and kernels/pack.cl. */
#include "host/replay/machine.h"

#include <string.h>

enum { FEW_LANES = 3 };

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

static uint32_t *column_at(const struct replay *replay, size_t column)
{
    return replay->columns + column * 64 * replay->mask_words;
}

LANE_LOOPS static void open_streams(struct cursor *cursor, uint32_t *lengths, uint32_t *rests)
{
    struct replay *replay = cursor->replay;
    size_t items = replay->items, room = (size_t)64 * replay->mask_words;
    uint32_t *restrict at = arena_take_zeroed(replay, items * sizeof *at), any_length = 0;
    uint64_t *restrict bits = arena_take(replay, room * sizeof *bits);
    replay->streams = (struct streams){
        cursor->at, at,    lengths,
        bits,       rests, arena_take_zeroed(replay, items * sizeof *replay->streams.history)};
    uint32_t overfull = 0;
    for (size_t lane = 0; lane < items; lane++) {
        uint32_t length = lengths[lane], rest = rests[lane];
        any_length |= length;
        overfull |= rest == UINT32_MAX;
        bits[lane] = (length ? 0 : rest) + UINT64_C(1);
        rests[lane] = length ? rest : 0;
    }
    memset(bits + items, 0, (room - items) * sizeof *bits);
    if (overfull)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
    /* Each length becomes the stream's end. */
    for (size_t lane = 0; any_length && lane < items; lane++) {
        uint32_t words = lengths[lane] / 2;
        bool repeats = lengths[lane] % 2;
        if (repeats && (lane == 0 || lengths[lane - 1] - at[lane - 1] != words))
            replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
        at[lane] =
            repeats ? at[lane - 1] : (uint32_t)(take_words(cursor, words) - replay->streams.words);
        lengths[lane] = at[lane] + words;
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

    size_t filled = ct_whole_rows(replay->items), room = (size_t)64 * replay->mask_words;
    size_t own = program->probe_columns, columns = own + program->has_stream * CT_STREAM_COLUMNS;
    replay->columns = arena_take(replay, columns * room * sizeof *replay->columns);
    for (size_t column = 0; column < columns; column++) {
        read_column(&cursor, column_at(replay, column), filled);
        memset(column_at(replay, column) + filled, 0, (room - filled) * sizeof *replay->columns);
    }
    if (program->has_stream)
        open_streams(&cursor, column_at(replay, own + CT_STREAM_WORDS),
                     column_at(replay, own + CT_STREAM_REST));
    if (cursor.left)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
}

LANE_LOOPS bool record_consumed(const struct replay *replay, uint32_t first_lane, uint32_t end_lane)
{
    const struct streams *streams = &replay->streams;
    uint32_t left = 0;
    uint64_t bits_left = 0;
    for (size_t column = 0; column < replay->program->probe_columns; column++)
        for (size_t lane = first_lane; lane < end_lane; lane++)
            left |= column_at(replay, column)[lane];
    for (size_t lane = first_lane; replay->program->has_stream && lane < end_lane; lane++) {
        left |= (streams->at[lane] ^ streams->end[lane]) | streams->rest[lane];
        bits_left |= streams->bits[lane] ^ 1;
    }
    return !left && !bits_left;
}

/* Returns the lane's bits, of which there are then at least `count`. */
static uint64_t refill(struct replay *replay, size_t lane, uint64_t bits, uint32_t count)
{
    const struct streams *streams = &replay->streams;
    int fill = 63 - __builtin_clzll(bits);
    uint64_t more; /* less its leading 1, which replaces that of `bits` */
    if (streams->at[lane] < streams->end[lane]) {
        more = streams->words[streams->at[lane]++] + (uint64_t)UINT32_MAX;
    } else {
        more = streams->rest[lane];
        streams->rest[lane] = 0;
    }
    bits += more << fill;
    if (!(bits >> count))
        replay_stop(replay, CLTRAIL_REPLAY_MISMATCH);
    return bits;
}

IR_INLINE uint32_t take_bits(struct replay *replay, size_t lane, uint64_t *bits, uint32_t count)
{
    uint64_t held = *bits >> count ? *bits : refill(replay, lane, *bits, count);
    *bits = held >> count;
    return (uint32_t)(held & ((UINT64_C(1) << count) - 1));
}

IR_INLINE uint32_t take_delta(struct replay *replay, size_t lane, uint32_t slot)
{
    uint64_t bits = replay->streams.bits[lane];
    uint32_t length = take_bits(replay, lane, &bits, CT_LENGTH_BITS), zigzag = 0;
    if (length == CT_LENGTH_FULL)
        zigzag = take_bits(replay, lane, &bits, 32);
    else if (length)
        zigzag = take_bits(replay, lane, &bits, length - 1) | 1U << (length - 1);
    replay->streams.bits[lane] = bits;
    return replay->streams.history[lane][slot] += zigzag >> 1 ^ (0U - (zigzag & 1));
}

/* Where one lane's outcomes of a probe lie. */
union outcomes {
    uint32_t *column;
    uint64_t *bits;
};

/* Takes a lane's next outcome if `on` is 1. Where it has none at hand, it is stuck. */
IR_INLINE void take_outcome(enum ir_coding coding, union outcomes from, uint32_t shift,
                            uint32_t lane, uint32_t on, uint32_t *truth, uint32_t *stuck)
{
    uint32_t outcome;
    if (coding == IR_CODING_FLAG) {
        outcome = from.column[lane] >> shift & on;
        from.column[lane] ^= outcome << shift;
    } else if (coding == IR_CODING_COUNT) {
        *stuck |= ((from.column[lane] == CT_COUNT_LOST) & on) << lane;
        outcome = (from.column[lane] != 0) & on;
        from.column[lane] -= outcome;
    } else {
        uint32_t moves = (from.bits[lane] != 1) & on;
        *stuck |= (moves ^ on) << lane;
        outcome = (uint32_t)from.bits[lane] & moves;
        from.bits[lane] >>= moves;
    }
    *truth |= outcome << lane;
}

/* For the lanes of a mask that start at `first`, as a vector unless they are few. */
IR_INLINE uint32_t take_outcomes(struct replay *replay, const struct ir_probe *probe,
                                 enum ir_coding coding, size_t first, uint32_t lanes)
{
    union outcomes from;
    if (coding == IR_CODING_BITS)
        from.bits = replay->streams.bits + first;
    else
        from.column = column_at(replay, probe->where) + first;
    uint32_t truth = 0, stuck = 0, shift = probe->shift;
    if (__builtin_popcount(lanes) > FEW_LANES)
        for (uint32_t lane = 0; lane < 32; lane++)
            take_outcome(coding, from, shift, lane, lanes >> lane & 1, &truth, &stuck);
    else
        for (uint32_t left = lanes; left; left &= left - 1)
            take_outcome(coding, from, shift, (uint32_t)__builtin_ctz(left), 1, &truth, &stuck);
    if (coding == IR_CODING_COUNT && stuck)
        replay_stop(replay, CLTRAIL_REPLAY_INCOMPLETE);
    for (; stuck; stuck &= stuck - 1) {
        uint32_t lane = (uint32_t)__builtin_ctz(stuck);
        truth |= take_bits(replay, first + lane, &from.bits[lane], 1) << lane;
    }
    return coding == IR_CODING_COUNT && shift ? truth ^ lanes : truth;
}

LANE_LOOPS static void read_outcomes(struct replay *replay, const struct ir_probe *probe,
                                     uint64_t *truth)
{
    for (size_t word = 0; word < replay->mask_words; word++) {
        uint64_t all = 0, left = replay->mask[word];
        for (size_t first = 64 * word; left; left >>= 32, first += 32) {
            uint32_t lanes = (uint32_t)left;
            uint64_t part = probe->coding == IR_CODING_COUNT
                                ? take_outcomes(replay, probe, IR_CODING_COUNT, first, lanes)
                            : probe->coding == IR_CODING_FLAG
                                ? take_outcomes(replay, probe, IR_CODING_FLAG, first, lanes)
                                : take_outcomes(replay, probe, IR_CODING_BITS, first, lanes);
            all |= part << first % 64;
        }
        truth[word] = all;
    }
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
    uint32_t *column = column_at(replay, probe->where);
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
        uint32_t *high = column_at(replay, probe->where + 1) + active[i];
        out[i] |= (uint64_t)*high << 32;
        *high = 0;
    }
}

static void read_streams(struct replay *replay, const struct ir_probe *probe,
                         uint64_t *restrict out)
{
    struct ir_probe own = *probe;
    uint64_t *bits = replay->streams.bits;
    const uint16_t *active = replay->active;
    size_t count = replay->count;
    if (own.coding == IR_CODING_BITS) {
        for (size_t i = 0; i < count; i++)
            out[i] = take_bits(replay, active[i], &bits[active[i]], own.bits);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = take_delta(replay, active[i], own.where);
        if (own.bits > 32)
            out[i] |= (uint64_t)take_delta(replay, active[i], (own.where + 1) % CT_HISTORY) << 32;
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
    if (probe->coding == IR_CODING_COUNT ||
        (probe->bits == 1 &&
         (probe->coding == IR_CODING_FLAG || probe->coding == IR_CODING_BITS))) {
        read_outcomes(replay, probe, value_start_truth(replay, result));
        value_end_truth(replay, result);
        return;
    }
    int64_t *out = value_start_lanes(replay, result);
    if (probe->coding < IR_CODING_COUNT)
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
                                     uint64_t bias, uint32_t salt)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t scrambled = ct_scramble((uint64_t)values[i] + bias, salt);
        sum += ct_checksum_term(scrambled) * ct_lane_weight(lanes[i]);
    }
    return sum;
}

void run_check(struct replay *replay, const struct ir_instruction *in)
{
    const int64_t *values = value_lanes(replay, &replay->slots[in->operands[0]]);
    uint64_t bias = 0;
    if (in->op == IR_CHECK_POINTER && have_one_tag(values, replay->count)) {
        bias = pointer_address(replay, values[0]) - (uint64_t)values[0];
    } else if (in->op == IR_CHECK_POINTER) {
        for (uint32_t i = 0; i < replay->count; i++)
            replay->scratch[i] = (int64_t)pointer_address(replay, values[i]);
        values = replay->scratch;
    }
    replay->checksum -= sum_terms(values, replay->active, replay->count, bias, in->index);
}
