/* Sets up a work-group and runs the program's blocks. */
#include "host/replay/machine.h"

#include <stdlib.h>

struct replay *replay_new(void)
{
    return calloc(1, sizeof(struct replay));
}

void replay_free(struct replay *replay)
{
    if (!replay)
        return;
    arena_free(replay);
    free(replay->zeros);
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
        if (d == 0 || replay->size[d] > 1)
            replay->dimensions = (uint32_t)d + 1;
    }
    if (group || items > REPLAY_MAX_GROUP_ITEMS)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
    replay->items = (uint32_t)items;
    replay->mask_words = (replay->items + 63) / 64;
}

static void make_values(struct replay *replay)
{
    const struct ir_program *program = replay->program;
    size_t items = replay->items;
    replay->scratch_lanes = arena_take(replay, items * sizeof(uint16_t));
    replay->scratch_tags = arena_take(replay, (items + CT_ROW) * sizeof(uint32_t));
    replay->scratch_mask = arena_take(replay, replay->mask_words * sizeof(uint64_t));
    replay->scratch = arena_take(replay, items * sizeof(int64_t));
    replay->slots = arena_take_zeroed(replay, program->slot_count * sizeof *replay->slots);
    replay->variables =
        arena_take_zeroed(replay, program->variable_count * sizeof *replay->variables);
    for (uint32_t i = 0; i < program->variable_count; i++)
        replay->variables[i].is_affine = true;
}

static void run_query(struct replay *replay, const struct ir_instruction *in)
{
    const struct replay_launch *launch = replay->launch;
    struct value *result = &replay->slots[in->slot];
    int64_t d = in->immediate, step[3] = {};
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
            run_get(replay, in);
            break;
        case IR_SET:
            run_set(replay, in);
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
        case IR_ACCESS_AT:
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

static void note_block(struct replay *replay, uint32_t block)
{
    const struct cltrail_visitor *visitor = replay->visitor;
    if (visitor->block_counts)
        visitor->block_counts[block] += replay->count;
    if (!visitor->arithmetic || !replay->program->kernel.blocks[block].float_operations)
        return;
    lanes_list(replay);
    struct cltrail_batch batch = {.site = block,
                                  .object = CLTRAIL_NO_OBJECT,
                                  .count = replay->count,
                                  .lanes = replay->active,
                                  .mask = replay->mask};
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
        if (!replay->active && start[1] - start[0] > 1)
            lanes_list(replay);
        note_block(replay, (uint32_t)block);
        const struct ir_instruction *end = run_block(replay, &program->instructions[*start]);
        if (end->op == IR_EXIT && !replay->waiting_count)
            return;
        block = end->op == IR_EXIT   ? lanes_resume(replay)
                : end->op == IR_JUMP ? lanes_go_to(replay, end->index)
                                     : lanes_branch(replay, end);
    }
    replay_stop(replay, CLTRAIL_REPLAY_TOO_LONG);
}

static enum cltrail_replay_result verdict(const struct replay *replay, uint32_t lane)
{
    uint32_t first = lane == REPLAY_ALL_LANES ? 0 : lane;
    uint32_t end = lane == REPLAY_ALL_LANES ? replay->items : lane + 1;
    if (replay->has_record && !record_consumed(replay, first, end))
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
    replay->base_count = 0;
    replay->has_record = record != nullptr;
    replay->checking = record && launch->checked && lane == REPLAY_ALL_LANES;
    if (setjmp(replay->stop))
        return replay->result;
    place_group(replay, group);
    lanes_start(replay, lane);
    make_values(replay);
    if (record)
        record_open(replay, record, record_words);
    run(replay);
    return verdict(replay, lane);
}
