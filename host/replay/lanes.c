/* Which lanes are active, and where the others wait. */
#include "host/replay/machine.h"

#include <stdlib.h>
#include <string.h>

/* Most groups have the size of the last. */
static void number_lanes(struct replay *replay)
{
    if (replay->zeros && !memcmp(replay->numbered, replay->size, sizeof replay->size))
        return;
    size_t items = replay->items;
    free(replay->zeros);
    if (!(replay->zeros = calloc(items, 2 * sizeof(int64_t) + 4 * sizeof(uint16_t))))
        replay_stop(replay, CLTRAIL_REPLAY_NO_MEMORY);
    replay->ones = replay->zeros + items;
    replay->all_lanes = (uint16_t *)(replay->ones + items);
    memcpy(replay->numbered, replay->size, sizeof replay->size);
    for (int d = 0; d < 3; d++)
        replay->local_id[d] = replay->all_lanes + (d + 1) * items;
    size_t lane = 0;
    for (uint32_t z = 0; z < replay->size[2]; z++) {
        for (uint32_t y = 0; y < replay->size[1]; y++) {
            for (uint32_t x = 0; x < replay->size[0]; x++, lane++) {
                replay->ones[lane] = 1;
                replay->all_lanes[lane] = (uint16_t)lane;
                replay->local_id[0][lane] = (uint16_t)x;
                replay->local_id[1][lane] = (uint16_t)y;
                replay->local_id[2][lane] = (uint16_t)z;
            }
        }
    }
}

static void activate(struct replay *replay, uint32_t count)
{
    replay->count = count;
    replay->active = count == replay->items ? replay->all_lanes : nullptr;
    replay->lane_set++;
}

static uint64_t *new_mask(struct replay *replay)
{
    return arena_take_zeroed(replay, replay->mask_words * sizeof(uint64_t));
}

void lanes_start(struct replay *replay, uint32_t lane)
{
    size_t items = replay->items, blocks = replay->program->kernel.block_count;
    if (lane != REPLAY_ALL_LANES && lane >= items)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
    number_lanes(replay);
    replay->mask = new_mask(replay);
    replay->list = arena_take(replay, (items + CT_ROW) * sizeof *replay->list);
    replay->waiting =
        arena_take_zeroed(replay, (items < blocks ? items : blocks) * sizeof *replay->waiting);
    replay->waiting_count = 0;
    replay->lane_set = 0;
    if (lane == REPLAY_ALL_LANES) {
        memset(replay->mask, UINT8_MAX, replay->mask_words * sizeof *replay->mask);
        replay->mask[replay->mask_words - 1] >>= -items % 64;
    } else {
        replay->mask[lane / 64] = UINT64_C(1) << lane % 64;
    }
    activate(replay, lane == REPLAY_ALL_LANES ? replay->items : 1);
}

/* Returns the mask in which to mark `count` more lanes as waiting at a block. Entries past the last
 * keep their masks, clear. */
static uint64_t *wait_at(struct replay *replay, uint32_t block, uint32_t count)
{
    struct waiting *waiting = replay->waiting;
    uint32_t at = replay->waiting_count;
    while (at > 0 && waiting[at - 1].block < block)
        at--;
    if (at > 0 && waiting[at - 1].block == block) {
        waiting[at - 1].count += count;
        return waiting[at - 1].mask;
    }
    struct waiting moved = {block, count, waiting[replay->waiting_count].mask};
    uint64_t *mask = moved.mask = moved.mask ? moved.mask : new_mask(replay);
    for (replay->waiting_count++; at < replay->waiting_count; at++) {
        struct waiting next = waiting[at];
        waiting[at] = moved;
        moved = next;
    }
    return mask;
}

typedef uint16_t lane_row __attribute__((vector_size(CT_ROW * sizeof(uint16_t))));

/* For each byte, the positions of its set bits. */
static lane_row positions[256];

__attribute__((constructor)) static void list_positions(void)
{
    for (unsigned mask = 0; mask < 256; mask++)
        for (unsigned bit = 0, count = 0; bit < CT_ROW; bit++)
            if (mask >> bit & 1)
                positions[mask][count++] = (uint16_t)bit;
}

/* It lists a row at a time, and so writes up to a row past the last. */
LANE_LOOPS void lanes_list(struct replay *replay)
{
    if (replay->active)
        return;
    uint16_t *out = replay->list;
    for (size_t word = 0; word < replay->mask_words; word++) {
        uint64_t marks = replay->mask[word];
        if (!marks)
            continue;
        for (size_t first = 64 * word, row = 0; row < 64 / CT_ROW; row++, first += CT_ROW) {
            uint8_t own = (uint8_t)(marks >> CT_ROW * row);
            lane_row lanes = positions[own] + (uint16_t)first;
            memcpy(out, &lanes, sizeof lanes);
            out += __builtin_popcount(own);
        }
    }
    replay->active = replay->list;
}

uint32_t lanes_resume(struct replay *replay)
{
    struct waiting *waiting = &replay->waiting[--replay->waiting_count];
    for (size_t word = 0; word < replay->mask_words; word++) {
        replay->mask[word] = waiting->mask[word];
        waiting->mask[word] = 0;
    }
    activate(replay, waiting->count);
    return waiting->block;
}

uint32_t lanes_go_to(struct replay *replay, uint32_t block)
{
    if (!replay->waiting_count || block < replay->waiting[replay->waiting_count - 1].block)
        return block;
    uint64_t *mask = wait_at(replay, block, replay->count);
    for (size_t word = 0; word < replay->mask_words; word++)
        mask[word] |= replay->mask[word];
    return lanes_resume(replay);
}

uint32_t lanes_branch(struct replay *replay, const struct ir_instruction *in)
{
    struct value *condition = &replay->slots[in->operands[0]];
    uint32_t targets[2] = {(uint32_t)in->immediate, in->index};
    if (is_uniform(condition))
        return lanes_go_to(replay, targets[condition->affine.base != 0]);
    const uint64_t *truth = value_truth(replay, condition);
    uint32_t count = replay->count, taken = condition->true_count;
    if (taken == 0 || taken == count || targets[0] == targets[1])
        return lanes_go_to(replay, targets[taken != 0]);

    bool lower = targets[1] < targets[0];
    activate(replay, lower ? taken : count - taken);
    uint64_t *mask = wait_at(replay, targets[!lower], count - replay->count);
    for (size_t word = 0; word < replay->mask_words; word++) {
        uint64_t leaving = lower ? replay->mask[word] ^ truth[word] : truth[word];
        mask[word] |= leaving;
        replay->mask[word] ^= leaving;
    }
    return lanes_go_to(replay, targets[lower]);
}
