/* Which lanes are active, and where the others wait. */
#include "host/replay/machine.h"

#include <stdlib.h>
#include <string.h>

/* Most groups have the size of the last. */
static void number_lanes(struct replay *replay)
{
    if (replay->all_lanes && !memcmp(replay->numbered, replay->size, sizeof replay->size))
        return;
    size_t items = replay->items;
    free(replay->all_lanes);
    if (!(replay->all_lanes = malloc(4 * items * sizeof *replay->all_lanes)))
        replay_stop(replay, CLTRAIL_REPLAY_NO_MEMORY);
    memcpy(replay->numbered, replay->size, sizeof replay->size);
    for (int d = 0; d < 3; d++)
        replay->local_id[d] = replay->all_lanes + (d + 1) * items;
    size_t lane = 0;
    for (uint32_t z = 0; z < replay->size[2]; z++) {
        for (uint32_t y = 0; y < replay->size[1]; y++) {
            for (uint32_t x = 0; x < replay->size[0]; x++, lane++) {
                replay->all_lanes[lane] = (uint16_t)lane;
                replay->local_id[0][lane] = (uint16_t)x;
                replay->local_id[1][lane] = (uint16_t)y;
                replay->local_id[2][lane] = (uint16_t)z;
            }
        }
    }
}

static void activate_all(struct replay *replay)
{
    replay->count = replay->items;
    memcpy(replay->active, replay->all_lanes, replay->count * sizeof *replay->active);
}

void lanes_start(struct replay *replay, uint32_t lane)
{
    size_t items = replay->items, blocks = replay->program->kernel.block_count;
    number_lanes(replay);
    replay->active = arena_take(replay, (items + CT_ROW) * sizeof *replay->active);
    replay->waiting =
        arena_take_zeroed(replay, (items < blocks ? items : blocks) * sizeof *replay->waiting);
    replay->waiting_count = 0;
    replay->lane_set = 1;
    activate_all(replay);
    if (lane == REPLAY_ALL_LANES)
        return;
    if (lane >= items)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
    replay->active[0] = (uint16_t)lane;
    replay->count = 1;
}

/* Returns the map in which to mark `count` more lanes as waiting at a block. Entries past the last
 * keep their maps, clear. */
static uint8_t *wait_at(struct replay *replay, uint32_t block, uint32_t count)
{
    struct waiting *waiting = replay->waiting;
    uint32_t at = replay->waiting_count;
    while (at > 0 && waiting[at - 1].block < block)
        at--;
    if (at > 0 && waiting[at - 1].block == block) {
        waiting[at - 1].count += count;
        return waiting[at - 1].map;
    }
    uint8_t *map = waiting[replay->waiting_count].map;
    if (!map)
        map = arena_take_zeroed(replay, ct_whole_rows((size_t)replay->items));
    memmove(&waiting[at + 1], &waiting[at], (replay->waiting_count++ - at) * sizeof *waiting);
    waiting[at] = (struct waiting){block, count, map};
    return map;
}

/* For each byte, the positions of its set bits. */
static uint16_t positions[256][CT_ROW];

__attribute__((constructor)) static void list_positions(void)
{
    for (unsigned mask = 0; mask < 256; mask++)
        for (unsigned bit = 0, count = 0; bit < CT_ROW; bit++)
            if (mask >> bit & 1)
                positions[mask][count++] = (uint16_t)bit;
}

/* Lists the marked lanes a row at a time, and so writes up to a row past the last. */
LANE_LOOPS static void list_lanes(uint16_t *restrict out, const uint8_t *map, uint32_t count)
{
    const uint64_t low_bits_to_top_byte = 0x0102040810204080, sum_to_top_byte = 0x0101010101010101;
    for (size_t first = 0, listed = 0; listed < count; first += CT_ROW) {
        uint64_t marks;
        memcpy(&marks, map + first, sizeof marks);
        const uint16_t *row = positions[marks * low_bits_to_top_byte >> 56];
        uint16_t lanes[CT_ROW];
        for (size_t i = 0; i < CT_ROW; i++)
            lanes[i] = (uint16_t)(row[i] + first);
        memcpy(out + listed, lanes, sizeof lanes);
        listed += marks * sum_to_top_byte >> 56;
    }
}

uint32_t lanes_resume(struct replay *replay)
{
    struct waiting *waiting = &replay->waiting[--replay->waiting_count];
    if (waiting->count == replay->items)
        activate_all(replay);
    else
        list_lanes(replay->active, waiting->map, replay->count = waiting->count);
    memset(waiting->map, 0, replay->items);
    replay->lane_set++;
    return waiting->block;
}

uint32_t lanes_go_to(struct replay *replay, uint32_t block)
{
    if (!replay->waiting_count || block < replay->waiting[replay->waiting_count - 1].block)
        return block;
    uint8_t *restrict map = wait_at(replay, block, replay->count);
    const uint16_t *active = replay->active;
    for (size_t i = 0, count = replay->count; i < count; i++)
        map[active[i]] = 1;
    return lanes_resume(replay);
}

LANE_LOOPS static size_t count_true(const int64_t *outcomes, size_t count)
{
    size_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += outcomes[i] != 0;
    return sum;
}

uint32_t lanes_branch(struct replay *replay, const struct ir_instruction *in)
{
    struct value *condition = &replay->slots[in->operands[0]];
    uint32_t targets[2] = {(uint32_t)in->immediate, in->index};
    if (is_uniform(condition))
        return lanes_go_to(replay, targets[condition->affine.base != 0]);
    const int64_t *outcomes = value_lanes(replay, condition);
    size_t count = replay->count, taken = count_true(outcomes, count);
    if (taken == 0 || taken == count || targets[0] == targets[1])
        return lanes_go_to(replay, targets[taken != 0]);

    bool lower = targets[1] < targets[0];
    replay->count = (uint32_t)(lower ? taken : count - taken);
    replay->lane_set++;
    uint8_t *restrict map = wait_at(replay, targets[!lower], (uint32_t)count - replay->count);
    uint16_t *active = replay->active;
    for (size_t i = 0, stay = 0; i < count; i++) {
        uint16_t lane = active[i];
        bool leaves = (outcomes[i] != 0) != lower;
        active[stay] = lane;
        map[lane] = leaves;
        stay += !leaves;
    }
    return lanes_go_to(replay, targets[lower]);
}
