/* Values in their forms: affine, lane by lane, and as a mask; and the variables that hold them. */
#include "host/replay/machine.h"

#include <string.h>

static int64_t *lane_storage(struct replay *replay, struct value *value)
{
    if (!value->storage)
        value->storage = arena_take(replay, replay->items * sizeof *value->storage);
    value->lanes = value->storage;
    return value->storage;
}

static uint64_t *truth_storage(struct replay *replay, struct value *value)
{
    if (!value->truth)
        value->truth = arena_take(replay, replay->mask_words * sizeof *value->truth);
    return value->truth;
}

static void start(struct value *value, bool as_lanes)
{
    value->is_affine = value->has_faults = false;
    value->has_lanes = as_lanes;
    value->has_truth = !as_lanes;
    value->fault = 0;
}

int64_t *value_start_lanes(struct replay *replay, struct value *value)
{
    start(value, true);
    return lane_storage(replay, value);
}

uint64_t *value_start_truth(struct replay *replay, struct value *value)
{
    start(value, false);
    return truth_storage(replay, value);
}

LANE_LOOPS void value_end_truth(const struct replay *replay, struct value *value)
{
    uint32_t count = 0;
    for (size_t word = 0; word < replay->mask_words; word++)
        count += (uint32_t)__builtin_popcountll(value->truth[word]);
    value->true_count = count;
    if (count == 0 || count == replay->count)
        set_uniform(value, count != 0);
}

/* Whether rows follow on evenly, so that the value is affine in the lane's number too. */
static bool is_linear(const struct replay *replay, const struct affine *affine)
{
    bool linear = true;
    for (uint64_t d = 1, lanes = replay->size[0]; d < 3; lanes *= replay->size[d++])
        linear &=
            replay->size[d] == 1 || (uint64_t)affine->step[d] == (uint64_t)affine->step[0] * lanes;
    return linear;
}

/* Each row is the first plus a constant. */
LANE_LOOPS static void expand_all(const struct replay *replay, const struct affine *affine,
                                  int64_t *out)
{
    size_t width = is_linear(replay, affine) ? replay->items : replay->size[0];
    uint64_t value = (uint64_t)affine->base, step = (uint64_t)affine->step[0];
    for (size_t x = 0; x < width; x++, value += step)
        out[x] = (int64_t)value;
    for (size_t d = 1, done = width; done < replay->items; d++) {
        /* Doubling what is done keeps the loops long. */
        size_t unit = done, end = done * replay->size[d];
        for (; done < end; done = 2 * done < end ? 2 * done : end) {
            uint64_t shift = (uint64_t)affine->step[d] * (done / unit);
            int64_t *restrict rest = out + done;
            for (size_t i = 0, count = done < end - done ? done : end - done; i < count; i++)
                rest[i] = (int64_t)((uint64_t)out[i] + shift);
        }
    }
}

LANE_LOOPS static void fill(int64_t *out, size_t count, int64_t value)
{
    for (size_t i = 0; i < count; i++)
        out[i] = value;
}

LANE_LOOPS static void expand_active(const struct replay *replay, const struct affine *affine,
                                     int64_t *restrict out)
{
    const uint16_t *active = replay->active;
    size_t count = replay->count;
    uint64_t base = (uint64_t)affine->base, step = (uint64_t)affine->step[0];
    if (is_linear(replay, affine)) {
        for (size_t i = 0; i < count; i++)
            out[i] = (int64_t)(base + step * active[i]);
        return;
    }
    const uint16_t *x = replay->local_id[0], *y = replay->local_id[1], *z = replay->local_id[2];
    for (size_t i = 0; i < count; i++)
        out[i] = (int64_t)(base + step * x[active[i]] + (uint64_t)affine->step[1] * y[active[i]] +
                           (uint64_t)affine->step[2] * z[active[i]]);
}

LANE_LOOPS static void expand_truth(const struct replay *replay, const uint64_t *truth,
                                    int64_t *restrict out)
{
    const uint16_t *active = replay->active;
    for (size_t word = 0; word < replay->mask_words; word++) {
        size_t count = (size_t)__builtin_popcountll(replay->mask[word]);
        uint64_t bits = truth[word];
        for (size_t i = 0; i < count; i++)
            out[i] = (int64_t)(bits >> (uint64_t)active[i] % 64 & 1);
        out += count;
        active += count;
    }
}

const int64_t *value_lanes(struct replay *replay, struct value *value)
{
    if (value->has_lanes)
        return value->lanes;
    if (!value->is_affine)
        expand_truth(replay, value->truth, lane_storage(replay, value));
    else if (is_uniform(value) && (uint64_t)value->affine.base <= 1)
        value->lanes = value->affine.base ? replay->ones : replay->zeros;
    else if (is_uniform(value))
        fill(lane_storage(replay, value), replay->count, value->affine.base);
    else if (replay->count == replay->items)
        expand_all(replay, &value->affine, lane_storage(replay, value));
    else
        expand_active(replay, &value->affine, lane_storage(replay, value));
    value->has_lanes = true;
    return value->lanes;
}

/* Returns how many are. */
LANE_LOOPS static uint32_t mark_true(const struct replay *replay, const int64_t *lanes,
                                     uint64_t *truth)
{
    const uint16_t *active = replay->active;
    uint32_t total = 0;
    for (size_t word = 0; word < replay->mask_words; word++) {
        size_t count = (size_t)__builtin_popcountll(replay->mask[word]);
        uint64_t bits = 0;
        if (count == 64)
            for (size_t i = 0; i < 64; i++)
                bits |= (uint64_t)(lanes[i] != 0) << i;
        else
            for (size_t i = 0; i < count; i++)
                bits |= (uint64_t)(lanes[i] != 0) << (uint64_t)active[i] % 64;
        truth[word] = bits;
        total += (uint32_t)__builtin_popcountll(bits);
        lanes += count;
        active += count;
    }
    return total;
}

const uint64_t *value_truth(struct replay *replay, struct value *value)
{
    if (is_uniform(value))
        return value->affine.base ? replay->mask : (const uint64_t *)replay->zeros;
    if (!value->has_truth)
        value->true_count =
            mark_true(replay, value_lanes(replay, value), truth_storage(replay, value));
    value->has_truth = true;
    return value->truth;
}

static void spread_faults(struct replay *replay, struct value *value, uint32_t count)
{
    if (value->has_faults)
        return;
    if (!value->faults)
        value->faults = arena_take(replay, replay->items * sizeof *value->faults);
    for (uint32_t i = 0; i < count; i++)
        value->faults[i] = value->fault;
    value->has_faults = true;
    value->fault = 0;
}

void value_set_fault(struct replay *replay, struct value *value, uint32_t i, uint32_t fault)
{
    spread_faults(replay, value, replay->count);
    value->faults[i] = fault;
}

/* Fails unless every lane of the group, active or not, gets a value of the type without wrapping.
 * U64 is taken as I64, whose bits are the same. */
bool value_set_affine(const struct replay *replay, struct value *value, enum ir_type type,
                      __int128 base, const int64_t step[3])
{
    int64_t low = (int64_t)base, high = low;
    bool wraps = low != base;
    for (uint32_t d = 0; d < replay->dimensions; d++) {
        int64_t span;
        wraps |= ckd_mul(&span, step[d], (int64_t)replay->size[d] - 1);
        wraps |= ckd_add(&low, low, span < 0 ? span : 0);
        wraps |= ckd_add(&high, high, span < 0 ? 0 : span);
    }
    if (wraps || ir_wrap(type, (uint64_t)low) != low || ir_wrap(type, (uint64_t)high) != high)
        return false;
    set_uniform(value, (int64_t)base);
    value->affine.low = low;
    value->affine.high = high;
    for (uint32_t d = 0; d < replay->dimensions; d++)
        value->affine.step[d] = replay->size[d] > 1 ? step[d] : 0;
    return true;
}

void run_get(struct replay *replay, const struct ir_instruction *in)
{
    const struct value *variable = &replay->variables[in->index];
    struct value *result = &replay->slots[in->slot];
    const uint16_t *active = replay->active;
    const int64_t *lanes = variable->storage;
    size_t count = replay->count;
    if (variable->is_affine) {
        set_uniform(result, 0);
        result->affine = variable->affine;
    } else if (count == replay->items && in->shares_lanes) {
        start(result, true);
        result->lanes = lanes;
    } else {
        int64_t *restrict out = value_start_lanes(replay, result);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            out[i] = lanes[active[i]];
    }
    result->fault = variable->fault;
    for (uint32_t i = 0; variable->has_faults && i < count; i++)
        if (variable->faults[active[i]])
            value_set_fault(replay, result, i, variable->faults[active[i]]);
}

static void set_variable_faults(struct replay *replay, struct value *variable,
                                const struct value *value, bool replaces)
{
    if (!value->has_faults &&
        (replaces || (!variable->has_faults && variable->fault == value->fault))) {
        variable->has_faults = false;
        variable->fault = value->fault;
        return;
    }
    spread_faults(replay, variable, replay->items);
    for (uint32_t i = 0; i < replay->count; i++)
        variable->faults[replay->active[i]] = fault_at(value, i);
}

void run_set(struct replay *replay, const struct ir_instruction *in)
{
    struct value *variable = &replay->variables[in->index];
    struct value *value = &replay->slots[in->operands[0]];
    size_t count = replay->count;
    /* No inactive lane has a value to keep. */
    bool replaces =
        !replay->waiting_count || variable->owner == 0 || variable->owner == replay->lane_set ||
        replay->waiting[replay->waiting_count - 1].block > replay->program->last_live[in->index];
    variable->owner = replaces ? replay->lane_set : UINT64_MAX;
    set_variable_faults(replay, variable, value, replaces);

    if (value->is_affine && replaces) {
        variable->is_affine = true;
        variable->affine = value->affine;
        return;
    }
    if (value->is_affine && variable->is_affine &&
        !memcmp(&value->affine, &variable->affine, sizeof value->affine))
        return;
    const int64_t *lanes = value_lanes(replay, value);
    int64_t *restrict out = lane_storage(replay, variable);
    if (count == replay->items && in->shares_lanes && lanes == value->storage) {
        variable->storage = value->storage;
        value->storage = out;
    } else if (count == replay->items) {
        memmove(out, lanes, count * sizeof *out);
    } else {
        if (variable->is_affine)
            expand_all(replay, &variable->affine, out);
        const uint16_t *active = replay->active;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            out[active[i]] = lanes[i];
    }
    variable->is_affine = false;
}
