/* Sets up a work-group and steers its lanes through the program's blocks. */
#include "host/replay/machine.h"

#include <stdlib.h>
#include <string.h>

struct replay *replay_new(void)
{
    return calloc(1, sizeof(struct replay));
}

void replay_free(struct replay *replay)
{
    if (replay)
        arena_free(replay);
    free(replay);
}

void replay_stop(struct replay *replay, enum cltrail_replay_result result)
{
    replay->result = result;
    longjmp(replay->stop, 1);
}

static uint64_t group_count(const struct replay_launch *launch, int64_t d)
{
    return (launch->global_size[d] - 1) / launch->local_size[d] + 1;
}

static void place_group(struct replay *replay, uint64_t group)
{
    const struct replay_launch *launch = replay->launch;
    uint64_t items = 1;
    for (int d = 0; d < 3; d++) {
        uint64_t local = launch->local_size[d];
        if (!local || local > REPLAY_MAX_GROUP_ITEMS || !launch->global_size[d])
            replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
        replay->group_id[d] = group % group_count(launch, d);
        group /= group_count(launch, d);
        uint64_t rest = launch->global_size[d] - replay->group_id[d] * local;
        replay->size[d] = (uint32_t)(rest < local ? rest : local);
        items *= replay->size[d];
    }
    if (group || items > REPLAY_MAX_GROUP_ITEMS)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
    replay->items = (uint32_t)items;
}

static void *take_zeroed(struct replay *replay, size_t bytes)
{
    return memset(arena_take(replay, bytes), 0, bytes);
}

LANE_LOOPS static void number_lanes(struct replay *replay)
{
    uint16_t *restrict ids[3] = {replay->local_id[0], replay->local_id[1], replay->local_id[2]};
    size_t width = replay->size[0], lane = 0;
    for (uint32_t z = 0; z < replay->size[2]; z++) {
        for (uint32_t y = 0; y < replay->size[1]; y++, lane += width) {
            for (size_t x = 0; x < width; x++) {
                ids[0][lane + x] = (uint16_t)x;
                ids[1][lane + x] = (uint16_t)y;
                ids[2][lane + x] = (uint16_t)z;
                replay->active[lane + x] = (uint16_t)(lane + x);
            }
        }
    }
}

static void make_lanes(struct replay *replay, uint32_t lane)
{
    const struct ir_program *program = replay->program;
    size_t items = replay->items;
    for (int d = 0; d < 3; d++)
        replay->local_id[d] = arena_take(replay, items * sizeof(uint16_t));
    replay->active = arena_take(replay, items * sizeof(uint16_t));
    replay->scratch_lanes = arena_take(replay, items * sizeof(uint16_t));
    replay->scratch_tags = arena_take(replay, (items + CT_ROW) * sizeof(uint32_t));
    replay->scratch = arena_take(replay, items * sizeof(int64_t));
    size_t most_waiting = items < program->kernel.block_count ? items : program->kernel.block_count;
    replay->waiting = take_zeroed(replay, most_waiting * sizeof *replay->waiting);
    replay->slots = take_zeroed(replay, program->slot_count * sizeof *replay->slots);
    replay->variables = take_zeroed(replay, program->variable_count * sizeof *replay->variables);
    for (uint32_t i = 0; i < program->variable_count; i++)
        replay->variables[i].is_affine = true;

    number_lanes(replay);
    replay->count = replay->items;
    replay->lane_set = 1;
    if (lane == REPLAY_ALL_LANES)
        return;
    if (lane >= items)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
    replay->active[0] = (uint16_t)lane;
    replay->count = 1;
}

static void run_query(struct replay *replay, const struct ir_instruction *in)
{
    const struct replay_launch *launch = replay->launch;
    struct value *result = &replay->slots[in->slot];
    int64_t d = in->immediate, step[3] = {0};
    const uint64_t answers[IR_QUERY_COUNT] = {
        [IR_QUERY_GLOBAL_ID] =
            launch->global_offset[d] + replay->group_id[d] * launch->local_size[d],
        [IR_QUERY_GROUP_ID] = replay->group_id[d],
        [IR_QUERY_GLOBAL_OFFSET] = launch->global_offset[d],
        [IR_QUERY_GLOBAL_SIZE] = launch->global_size[d],
        [IR_QUERY_LOCAL_SIZE] = replay->size[d],
        [IR_QUERY_ENQUEUED_LOCAL_SIZE] = launch->local_size[d],
        [IR_QUERY_NUM_GROUPS] = in->index == IR_QUERY_NUM_GROUPS ? group_count(launch, d) : 0,
        [IR_QUERY_WORK_DIM] = launch->dimensions};
    step[d] = in->index == IR_QUERY_GLOBAL_ID || in->index == IR_QUERY_LOCAL_ID;
    if (value_set_affine(replay, result, in->type, (int64_t)answers[in->index], step))
        return;
    int64_t *out = value_start_lanes(replay, result);
    for (uint32_t i = 0; i < replay->count; i++)
        out[i] = ir_wrap(in->type, answers[in->index] +
                                       (step[d] ? replay->local_id[d][replay->active[i]] : 0));
}

/* Returns the block's last instruction, which is left to the caller. */
static const struct ir_instruction *run_block(struct replay *replay,
                                              const struct ir_instruction *in)
{
    for (;; in++) {
        struct value *result = &replay->slots[in->slot];
        switch (in->op) {
        case IR_CONST:
            set_uniform(result, in->immediate);
            break;
        case IR_UNSET:
            set_uniform(result, 0);
            result->fault = fault_code(CLTRAIL_FAULT_UNSET, in->index);
            break;
        case IR_OBJECT:
            set_uniform(result, object_pointer(replay, in->index));
            break;
        case IR_ARGUMENT:
            run_argument(replay, in);
            break;
        case IR_QUERY:
            run_query(replay, in);
            break;
        case IR_GET:
            variable_get(replay, result, &replay->variables[in->index]);
            break;
        case IR_SET:
            variable_set(replay, &replay->variables[in->index], &replay->slots[in->operands[0]]);
            break;
        case IR_LOAD:
            run_load(replay, in);
            break;
        case IR_EXTENT:
            run_extent(replay, in);
            break;
        case IR_PROBE:
            run_probe(replay, in);
            break;
        case IR_CHECK:
        case IR_CHECK_POINTER:
            if (replay->checking)
                run_check(replay, in);
            break;
        case IR_ACCESS:
        case IR_IMAGE:
        case IR_OUTCOME:
        case IR_TIMED:
        case IR_EVENT:
        case IR_LOOP:
            run_event(replay, in);
            break;
        case IR_JUMP:
        case IR_BRANCH:
        case IR_EXIT:
            return in;
        default:
            run_arithmetic(replay, in);
        }
    }
}

/* The bitmap of the lanes that wait at a block. Entries past the last keep their bitmaps, clear. */
static uint64_t *waiting_at(struct replay *replay, uint32_t block)
{
    struct waiting *waiting = replay->waiting;
    uint32_t at = replay->waiting_count;
    while (at > 0 && waiting[at - 1].block < block)
        at--;
    if (at > 0 && waiting[at - 1].block == block)
        return waiting[at - 1].map;
    uint64_t *map = waiting[replay->waiting_count].map;
    if (!map)
        map = take_zeroed(replay, (replay->items + 63) / 64 * sizeof *map);
    memmove(&waiting[at + 1], &waiting[at], (replay->waiting_count++ - at) * sizeof *waiting);
    waiting[at] = (struct waiting){block, map};
    return map;
}

static void park(struct replay *replay, uint32_t block, const uint16_t *lanes, uint32_t count)
{
    uint64_t *map = waiting_at(replay, block);
    for (uint32_t i = 0; i < count;) {
        uint32_t word = lanes[i] / 64;
        uint64_t bits = 0;
        for (; i < count && lanes[i] / 64 == word; i++)
            bits |= UINT64_C(1) << lanes[i] % 64;
        map[word] |= bits;
    }
}

/* Activates the lanes of the lowest block, and returns it. */
static uint32_t resume(struct replay *replay)
{
    struct waiting *waiting = &replay->waiting[--replay->waiting_count];
    uint16_t *out = replay->active;
    for (uint32_t word = 0; word < (replay->items + 63) / 64; word++) {
        uint64_t bits = waiting->map[word];
        waiting->map[word] = 0;
        if (bits == UINT64_MAX) {
            for (uint32_t i = 0; i < 64; i++)
                out[i] = (uint16_t)(word * 64 + i);
            out += 64;
            continue;
        }
        for (; bits; bits &= bits - 1)
            *out++ = (uint16_t)(word * 64 + (uint32_t)__builtin_ctzll(bits));
    }
    replay->count = (uint32_t)(out - replay->active);
    replay->lane_set++;
    return waiting->block;
}

/* Keeps the lanes bound for the lower target active, if there are any, and returns their block. */
static uint32_t branch(struct replay *replay, const struct ir_instruction *in)
{
    struct value *condition = &replay->slots[in->operands[0]];
    uint32_t targets[2] = {(uint32_t)in->immediate, in->index};
    if (is_uniform(condition))
        return targets[condition->affine.base != 0];
    const int64_t *outcomes = value_lanes(replay, condition);
    bool lower = targets[1] < targets[0];
    uint16_t *active = replay->active, *leaving = replay->scratch_lanes;
    uint32_t stay = 0, leave = 0;
    for (uint32_t i = 0, count = replay->count; i < count; i++) {
        uint16_t lane = active[i];
        bool stays = (outcomes[i] != 0) == lower;
        active[stay] = leaving[leave] = lane;
        stay += stays;
        leave += !stays;
    }
    if (!stay) {
        active[0] = leaving[0];
        return targets[!lower];
    }
    if (leave) {
        park(replay, targets[!lower], leaving, leave);
        replay->count = stay;
        replay->lane_set++;
    }
    return targets[lower];
}

static void note_block(struct replay *replay, uint32_t block)
{
    const struct cltrail_visitor *visitor = replay->visitor;
    if (visitor->block_counts)
        visitor->block_counts[block] += replay->count;
    if (!visitor->arithmetic || !replay->program->kernel.blocks[block].float_operations)
        return;
    struct cltrail_batch batch = {.site = block,
                                  .object = CLTRAIL_NO_OBJECT,
                                  .count = replay->count,
                                  .lanes = replay->active};
    if (!visitor->arithmetic(visitor->context, &batch))
        replay_stop(replay, CLTRAIL_REPLAY_STOPPED);
}

static void run(struct replay *replay)
{
    const struct ir_program *program = replay->program;
    uint64_t limit = replay->launch->step_limit ? replay->launch->step_limit : REPLAY_STEP_LIMIT;
    for (uint64_t steps = 0, block = 0; steps < limit;) {
        const uint32_t *start = &program->block_starts[block];
        steps += start[1] - start[0];
        note_block(replay, (uint32_t)block);
        const struct ir_instruction *end = run_block(replay, &program->instructions[*start]);
        if (end->op == IR_EXIT && !replay->waiting_count)
            return;
        if (end->op != IR_EXIT) {
            block = end->op == IR_JUMP ? end->index : branch(replay, end);
            if (!replay->waiting_count || block < replay->waiting[replay->waiting_count - 1].block)
                continue;
            park(replay, (uint32_t)block, replay->active, replay->count);
        }
        block = resume(replay);
    }
    replay_stop(replay, CLTRAIL_REPLAY_TOO_LONG);
}

static enum cltrail_replay_result verdict(const struct replay *replay, uint32_t lane)
{
    uint32_t first = lane == REPLAY_ALL_LANES ? 0 : lane;
    uint32_t end = lane == REPLAY_ALL_LANES ? replay->items : lane + 1;
    for (uint32_t i = first; replay->has_record && i < end; i++)
        if (!record_consumed(replay, i))
            return CLTRAIL_REPLAY_MISMATCH;
    if (!replay->checking)
        return CLTRAIL_REPLAY_OK;
    return replay->checksum ? CLTRAIL_REPLAY_MISMATCH : CLTRAIL_REPLAY_VERIFIED;
}

enum cltrail_replay_result replay_group(struct replay *replay, const struct ir_program *program,
                                        const struct replay_launch *launch, uint64_t group,
                                        uint32_t lane, const uint32_t *record, size_t record_words,
                                        const struct cltrail_visitor *visitor)
{
    arena_reset(replay);
    replay->program = program;
    replay->launch = launch;
    replay->visitor = visitor;
    replay->waiting_count = replay->base_count = 0;
    replay->has_record = record != NULL;
    replay->checking = record && launch->checked && lane == REPLAY_ALL_LANES;
    if (setjmp(replay->stop))
        return replay->result;
    place_group(replay, group);
    make_lanes(replay, lane);
    if (record)
        record_open(replay, record, record_words);
    run(replay);
    return verdict(replay, lane);
}
