/* The two things that tie the draft to the source: sites, which make events, and points, where the
 * shadow source can be made to record. */
#include "host/instrument/lower/lower.h"

struct site_link {
    uint32_t site, part;
    struct site_link *next;
};

uint32_t site_for(struct lowering *l, struct node *node, uint32_t part, struct cltrail_site site)
{
    for (struct site_link *link = node->sites; link; link = link->next)
        if (link->part == part && draft_site(l->draft, link->site)->kind == site.kind)
            return link->site;
    site.function = node->owner->name;
    if (!site.place.file)
        site.place = node_place(node);
    if (!site.text)
        site.text = unit_excerpt(node->owner->unit, node->start, node->end);
    struct site_link *link = POOL_NEW(struct site_link, 1);
    *link = (struct site_link){l->draft->sites->len, part, node->sites};
    node->sites = link;
    g_array_append_val(l->draft->sites, site);
    return link->site;
}

void emit_site(struct lowering *l, enum ir_op op, uint32_t site, uint32_t operand)
{
    emit(l, (struct ir_instruction){.op = op, .index = site, .operands = {operand}});
}

struct point *new_points(struct lowering *l, const struct type *type)
{
    const struct type *scalar = scalar_of(type);
    uint32_t bits = scalar->kind == TYPE_BOOL    ? 1
                    : scalar->kind == TYPE_FLOAT ? 32
                                                 : ir_type_bits(scalar->ir);
    struct point *points = POOL_NEW(struct point, type->leaf_count);
    for (uint32_t i = 0; i < type->leaf_count; i++) {
        points[i] = (struct point){.id = l->draft->points->len,
                                   .type = scalar,
                                   .bits = bits,
                                   .likely_bits = bits,
                                   .exit_outcome = NO_EXIT,
                                   .probe = IR_NONE};
        g_ptr_array_add(l->draft->points, &points[i]);
    }
    return points;
}

/* The device records at every instance of a point or at none, so even a constant is marked. */
uint32_t pass_point(struct lowering *l, struct point *point, uint32_t value)
{
    point->repeats |= point->instances++ > 0 || l->depth > 0;
    enum ir_type type = point->type->kind == TYPE_FLOAT ? IR_U32 : point->type->ir;
    uint32_t marked =
        emit(l, (struct ir_instruction){
                    .op = IR_POINT, .type = type, .index = point->id, .operands = {value}});
    return draft_at(l->draft, value)->op == IR_CONST ? value : marked;
}

/* The value of a literal, if the node is one. */
static bool is_literal(struct node *node, int64_t *value)
{
    for (node = without_parens(node);
         node->kind == NODE_CAST && node->start == node->children[0]->start;)
        node = without_parens(node->children[0]);
    *value = node->constant;
    return node->kind == NODE_CONSTANT && *value >= 0 && *value <= INT32_MAX;
}

/* Some operators leave fewer bits than their type has. */
static void narrow(struct point *point, const struct node *node)
{
    if (is_operator(node, NODE_UNARY, OPERATOR_NOT) || short_circuits(node) ||
        (node->kind == NODE_BINARY && node->op >= OPERATOR_EQUAL && node->op <= OPERATOR_GREATER))
        point->bits = point->likely_bits = 1;
    if (node->kind != NODE_BINARY)
        return;
    int64_t right;
    bool literal = is_literal(node->children[1], &right);
    uint32_t right_bits = MIN(point->bits, g_bit_storage((gulong)right));
    if (node->op == OPERATOR_AMPERSAND && literal)
        point->bits = point->likely_bits = right_bits;
    else if (node->op == OPERATOR_PERCENT || node->op == OPERATOR_AMPERSAND)
        point->likely_bits = literal ? right_bits : point->bits * 3 / 4;
    else if (node->op == OPERATOR_SHIFT_RIGHT && literal)
        point->likely_bits -= (uint32_t)right % point->bits;
}

void wrap_value(struct lowering *l, struct node *node, struct rvalue *value, bool floats)
{
    const struct type *type = node->type, *scalar = scalar_of(type);
    bool recordable = floats ? scalar->kind == TYPE_FLOAT
                             : is_integer(scalar) || (scalar->kind == TYPE_POINTER &&
                                                      scalar->element->space != CLTRAIL_SPACE_NONE);
    if (!recordable || !type->name || value->type->leaf_count != type->leaf_count)
        return;
    if (!node->points) {
        node->points = new_points(l, type);
        if (type->kind == TYPE_INTEGER)
            narrow(node->points, node);
    }
    uint32_t *leaves = POOL_NEW(uint32_t, type->leaf_count);
    for (uint32_t i = 0; i < type->leaf_count; i++)
        leaves[i] = pass_point(l, &node->points[i], value->leaves[i]);
    value->leaves = leaves;
}

uint32_t wrap_truth(struct lowering *l, struct node *node, uint32_t value, int exit_outcome)
{
    if (!node->truth) {
        node->truth = new_points(l, integer_type(IR_I32));
        node->truth->bits = node->truth->likely_bits = 1;
        node->truth->is_truth = true;
        node->truth->exit_outcome = exit_outcome;
    } else {
        node->truth->exit_outcome = NO_EXIT;
    }
    return pass_point(l, node->truth, value);
}

void note_steering(struct node *node)
{
    node = without_parens(node);
    for (uint32_t i = 0; node->points && i < node->type->leaf_count; i++)
        node->points[i].steers = true;
}

struct term *add_term(struct term *terms, struct node *node, uint32_t leaf, uint32_t value)
{
    struct point *points = without_parens(node)->points;
    if (!points)
        return terms;
    struct term *term = POOL_NEW(struct term, 1);
    *term = (struct term){&points[leaf], value, terms};
    return term;
}

void emit_checks(struct lowering *l, const struct term *term)
{
    for (; term; term = term->next) {
        bool is_pointer = term->point->type->kind == TYPE_POINTER;
        /* Vendors differ on what address a generic pointer converts to. */
        if (is_pointer && term->point->type->element->space == CLTRAIL_SPACE_GENERIC)
            continue;
        term->point->steers |= !is_pointer;
        term->point->checks++;
        emit_site(l, is_pointer ? IR_CHECK_POINTER : IR_CHECK, term->point->id, term->value);
    }
}
