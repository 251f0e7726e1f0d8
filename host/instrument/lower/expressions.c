/* Expressions as values, with their effects and branches in the order of evaluation. */
#include "host/instrument/lower/lower.h"

uint32_t branch_site(struct lowering *l, struct node *construct, const struct node *condition,
                     enum cltrail_form form)
{
    const struct unit *unit = construct->owner->unit;
    bool is_operator = form == CLTRAIL_FORM_AND || form == CLTRAIL_FORM_OR;
    return site_for(
        l, construct, 0,
        (struct cltrail_site){
            .place = unit_place(unit, is_operator ? construct->focus : condition->start),
            .kind = CLTRAIL_KIND_BRANCH,
            .form = form,
            .text = unit_excerpt(unit, condition->start, condition->end)});
}

void emit_outcome(struct lowering *l, uint32_t site, struct node *condition, uint32_t value)
{
    if (condition->truth)
        emit_checks(l, &(struct term){condition->truth, value, nullptr});
    else
        emit_checks(l, add_term(nullptr, condition, 0, value));
    emit_site(l, IR_OUTCOME, site, value);
}

static uint32_t lower_short_circuit(struct lowering *l, struct node *node, int exit_outcome)
{
    int decisive = node->op == OPERATOR_LOGICAL_OR;
    struct node *left = node->children[0];
    uint32_t first = lower_condition(l, left, exit_outcome == decisive ? decisive : NO_EXIT);
    emit_outcome(l, branch_site(l, node, left, decisive ? CLTRAIL_FORM_OR : CLTRAIL_FORM_AND), left,
                 first);

    const struct type *type = integer_type(IR_I32);
    struct place result = place_of_storage(new_storage(l, type));
    label_t second = new_label(l), done = new_label(l);
    write_private(l, &result, scalar_rvalue(type, emit_constant(l, decisive)));
    emit_branch(l, first, decisive ? done : second, decisive ? second : done);
    place_label(l, second);
    write_private(l, &result,
                  scalar_rvalue(type, lower_condition(l, node->children[1], exit_outcome)));
    place_label(l, done);
    return read_private(l, &result).leaves[0];
}

uint32_t lower_condition(struct lowering *l, struct node *node, int exit_outcome)
{
    struct node *inner = without_parens(node);
    uint32_t truth;
    if (short_circuits(inner)) {
        truth = lower_short_circuit(l, inner, exit_outcome);
    } else if (is_operator(inner, NODE_UNARY, OPERATOR_NOT)) {
        truth = lower_condition(l, inner->children[0],
                                exit_outcome == NO_EXIT ? NO_EXIT : !exit_outcome);
        truth = emit_op(l, IR_XOR, IR_I32, truth, emit_constant(l, 1));
    } else {
        truth = emit_truth(l, lower_value(l, node).leaves[0]);
    }
    return wrap_truth(l, node, truth, exit_outcome);
}

static struct rvalue lower_vector_conditional(struct lowering *l, struct node *node)
{
    struct rvalue condition = lower_value(l, node->children[0]);
    struct rvalue a = node->child_count == 3 ? lower_value(l, node->children[1]) : condition;
    struct rvalue b = lower_value(l, node->children[node->child_count - 1]);
    struct rvalue result = new_rvalue(node->type);
    for (uint32_t i = 0; is_integer(scalar_of(node->type)) && i < node->type->leaf_count; i++)
        result.leaves[i] =
            emit_select(l, top_bit(l, component(condition, i), condition.type->element),
                        component(a, i), component(b, i));
    return result;
}

static struct rvalue lower_conditional(struct lowering *l, struct node *node)
{
    struct node *condition = node->children[0];
    if (condition->type->kind == TYPE_VECTOR)
        return lower_vector_conditional(l, node);
    bool has_middle = node->child_count == 3;
    struct rvalue tested = has_middle ? (struct rvalue){} : lower_value(l, condition);
    uint32_t truth =
        has_middle ? lower_condition(l, condition, NO_EXIT) : emit_truth(l, tested.leaves[0]);
    uint32_t site = branch_site(l, node, condition, CLTRAIL_FORM_CONDITIONAL);
    if (has_middle)
        emit_outcome(l, site, condition, truth);
    else
        emit_site(l, IR_OUTCOME, site, truth);

    struct place result = place_of_storage(new_storage(l, node->type));
    label_t on_true = new_label(l), on_false = new_label(l), done = new_label(l);
    emit_branch(l, truth, on_true, on_false);
    place_label(l, on_true);
    write_private(l, &result,
                  convert(l, has_middle ? lower_value(l, node->children[1]) : tested, node->type));
    emit_jump(l, done);
    place_label(l, on_false);
    write_private(l, &result,
                  convert(l, lower_value(l, node->children[node->child_count - 1]), node->type));
    place_label(l, done);
    return read_private(l, &result);
}

static const struct type *promoted(const struct type *type)
{
    return is_integer(type) && type->size < 4 ? integer_type(IR_I32) : type;
}

/* Whether all work-items of a launch get the same value. */
static bool is_same_for_all(const struct lowering *l, const struct node *node)
{
    if (node->kind == NODE_VARIABLE) {
        const struct function *kernel = l->draft->tree.kernel;
        for (uint32_t i = 0; i < kernel->parameter_count; i++)
            if (kernel->parameters[i] == node->variable)
                return !node->variable->modifications;
        return false;
    }
    if (node->kind > NODE_BINARY || is_operator(node, NODE_UNARY, OPERATOR_STAR))
        return false;
    for (uint32_t i = 0; i < node->child_count; i++)
        if (!is_same_for_all(l, node->children[i]))
            return false;
    return true;
}

/* `target op= right`, and ++ and --. */
static struct rvalue update(struct lowering *l, struct node *node, struct rvalue right)
{
    struct node *target = node->children[0];
    struct place place = lower_place(l, target);
    struct rvalue old = read_place(l, target, &place);
    set_origin(l, node);
    /* The right side has been converted to the type of the computation, except for shifts. */
    bool left_decides = node->op == OPERATOR_SHIFT_LEFT || node->op == OPERATOR_SHIFT_RIGHT ||
                        old.type->kind == TYPE_POINTER || old.type->kind == TYPE_VECTOR;
    const struct type *type = left_decides ? promoted(old.type) : right.type;
    struct rvalue value =
        convert(l, apply_binary(l, node->op, type, convert(l, old, type), right), old.type);
    write_place(l, target, &place, value, false);
    return node->postfix ? old : value;
}

static struct rvalue lower_assignment(struct lowering *l, struct node *node)
{
    struct node *target = node->children[0];
    struct rvalue right = lower_value(l, node->children[1]);
    if (node->op != OPERATOR_ASSIGN) {
        if (target->type->kind == TYPE_POINTER)
            note_steering(node->children[1]);
        return update(l, node, right);
    }
    struct place place = lower_place(l, target);
    right = convert(l, right, place.type);
    write_place(l, target, &place, right, is_same_for_all(l, node->children[1]));
    return right;
}

static struct rvalue lower_unary(struct lowering *l, struct node *node)
{
    struct node *operand = node->children[0];
    if (node->op == OPERATOR_INCREMENT || node->op == OPERATOR_DECREMENT) {
        const struct type *type =
            node->type->kind == TYPE_POINTER ? integer_type(IR_I32) : promoted(node->type);
        return update(l, node, scalar_rvalue(scalar_of(type), emit_constant(l, 1)));
    }
    if (node->op == OPERATOR_AMPERSAND) {
        struct place place = lower_place(l, operand);
        for (struct term *term = place.terms; term && place.space != CLTRAIL_SPACE_NONE;
             term = term->next)
            term->point->steers |= is_integer(term->point->type);
        return address_of(l, &place, node->type);
    }
    struct rvalue value = lower_value(l, operand);
    set_origin(l, node);
    return apply_unary(l, node, value);
}

static struct rvalue lower_binary(struct lowering *l, struct node *node)
{
    if (short_circuits(node))
        return scalar_rvalue(node->type, lower_short_circuit(l, node, NO_EXIT));
    struct rvalue a = lower_value(l, node->children[0]), b = lower_value(l, node->children[1]);
    if (node->op == OPERATOR_COMMA)
        return b;
    if (node->type->kind == TYPE_POINTER && node->type->element->space != CLTRAIL_SPACE_NONE)
        note_steering(node->children[a.type->kind == TYPE_POINTER]);
    set_origin(l, node);
    return apply_binary(l, node->op, node->type, a, b);
}

static struct rvalue lower_cast(struct lowering *l, struct node *node)
{
    struct node *operand = node->children[0];
    if (operand->type->kind == TYPE_ARRAY) {
        struct place place = lower_place(l, operand);
        return address_of(l, &place, node->type);
    }
    struct rvalue value = lower_value(l, operand);
    if (node->type->kind == TYPE_VECTOR && value.type->kind == TYPE_VECTOR)
        return reinterpret(l, value, node->type);
    /* Compilers differ on whether true spreads over a vector as 1 or as -1. */
    while (operand->kind == NODE_CAST && operand->start == operand->children[0]->start &&
           operand->type->kind != TYPE_BOOL)
        operand = operand->children[0];
    if (node->type->kind == TYPE_VECTOR && operand->type->kind == TYPE_BOOL)
        return new_rvalue(node->type);
    return convert(l, value, node->type);
}

/* Elements follow one another leaf by leaf, whichever braces were left out; the rest is zero. */
static struct rvalue lower_list(struct lowering *l, struct node *node)
{
    const struct type *type = node->type;
    struct rvalue result = new_rvalue(type);
    bool in_order = !type->partial;
    uint32_t next = 0;
    for (uint32_t i = 0; i < node->child_count; i++) {
        struct rvalue element = lower_value(l, node->children[i]);
        lose_track(l, element);
        in_order &= !element.type->partial && next + element.type->leaf_count <= type->leaf_count &&
                    !node->children[i]->is_designated;
        for (uint32_t j = 0; in_order && j < element.type->leaf_count; j++, next++)
            result.leaves[next] =
                convert(l, scalar_rvalue(element.type->leaves[j].type, element.leaves[j]),
                        type->leaves[next].type)
                    .leaves[0];
    }
    for (; in_order && next < type->leaf_count; next++)
        result.leaves[next] = scalar_rvalue(type->leaves[next].type, emit_constant(l, 0)).leaves[0];
    return in_order ? result : new_rvalue(type);
}

static struct rvalue lower_variable(struct lowering *l, struct node *node)
{
    const struct variable *variable = node->variable;
    const struct binding *binding = g_hash_table_lookup(l->frame->bindings, variable);
    if (binding && !binding->storage->is_mutable)
        return (struct rvalue){node->type, binding->storage->leaves, binding->target};
    /* A named constant, which every compiler folds. */
    if (node->type->space == CLTRAIL_SPACE_CONSTANT && variable->initialiser &&
        (is_integer(node->type) || node->type->kind == TYPE_FLOAT))
        return scalar_rvalue(node->type, variable->has_value ? emit_constant(l, variable->value)
                                                             : UNKNOWN_VALUE);
    struct place place = lower_place(l, node);
    return read_place(l, node, &place);
}

static struct rvalue evaluate_node(struct lowering *l, struct node *node)
{
    switch (node->kind) {
    case NODE_VARIABLE:
        return lower_variable(l, node);
    case NODE_CAST:
        return lower_cast(l, node);
    case NODE_BINARY:
        return lower_binary(l, node);
    case NODE_ASSIGN:
        return lower_assignment(l, node);
    case NODE_CONDITIONAL:
        return lower_conditional(l, node);
    case NODE_CALL:
        return lower_call(l, node);
    case NODE_LIST:
        return lower_list(l, node);
    case NODE_LITERAL:
        return convert(l, lower_value(l, node->children[0]), node->type);
    case NODE_STATEMENTS:
        return convert(l, lower_statement(l, node->children[0]), node->type);
    case NODE_OPAQUE:
        if (node->is_designated)
            lose_track(l, lower_value(l, node->children[0]));
        for (uint32_t i = 0; !node->is_designated && i < node->child_count; i++)
            pass_to_unseen_code(l, node, lower_value(l, node->children[i]));
        return new_rvalue(node->type);
    default:
        if (node->kind == NODE_UNARY && node->op != OPERATOR_STAR)
            return lower_unary(l, node);
        struct place place = lower_place(l, node);
        return read_place(l, node, &place);
    }
}

struct rvalue lower_value(struct lowering *l, struct node *node)
{
    node = without_parens(node);
    if (node->kind == NODE_CONSTANT)
        return scalar_rvalue(node->type, emit_constant(l, node->constant));
    struct rvalue value = evaluate_node(l, node);
    if (node->kind != NODE_LIST && !node->is_designated)
        wrap_value(l, node, &value, false);
    return value;
}
