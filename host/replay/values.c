/* Values in their two forms, affine and lane by lane, and the variables that hold them. */
#include "host/replay/machine.h"

#include <string.h>

static int64_t *lane_storage(struct replay *replay, struct value *value)
{
    if (!value->lanes)
        value->lanes = arena_take(replay, replay->items * sizeof *value->lanes);
    return value->lanes;
}

int64_t *value_start_lanes(struct replay *replay, struct value *value)
{
    value->is_affine = value->has_faults = false;
    value->has_lanes = true;
    value->fault = 0;
    return lane_storage(replay, value);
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

const int64_t *value_lanes(struct replay *replay, struct value *value)
{
    if (!value->has_lanes) {
        if (is_uniform(value))
            fill(lane_storage(replay, value), replay->count, value->affine.base);
        else if (replay->count == replay->items)
            expand_all(replay, &value->affine, lane_storage(replay, value));
        else
            expand_active(replay, &value->affine, lane_storage(replay, value));
        value->has_lanes = true;
    }
    return value->lanes;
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
    __int128 low = base, high = base;
    struct affine affine;
    for (int d = 0; d < 3; d++) {
        affine.step[d] = replay->size[d] > 1 ? step[d] : 0;
        __int128 span = (__int128)step[d] * (replay->size[d] - 1);
        *(span < 0 ? &low : &high) += span;
    }
    affine.base = (int64_t)base;
    affine.low = ir_wrap(type, (uint64_t)low);
    affine.high = ir_wrap(type, (uint64_t)high);
    if (affine.low != low || affine.high != high)
        return false;
    set_uniform(value, 0);
    value->affine = affine;
    return true;
}

void variable_get(struct replay *replay, struct value *result, const struct value *variable)
{
    const uint16_t *active = replay->active;
    size_t count = replay->count;
    if (variable->is_affine) {
        set_uniform(result, 0);
        result->affine = variable->affine;
    } else if (count == replay->items) {
        memcpy(value_start_lanes(replay, result), variable->lanes, count * sizeof(int64_t));
    } else {
        int64_t *restrict out = value_start_lanes(replay, result);
        const int64_t *lanes = variable->lanes;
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

void variable_set(struct replay *replay, struct value *variable, struct value *value)
{
    size_t count = replay->count;
    /* No inactive lane has a value to keep. */
    bool replaces =
        count == replay->items || variable->owner == 0 || variable->owner == replay->lane_set;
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
    if (count == replay->items) {
        memcpy(out, lanes, count * sizeof *out);
    } else {
        if (variable->is_affine)
            expand_all(replay, &variable->affine, out);
        const uint16_t *active = replay->active;
        for (size_t i = 0; i < count; i++)
            out[active[i]] = lanes[i];
    }
    variable->is_affine = false;
}
