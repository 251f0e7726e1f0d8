/* Turns the values that reach a site into batches for the visitor. */
#include "host/replay/machine.h"

#include <string.h>

static void deliver(struct replay *replay, const struct cltrail_batch *batch)
{
    if (!replay->visitor->batch(replay->visitor->context, batch))
        replay_stop(replay, CLTRAIL_REPLAY_STOPPED);
}

/* For a batch of some of the active lanes. */
static void deliver_part(struct replay *replay, struct cltrail_batch *batch)
{
    uint64_t *mask = memset(replay->scratch_mask, 0, replay->mask_words * sizeof *mask);
    for (uint32_t i = 0; i < batch->count; i++)
        mask[batch->lanes[i] / 64] |= UINT64_C(1) << batch->lanes[i] % 64;
    batch->mask = mask;
    deliver(replay, batch);
}

static void report_fault(struct replay *replay, uint32_t site, const struct value *value)
{
    for (uint32_t i = 0; i < replay->count; i++) {
        uint32_t code = fault_at(value, i);
        if (!code)
            continue;
        struct cltrail_undefined undefined = {
            .fault = (code - 1) % CLTRAIL_FAULT_COUNT,
            .origin = replay->program->origins[(code - 1) / CLTRAIL_FAULT_COUNT],
            .site = site,
            .lane = replay->active[i]};
        if (!replay->visitor->undefined(replay->visitor->context, &undefined))
            replay_stop(replay, CLTRAIL_REPLAY_STOPPED);
        return;
    }
}

static void describe(struct replay *replay, struct cltrail_batch *batch, struct value *value)
{
    batch->values = value_lanes(replay, value);
    batch->affine = value->is_affine;
    batch->base = value->affine.base;
    memcpy(batch->step, value->affine.step, sizeof batch->step);
}

static uint32_t object_of(const struct replay *replay, uint32_t tag)
{
    uint32_t objects = replay->program->kernel.object_count + replay->launch->allocation_count;
    return tag && tag <= objects ? tag - 1 : CLTRAIL_NO_OBJECT;
}

LANE_LOOPS static void strip_tag(int64_t *restrict out, const int64_t *pointers, size_t count,
                                 uint32_t tag)
{
    for (size_t i = 0; i < count; i++)
        out[i] = ir_pointer_offset(pointers[i], tag);
}

/* One batch for each object, in the order of their first lanes. */
static void deliver_by_object(struct replay *replay, struct cltrail_batch *batch,
                              const int64_t *pointers)
{
    const uint32_t done = IR_PRIVATE_TAG;
    uint32_t *tags = replay->scratch_tags;
    for (uint32_t i = 0; i < replay->count; i++)
        tags[i] = ir_pointer_tag(pointers[i]);
    batch->lanes = replay->scratch_lanes;
    batch->values = replay->scratch;
    for (uint32_t first = 0; first < replay->count; first++) {
        uint32_t tag = tags[first];
        if (tag == done)
            continue;
        batch->object = object_of(replay, tag);
        batch->count = 0;
        for (uint32_t i = first; i < replay->count; i++) {
            if (tags[i] != tag)
                continue;
            tags[i] = done;
            replay->scratch_lanes[batch->count] = replay->active[i];
            replay->scratch[batch->count++] = ir_pointer_offset(pointers[i], tag);
        }
        deliver_part(replay, batch);
        batch->continued = true;
    }
}

static void deliver_access(struct replay *replay, struct cltrail_batch *batch,
                           const struct ir_instruction *in)
{
    struct value *pointer = &replay->slots[in->operands[0]];
    /* Where only one object is possible, no offset is too wild to belong to it. */
    uint32_t tag = in->immediate
                       ? ir_pointer_tag(object_pointer(replay, (uint32_t)in->immediate - 1))
                       : ir_pointer_tag(value_lanes(replay, pointer)[0]);
    if (!in->immediate && (tag == IR_PRIVATE_TAG || !have_one_tag(pointer->lanes, replay->count))) {
        deliver_by_object(replay, batch, pointer->lanes);
        return;
    }
    batch->object = object_of(replay, tag);
    struct value *offset = &replay->slots[in->slot];
    if (!pointer->is_affine ||
        !value_set_affine(replay, offset, IR_I64, ir_pointer_offset(pointer->affine.base, tag),
                          pointer->affine.step))
        strip_tag(value_start_lanes(replay, offset), value_lanes(replay, pointer), replay->count,
                  tag);
    describe(replay, batch, offset);
    deliver(replay, batch);
}

/* Each run of lanes with one image is a batch. */
static void deliver_image(struct replay *replay, struct cltrail_batch *batch,
                          const struct ir_instruction *in)
{
    const int64_t *lanes[IR_MAX_OPERANDS] = {};
    uint32_t coordinates = replay->program->kernel.sites[in->index].size;
    lanes[0] = value_lanes(replay, &replay->slots[in->operands[0]]);
    for (uint32_t i = 1; i <= coordinates; i++)
        lanes[i] = value_lanes(replay, &replay->slots[in->operands[i]]);
    for (uint32_t first = 0, end = 0; first < replay->count; first = end) {
        while (end < replay->count && lanes[0][end] == lanes[0][first])
            end++;
        batch->object = object_of(replay, ir_pointer_tag(lanes[0][first]));
        batch->count = end - first;
        batch->continued = first > 0;
        batch->lanes = replay->active + first;
        batch->values = lanes[1] ? lanes[1] + first : nullptr;
        batch->y = lanes[2] ? lanes[2] + first : nullptr;
        batch->z = lanes[3] ? lanes[3] + first : nullptr;
        if (batch->count < replay->count)
            deliver_part(replay, batch);
        else
            deliver(replay, batch);
    }
}

void run_event(struct replay *replay, const struct ir_instruction *in)
{
    const struct cltrail_visitor *visitor = replay->visitor;
    struct cltrail_batch batch = {.site = in->index,
                                  .object = CLTRAIL_NO_OBJECT,
                                  .count = replay->count,
                                  .lanes = replay->active,
                                  .mask = replay->mask};
    if (in->op == IR_LOOP) {
        if (visitor->loop && !visitor->loop(visitor->context, &batch))
            replay_stop(replay, CLTRAIL_REPLAY_STOPPED);
        return;
    }
    for (unsigned i = 0; visitor->undefined && i < ir_ops[in->op].operands; i++)
        if (is_faulty(&replay->slots[in->operands[i]]))
            report_fault(replay, in->index, &replay->slots[in->operands[i]]);
    if (!visitor->batch)
        return;
    if (in->op == IR_ACCESS_AT) {
        batch.object =
            object_of(replay, ir_pointer_tag(object_pointer(replay, (uint32_t)in->immediate - 1)));
        describe(replay, &batch, &replay->slots[in->operands[0]]);
        deliver(replay, &batch);
    } else if (in->op == IR_ACCESS) {
        deliver_access(replay, &batch, in);
    } else if (in->op == IR_IMAGE) {
        deliver_image(replay, &batch, in);
    } else {
        if (in->op != IR_EVENT)
            describe(replay, &batch, &replay->slots[in->operands[0]]);
        if (replay->program->kernel.sites[in->index].kind == CLTRAIL_KIND_BRANCH)
            batch.taken = value_truth(replay, &replay->slots[in->operands[0]]);
        if (in->op == IR_TIMED)
            batch.times = value_lanes(replay, &replay->slots[in->operands[1]]);
        deliver(replay, &batch);
    }
}
