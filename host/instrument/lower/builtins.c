/* Built-in functions: work-item queries, barriers and marks, and whatever is not recognised. */
#include "host/instrument/lower/lower.h"

#include <string.h>

uint32_t emit_linear_id(struct lowering *l, bool global)
{
    uint32_t id = emit_constant(l, 0);
    for (int d = 2; d >= 0; d--) {
        uint32_t own = emit_query(l, global ? IR_QUERY_GLOBAL_ID : IR_QUERY_LOCAL_ID, d);
        if (global)
            own = emit_op(l, IR_SUB, l->size_type, own, emit_query(l, IR_QUERY_GLOBAL_OFFSET, d));
        uint32_t size = emit_query(l, global ? IR_QUERY_GLOBAL_SIZE : IR_QUERY_LOCAL_SIZE, d);
        id = emit_op(l, IR_ADD, l->size_type, own, emit_op(l, IR_MUL, l->size_type, id, size));
    }
    return id;
}

static bool lower_query(struct lowering *l, struct builtin_call *call)
{
    const char *name = call->node->name;
    uint32_t *result = call->result.leaves;
    if (!strcmp(name, "get_global_linear_id") || !strcmp(name, "get_local_linear_id")) {
        *result = emit_linear_id(l, strstr(name, "global"));
        return true;
    }
    enum ir_query query = 0;
    while (query < IR_QUERY_COUNT && strcmp(name, ir_query_names[query]) != 0)
        query++;
    if (query == IR_QUERY_COUNT)
        return false;
    if (!call->node->child_count) {
        *result = emit_query(l, query, 0);
        return true;
    }
    /* Past the third dimension, sizes are 1 and the rest is 0. */
    *result = emit_constant(l, query >= IR_QUERY_GLOBAL_SIZE);
    for (int d = 0; d < 3; d++) {
        uint32_t chosen =
            emit_op(l, IR_EQ, IR_U32, call->arguments[0].leaves[0], emit_constant(l, d));
        *result = emit_select(l, chosen, emit_query(l, query, d), *result);
    }
    return true;
}

static bool lower_barrier(struct lowering *l, struct node *node)
{
    struct cltrail_site site = {.kind = CLTRAIL_KIND_BARRIER,
                                .size = (uint32_t)node->constant &
                                        (CLTRAIL_FENCE_LOCAL | CLTRAIL_FENCE_GLOBAL)};
    if (!strcmp(node->name, "wait_group_events"))
        site.form = CLTRAIL_FORM_ASYNC_WAIT;
    else if (!strcmp(node->name, "sub_group_barrier"))
        site.form = CLTRAIL_FORM_SUB_GROUP;
    else if (strcmp(node->name, "barrier") != 0 && strcmp(node->name, "work_group_barrier") != 0)
        return false;
    emit_site(l, IR_EVENT, site_for(l, node, 0, site), UNKNOWN_VALUE);
    l->draft->sees_groups = true;
    return true;
}

void emit_timed(struct lowering *l, uint32_t site, uint32_t value, struct point **clock)
{
    if (!*clock)
        *clock = new_points(l, integer_type(IR_U64));
    uint32_t time = pass_point(l, *clock, UNKNOWN_VALUE);
    emit(l, (struct ir_instruction){.op = IR_TIMED, .index = site, .operands = {value, time}});
}

static void lower_mark(struct lowering *l, struct node *node, uint32_t value)
{
    const struct node *label = node->children[0];
    const char *name = unit_excerpt(node->owner->unit, label->start, label->end);
    if (name[0] == '"' && g_str_has_suffix(name + 1, "\""))
        name = g_strcompress(pool_text(name + 1, strlen(name) - 2));
    uint32_t site =
        site_for(l, node, 0, (struct cltrail_site){.kind = CLTRAIL_KIND_MARK, .text = name});
    if (l->draft->clock)
        emit_timed(l, site, value, &node->clock);
    else
        emit_site(l, IR_OUTCOME, site, value);
}

void pass_to_unseen_code(struct lowering *l, const struct node *node, struct rvalue value)
{
    lose_track(l, value);
    bool is_memory = !value.type || value.type->kind == TYPE_IMAGE ||
                     (value.type->kind == TYPE_POINTER && !value.target.storage &&
                      value.type->element->space != CLTRAIL_SPACE_NONE);
    if (!is_memory)
        return;
    emit_site(l, IR_ESCAPE, 0, value.type ? value.leaves[0] : UNKNOWN_VALUE);
    struct cltrail_place place = node_place(node);
    if (!*l->draft->unseen)
        l->draft->unseen = pool_format("%s at %s:%u",
                                       node->kind == NODE_ASSEMBLY ? "inline assembly"
                                       : node->name                ? node->name
                                                                   : "a compiler built-in",
                                       place.file, place.line);
}

static void lower_unknown(struct lowering *l, struct builtin_call *call)
{
    static const char *const reads_nothing[] = {"printf", "prefetch", "get_fence", nullptr};
    static const char *const moves_data[] = {"as_",     "convert_", "select",
                                             "shuffle", "get_",     "fabs"};
    struct node *node = call->node;
    if (g_str_has_prefix(node->name, "enqueue_"))
        refuse_node(node, "kernels that enqueue kernels are not supported");
    if (g_regex_match_simple(
            "^__builtin_amdgcn_(workgroup_id|grid_size|dispatch)|^__nvvm_read_ptx_sreg_n?ctaid",
            node->name, 0, 0))
        refuse_node(
            node,
            "a vendor's built-in reads the work-group's id, which changes when a launch is cut");
    l->draft->sees_groups |= strstr(node->name, "group") || g_str_has_prefix(node->name, "__");
    bool computes = true;
    for (size_t i = 0; i < G_N_ELEMENTS(moves_data); i++)
        computes &= !g_str_has_prefix(node->name, moves_data[i]);
    if (!strcmp(node->name, "dot"))
        note_float_operations(l, call->arguments[0].type, 2);
    else if (computes)
        note_float_operations(l, node->type,
                              !strcmp(node->name, "mad") || !strcmp(node->name, "fma") ? 2 : 1);
    if (g_strv_contains(reads_nothing, node->name) || g_str_has_prefix(node->name, "get_image_"))
        return;
    for (uint32_t i = 0; i < node->child_count; i++)
        pass_to_unseen_code(l, node, call->arguments[i]);
}

struct rvalue lower_builtin(struct lowering *l, struct node *node, struct rvalue *arguments)
{
    static const char *const casts[] = {"to_global", "to_local", "to_private", nullptr};
    struct builtin_call call = {node, arguments, new_rvalue(node->type)};
    if (!strcmp(node->name, "__builtin_expect"))
        return convert(l, arguments[0], node->type);
    if (!strcmp(node->name, MARK_FUNCTION))
        lower_mark(l, node, arguments[1].leaves[0]);
    else if (g_strv_contains(casts, node->name))
        lose_track(l, arguments[0]);
    else if (!lower_query(l, &call) && !lower_barrier(l, node) &&
             !lower_integer_builtin(l, &call) && !lower_memory_builtin(l, &call))
        lower_unknown(l, &call);
    return call.result;
}
