/* Statements as blocks, laid out in source order. */
#include "host/instrument/lower/lower.h"
#include "host/ir/evaluate.h"

#include <string.h>

static label_t label_for(struct lowering *l, const void *key)
{
    void *found;
    if (g_hash_table_lookup_extended(l->frame->labels, key, nullptr, &found))
        return GPOINTER_TO_UINT(found);
    label_t label = new_label(l);
    g_hash_table_insert(l->frame->labels, (void *)key, GUINT_TO_POINTER(label));
    return label;
}

static void lower_declaration(struct lowering *l, struct node *node)
{
    struct variable *variable = node->variable;
    if (variable->type->space != CLTRAIL_SPACE_NONE || variable->is_program_scope)
        return;
    struct rvalue value = new_rvalue(variable->type);
    if (node->child_count)
        note_statement(l, node);
    if (!node->child_count) {
        set_origin(l, node);
        uint32_t unset = emit(l, (struct ir_instruction){.op = IR_UNSET, .index = l->origin});
        for (uint32_t i = 0; i < variable->type->leaf_count; i++)
            value.leaves[i] = scalar_rvalue(variable->type->leaves[i].type, unset).leaves[0];
    } else if (variable->type->kind != TYPE_SAMPLER) {
        value = convert(l, lower_value(l, node->children[0]), variable->type);
    }
    bind_variable(l, variable, value);
}

static bool contains(const struct node *node, enum node_kind a, enum node_kind b)
{
    for (uint32_t i = 0; i < node->child_count; i++)
        if (contains(node->children[i], a, b))
            return true;
    return node->kind == a || node->kind == b;
}

/* Whether a work-item that enters this statement leaves the enclosing loop for good. */
static bool leaves_loop(const struct frame *frame, const struct node *node)
{
    const struct node *last = node;
    while (last->kind == NODE_BLOCK && last->child_count)
        last = last->children[last->child_count - 1];
    if (!frame->in_only_loop || (last->kind != NODE_BREAK && last->kind != NODE_RETURN))
        return false;
    return frame->break_leaves_loop && !contains(node, NODE_CONTINUE, NODE_GOTO);
}

static void lower_if(struct lowering *l, struct node *node)
{
    struct node *condition = node->children[0];
    uint32_t truth =
        lower_condition(l, condition, leaves_loop(l->frame, node->children[1]) ? 1 : NO_EXIT);
    emit_outcome(l, branch_site(l, node, condition, CLTRAIL_FORM_IF), condition, truth);
    label_t then = new_label(l), otherwise = new_label(l);
    label_t done = node->child_count > 2 ? new_label(l) : otherwise;
    emit_branch(l, truth, then, otherwise);
    place_label(l, then);
    lower_statement(l, node->children[1]);
    if (node->child_count > 2) {
        emit_jump(l, done);
        place_label(l, otherwise);
        lower_statement(l, node->children[2]);
    }
    place_label(l, done);
}

static void test_loop(struct lowering *l, uint32_t site, struct node *condition, label_t body)
{
    note_statement(l, condition);
    uint32_t truth = lower_condition(l, condition, l->frame->in_only_loop ? 0 : NO_EXIT);
    emit_outcome(l, site, condition, truth);
    emit_branch(l, truth, body, l->frame->on_break);
}

static void lower_loop(struct lowering *l, struct node *node)
{
    bool tests_last = node->kind == NODE_DO;
    struct node *condition = tests_last ? node->children[1] : node->parts[LOOP_CONDITION];
    if (!tests_last && node->parts[LOOP_START])
        lower_statement(l, node->parts[LOOP_START]);
    uint32_t site = IR_NONE;
    if (condition) {
        site =
            branch_site(l, node, condition, tests_last ? CLTRAIL_FORM_DO_LOOP : CLTRAIL_FORM_LOOP);
        emit_site(l, IR_LOOP, site, UNKNOWN_VALUE);
    }
    /* do { ... } while (0) is no loop, for what it costs to record. */
    bool repeats = !tests_last || condition->kind != NODE_CONSTANT || condition->constant;
    struct frame outer = *l->frame;
    label_t head = new_label(l), body = new_label(l), done = new_label(l);
    l->frame->on_break = done;
    l->frame->on_continue = new_label(l);
    l->frame->in_only_loop = repeats && l->depth == 0;
    l->frame->break_leaves_loop = true;
    l->depth += repeats;

    place_label(l, head);
    if (condition && !tests_last)
        test_loop(l, site, condition, body);
    place_label(l, body);
    lower_statement(l, tests_last ? node->children[0] : node->parts[LOOP_BODY]);
    place_label(l, l->frame->on_continue);
    if (tests_last) {
        test_loop(l, site, condition, head);
    } else {
        if (node->parts[LOOP_STEP])
            lower_statement(l, node->parts[LOOP_STEP]);
        emit_jump(l, head);
    }
    l->depth -= repeats;
    *l->frame = outer;
    place_label(l, done);
}

static void collect_cases(struct node *node, GPtrArray *cases, struct node **fallback)
{
    if (node->kind == NODE_CASE)
        g_ptr_array_add(cases, node);
    else if (node->kind == NODE_DEFAULT)
        *fallback = node;
    for (uint32_t i = 0; node->kind != NODE_SWITCH && !node->type && i < node->child_count; i++)
        collect_cases(node->children[i], cases, fallback);
}

static void lower_switch(struct lowering *l, struct node *node)
{
    struct node *condition = node->children[0], *fallback = nullptr;
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    collect_cases(node->children[1], cases, &fallback);
    int64_t *labels = POOL_NEW(int64_t, cases->len);
    for (uint32_t i = 0; i < cases->len; i++)
        labels[i] =
            ir_wrap(condition->type->ir, (uint64_t)((struct node *)cases->pdata[i])->constant);
    uint32_t value = lower_value(l, condition).leaves[0];
    uint32_t site = branch_site(l, node, condition, CLTRAIL_FORM_SWITCH);
    draft_site(l->draft, site)->case_count = cases->len;
    draft_site(l->draft, site)->cases = labels;
    emit_outcome(l, site, condition, value);

    label_t done = new_label(l);
    for (uint32_t i = 0; i < cases->len; i++) {
        label_t next = new_label(l);
        emit_branch(l, emit_op(l, IR_EQ, IR_I64, value, emit_constant(l, labels[i])),
                    label_for(l, cases->pdata[i]), next);
        place_label(l, next);
    }
    emit_jump(l, fallback ? label_for(l, fallback) : done);
    struct frame outer = *l->frame;
    l->frame->on_break = done;
    l->frame->break_leaves_loop = false;
    lower_statement(l, node->children[1]);
    *l->frame = outer;
    place_label(l, done);
}

static void lower_return(struct lowering *l, struct node *node)
{
    if (node->child_count) {
        struct place result = place_of_storage(l->frame->result);
        write_private(l, &result, convert(l, lower_value(l, node->children[0]), result.type));
    }
    emit_jump(l, l->frame->exit);
}

static void lower_assembly(struct lowering *l, struct node *node)
{
    for (uint32_t i = 0; i < node->child_count; i++) {
        struct node *operand = node->children[i];
        if (i >= node->constant) {
            pass_to_unseen_code(l, node, lower_value(l, operand));
            continue;
        }
        struct place output = lower_place(l, operand);
        write_place(l, operand, &output, new_rvalue(output.type), false);
    }
    /* An address can also reach it as an integer. */
    const char *text = node->owner->unit->text + node->start;
    if (g_regex_match_simple("\\b(ld|st|atom|red|cp|memory)\\b",
                             pool_text(text, node->end - node->start), G_REGEX_RAW, 0))
        pass_to_unseen_code(l, node, (struct rvalue){});
    if (g_regex_match_simple("%(n?ctaid|gridid|envreg)", pool_text(text, node->end - node->start),
                             G_REGEX_RAW, 0))
        refuse_node(
            node, "inline assembly reads the work-group's id, which changes when a launch is cut");
    l->draft->sees_groups = true;
}

/* Returns the value of the last expression, for ({ ... }). */
struct rvalue lower_statement(struct lowering *l, struct node *node)
{
    struct rvalue last = new_rvalue(integer_type(IR_I32));
    if (node->type || node->kind == NODE_IF || node->kind == NODE_SWITCH ||
        (node->kind >= NODE_BREAK && node->kind != NODE_LABEL))
        note_statement(l, node);
    switch (node->kind) {
    case NODE_CASE:
    case NODE_DEFAULT:
    case NODE_LABEL:
        place_label(l, label_for(l, node->name ? (const void *)g_intern_string(node->name) : node));
        [[fallthrough]];
    case NODE_BLOCK:
    case NODE_DECLARATIONS:
        for (uint32_t i = 0; i < node->child_count; i++)
            last = lower_statement(l, node->children[i]);
        break;
    case NODE_DECLARE:
        lower_declaration(l, node);
        break;
    case NODE_IF:
        lower_if(l, node);
        break;
    case NODE_LOOP:
    case NODE_DO:
        lower_loop(l, node);
        break;
    case NODE_SWITCH:
        lower_switch(l, node);
        break;
    case NODE_BREAK:
        emit_jump(l, l->frame->on_break);
        break;
    case NODE_CONTINUE:
        emit_jump(l, l->frame->on_continue);
        break;
    case NODE_GOTO:
        emit_jump(l, label_for(l, g_intern_string(node->name)));
        break;
    case NODE_RETURN:
        lower_return(l, node);
        break;
    case NODE_ASSEMBLY:
        lower_assembly(l, node);
        break;
    default:
        last = lower_value(l, node);
    }
    return last;
}
