/* Gives each recorded point its coding, and decides what goes into the checksum. */
#include "host/instrument/plan/plan.h"
#include "kernels/coding.h"

/* Past these, values go to the stream, which costs no more registers or memory however many. */
#define MAX_FLAG_COLUMNS 4
#define MAX_COUNTERS 4
#define MAX_VALUE_COLUMNS (CT_MAX_PROBE_COLUMNS - MAX_FLAG_COLUMNS - MAX_COUNTERS)
#define MAX_RAW_BITS 16 /* a wider value is coded as a difference */

struct layout {
    uint32_t flag_bits, counters, value_columns, deltas;
    bool has_stream;
};

/* Columns are numbered within their kind at first. */
static struct ir_probe choose_coding(struct layout *layout, const struct point *point)
{
    struct ir_probe probe = {.bits = point->bits};
    uint32_t words = point->bits > 32 ? 2 : 1;
    if (point->type->kind == TYPE_POINTER)
        probe.space = point->type->element->space;
    if (!point->repeats && point->bits == 1 && layout->flag_bits < 32 * MAX_FLAG_COLUMNS) {
        probe.coding = IR_CODING_FLAG;
        probe.where = layout->flag_bits / 32;
        probe.shift = layout->flag_bits++ % 32;
    } else if (!point->repeats && point->bits > 1 &&
               layout->value_columns + words <= MAX_VALUE_COLUMNS) {
        probe.coding = IR_CODING_COLUMN;
        probe.where = layout->value_columns;
        layout->value_columns += words;
    } else if (point->exit_outcome != NO_EXIT && layout->counters < MAX_COUNTERS) {
        probe.coding = IR_CODING_COUNT;
        probe.where = layout->counters++;
        probe.shift = (uint32_t)point->exit_outcome;
    } else if (point->bits <= MAX_RAW_BITS) {
        probe.coding = IR_CODING_BITS;
    } else {
        probe.coding = IR_CODING_DELTA;
        probe.where = layout->deltas % CT_HISTORY;
        layout->deltas += words;
    }
    layout->has_stream |= probe.coding >= IR_CODING_BITS;
    return probe;
}

static void number_columns(struct draft *draft, const struct layout *layout)
{
    uint32_t flag_columns = (layout->flag_bits + 31) / 32;
    draft->counters = layout->counters;
    draft->held_columns = flag_columns + layout->counters;
    for (uint32_t i = 0; i < draft->probes->len; i++) {
        struct ir_probe *probe = draft_probe(draft, i);
        if (probe->coding == IR_CODING_COUNT)
            probe->where += flag_columns;
        else if (probe->coding == IR_CODING_COLUMN)
            probe->where += draft->held_columns;
        draft->summary.follows_pointers |= probe->space != CLTRAIL_SPACE_NONE;
    }
    for (uint32_t checked = 0; checked < 2; checked++)
        draft->summary.shapes[checked] =
            (ct_shape){.probe_columns = draft->held_columns + layout->value_columns,
                       .has_stream = layout->has_stream,
                       .checked = checked};
}

void place_probes(struct flow *flow, const struct cut *cut)
{
    struct draft *draft = flow->draft;
    struct layout layout = {};
    for (uint32_t node = 0; node < draft->code->len; node++) {
        struct point *point = cut->recorded[node] ? flow_point(flow, node) : nullptr;
        if (!point || point->probe != IR_NONE)
            continue;
        struct ir_probe probe = choose_coding(&layout, point);
        point->probe = draft->probes->len;
        g_array_append_val(draft->probes, probe);
    }
    number_columns(draft, &layout);

    g_autofree bool *probed = g_memdup2(cut->recorded, flow->count * sizeof(bool));
    spread(flow, &flow->users, probed, nullptr);
    for (uint32_t node = 0; node < draft->code->len; node++)
        if (probed[node] && is_event(flow_op(flow, node)) && flow_op(flow, node) != IR_BRANCH)
            draft_site(draft, draft_at(draft, node)->index)->probed = true;
}

/* A constant, or a parameter as it was passed: comparing it would show nothing. */
static bool is_trivial(const struct flow *flow, const struct cut *cut, uint32_t node)
{
    while (flow_op(flow, node) == IR_POINT && !cut->recorded[node])
        node = draft_at(flow->draft, node)->operands[0];
    return flow_op(flow, node) == IR_CONST || flow_op(flow, node) == IR_OBJECT;
}

/* Bases let recorded addresses be resolved, and checked pointers be turned into addresses. */
static void number_bases(struct draft *draft, targets_t checked)
{
    uint32_t spaces = 0, count = 0;
    for (uint32_t i = 0; i < draft->probes->len; i++)
        spaces |= 1U << draft_probe(draft, i)->space;
    if (spaces >> CLTRAIL_SPACE_GENERIC & 1)
        spaces |= 1U << CLTRAIL_SPACE_GLOBAL | 1U << CLTRAIL_SPACE_LOCAL;
    for (uint32_t for_checks = 0; for_checks < 2; for_checks++) {
        for (uint32_t i = 0; i < draft->objects->len; i++) {
            struct draft_object *object = draft_object(draft, i);
            bool wanted = for_checks ? i < TARGET_OBJECTS && checked >> i & 1
                                     : spaces >> object->info.space & 1;
            if (wanted && object->ir.base == IR_NONE)
                object->ir.base = count++;
        }
        draft->summary.shapes[for_checks].bases = count;
    }
}

/* The device checks a point at all of its instances or at none, so the replay must know them all.
 */
void place_checks(struct flow *flow, const struct cut *cut)
{
    struct draft *draft = flow->draft;
    g_autofree bool *barred = g_new0(bool, draft->points->len);
    for (uint32_t node = 0; node < draft->code->len; node++) {
        enum ir_op op = flow_op(flow, node);
        if (op != IR_CHECK && op != IR_CHECK_POINTER)
            continue;
        struct point *point = flow_point(flow, node);
        uint32_t operand = draft_at(draft, node)->operands[0];
        point->checked |= !is_trivial(flow, cut, operand);
        barred[point->id] |= cut->unknown[node] || point->checks != point->instances ||
                             (op == IR_CHECK_POINTER && flow->targets[operand] & TARGET_ANY);
    }
    targets_t checked = 0;
    for (uint32_t node = 0; node < draft->code->len; node++) {
        enum ir_op op = flow_op(flow, node);
        if (op != IR_CHECK && op != IR_CHECK_POINTER)
            continue;
        struct point *point = flow_point(flow, node);
        point->checked &= !barred[point->id];
        if (!point->checked)
            drop_instruction(flow, node);
        else if (op == IR_CHECK_POINTER)
            checked |= flow->targets[draft_at(draft, node)->operands[0]];
    }
    number_bases(draft, checked);
}
