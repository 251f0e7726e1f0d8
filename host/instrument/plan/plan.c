/* The steps of planning, and what storing each buffer on the host would save. */
#include "host/instrument/plan/plan.h"

/* The stored parameters that events really depend on. */
static uint64_t loaded_parameters(const struct flow *flow, const struct cut *cut)
{
    g_autofree bool *needed = needed_nodes(flow, cut);
    targets_t targets = 0;
    for (uint32_t node = 0; node < flow->draft->code->len; node++)
        if (needed[node] && flow_op(flow, node) == IR_LOAD)
            targets |= flow->targets[draft_at(flow->draft, node)->operands[0]];
    return parameters_of(flow, targets);
}

static void estimate_savings(const struct flow *flow, uint64_t read_only)
{
    struct cut best = find_cut(flow, read_only, false);
    uint64_t useful = loaded_parameters(flow, &best);
    for (unsigned parameter = 0; parameter < SHADOW_MASK_PARAMETERS; parameter++) {
        if (!(useful >> parameter & 1))
            continue;
        struct cut without = find_cut(flow, read_only & ~(UINT64_C(1) << parameter), false);
        int64_t bits = (without.cost - best.cost + COST_PER_BIT - 1) / COST_PER_BIT;
        flow->draft->summary.saved_bits[parameter] = (uint32_t)MIN(bits, UINT32_MAX);
        free_cut(&without);
    }
    free_cut(&best);
}

struct ir_program *plan_recording(struct draft *draft, bool record_all, uint64_t storable)
{
    struct shadow_summary *summary = &draft->summary;
    struct flow flow = build_flow(draft);
    trace_pointers(&flow);
    uint64_t read_only = record_all ? 0 : ~summary->written;
    if (read_only)
        estimate_savings(&flow, read_only);

    struct cut cut = find_cut(&flow, storable & read_only, record_all);
    summary->stored = loaded_parameters(&flow, &cut);
    if (summary->stored != (storable & read_only)) {
        /* So that no check loads from a buffer that is not stored after all. */
        free_cut(&cut);
        cut = find_cut(&flow, summary->stored, record_all);
    }
    summary->parameters = draft->tree.kernel->parameter_count;
    summary->sees_groups = draft->sees_groups;
    place_probes(&flow, &cut);
    place_checks(&flow, &cut);
    struct ir_program *program = assemble(&flow, &cut);
    free_cut(&cut);
    return program;
}
