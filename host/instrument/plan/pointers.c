/* Which objects each pointer may point to, and so which buffers a kernel only reads. */
#include "host/instrument/plan/plan.h"

static targets_t own_targets(const struct ir_instruction *in)
{
    switch (in->op) {
    case IR_OBJECT:
        return in->index < TARGET_OBJECTS ? (targets_t)1 << in->index : TARGET_ANY;
    case IR_CONST:
        return ir_pointer_tag(in->immediate) == IR_PRIVATE_TAG ? TARGET_PRIVATE : TARGET_NULL;
    case IR_UNKNOWN:
        return TARGET_ANY;
    default:
        return 0;
    }
}

/* Integers get targets too, which mean nothing and never pass to a pointer. */
static bool carries(const struct flow *flow, uint32_t from, uint32_t to)
{
    enum ir_op op = flow_op(flow, to);
    if (op == IR_ADD)
        return draft_at(flow->draft, to)->operands[0] == from;
    if (op == IR_SELECT)
        return draft_at(flow->draft, to)->operands[1] == from ||
               draft_at(flow->draft, to)->operands[2] == from;
    return op == IR_COPY || op == IR_POINT || op == IR_GET || op == IR_SET;
}

static void propagate(struct flow *flow)
{
    g_autoptr(GArray) work = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node = flow->draft->code->len; node-- > 0;) {
        flow->targets[node] = own_targets(draft_at(flow->draft, node));
        if (flow->targets[node])
            g_array_append_val(work, node);
    }
    while (work->len) {
        uint32_t node = g_array_index(work, uint32_t, work->len - 1);
        g_array_set_size(work, work->len - 1);
        FOR_EACH (user, flow->users, node) {
            if (!(flow->targets[node] & ~flow->targets[*user]) || !carries(flow, node, *user))
                continue;
            flow->targets[*user] |= flow->targets[node];
            g_array_append_val(work, *user);
        }
    }
}

/* The tag of the only object, or 0. */
static uint32_t only_tag(targets_t targets)
{
    for (uint32_t object = 0; object < TARGET_OBJECTS; object++)
        if (targets == (targets_t)1 << object)
            return object + 1;
    return 0;
}

uint64_t parameters_of(const struct flow *flow, targets_t targets)
{
    uint64_t parameters = 0;
    for (uint32_t object = 0; object < flow->draft->objects->len; object++) {
        int32_t parameter = draft_object(flow->draft, object)->info.parameter;
        bool included = targets & TARGET_ANY || (object < TARGET_OBJECTS && targets >> object & 1);
        if (included && parameter >= 0 && parameter < SHADOW_MASK_PARAMETERS)
            parameters |= UINT64_C(1) << parameter;
    }
    return parameters;
}

static void note_write(struct flow *flow, targets_t targets)
{
    struct shadow_summary *summary = &flow->draft->summary;
    summary->written |= parameters_of(flow, targets);
    summary->writes_anywhere |= (targets & TARGET_ANY) != 0;
}

static void settle(struct flow *flow, uint32_t node)
{
    struct ir_instruction *in = draft_at(flow->draft, node);
    targets_t first = flow->targets[in->operands[0]], second = flow->targets[in->operands[1]];
    if (in->op == IR_COMPARABLE) {
        bool related = first == TARGET_NULL || second == TARGET_NULL ||
                       only_tag((first | second) & ~TARGET_NULL);
        in->op = related ? IR_COPY : IR_UNKNOWN;
    } else if (in->op == IR_ESCAPE) {
        note_write(flow, first);
        drop_instruction(flow, node);
    } else if (in->op == IR_ACCESS && first == TARGET_PRIVATE) {
        drop_instruction(flow, node);
    } else if (in->op == IR_ACCESS || in->op == IR_IMAGE) {
        const struct cltrail_site *site = draft_site(flow->draft, in->index);
        in->immediate = only_tag(first);
        if (site->kind != CLTRAIL_KIND_LOAD && site->space != CLTRAIL_SPACE_LOCAL)
            note_write(flow, first);
    }
}

void trace_pointers(struct flow *flow)
{
    flow->targets = POOL_NEW(targets_t, flow->count);
    propagate(flow);
    for (uint32_t node = 0; node < flow->draft->code->len; node++)
        settle(flow, node);
}

/* Whether the replay has a copy of everything that the load may read. */
bool can_load(const struct flow *flow, uint32_t node, uint64_t stored)
{
    targets_t targets = flow->targets[draft_at(flow->draft, node)->operands[0]] & ~TARGET_NULL;
    if (!targets || targets & (TARGET_ANY | TARGET_PRIVATE))
        return false;
    for (uint32_t object = 0; targets; object++, targets >>= 1) {
        if (!(targets & 1))
            continue;
        const struct draft_object *target = draft_object(flow->draft, object);
        int32_t parameter = target->info.parameter;
        bool is_stored =
            parameter >= 0 && parameter < SHADOW_MASK_PARAMETERS && stored >> parameter & 1;
        if (target->info.space == CLTRAIL_SPACE_LOCAL || !(is_stored || target->ir.table))
            return false;
    }
    return true;
}
