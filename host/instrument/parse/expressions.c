/* Expressions. libclang names neither operators nor several kinds of expression, so much is read
 * from the text around a cursor's children. */
#include "host/instrument/parse/parser.h"

#include <string.h>

#define SPELLING(id, spelling, op, swapped) spelling,

static void read_operator(struct node *node, size_t offset)
{
    static const char *const spellings[] = {OPERATORS(SPELLING)};
    const struct unit *unit = node->owner->unit;
    node->focus = unit_skip_space(unit, offset);
    for (node->op = 0; node->op < OPERATOR_COUNT; node->op++)
        if (!strncmp(unit->text + node->focus, spellings[node->op], strlen(spellings[node->op])))
            return;
    refuse_node(node, "this operator is not supported");
}

static void finish_unary(struct node *node)
{
    struct node *operand = node->children[0];
    if (!strncmp(node->owner->unit->text + node->start, "__extension__", strlen("__extension__"))) {
        node->kind = NODE_PAREN;
        return;
    }
    node->postfix = node->start == operand->start;
    read_operator(node, node->postfix ? operand->end : node->start);
    if (node->op == OPERATOR_INCREMENT || node->op == OPERATOR_DECREMENT ||
        node->op == OPERATOR_AMPERSAND)
        count_modification(operand, 1);
    if (node->op == OPERATOR_STAR)
        node->type = operand->type->element;
}

static void finish_binary(struct node *node, bool compound)
{
    read_operator(node, node->children[0]->end);
    if (compound || node->op == OPERATOR_ASSIGN) {
        node->kind = NODE_ASSIGN;
        count_modification(node->children[0], 1);
    }
}

static bool is_decay(const struct node *node)
{
    return node->kind == NODE_CAST && node->children[0]->type->kind == TYPE_ARRAY &&
           node->start == node->children[0]->start;
}

/* Subscripting an array does not let its address out. */
static void undo_decay(struct node *subscript)
{
    for (uint32_t i = 0; i < 2; i++) {
        if (!is_decay(subscript->children[i]))
            continue;
        subscript->children[i] = subscript->children[i]->children[0];
        count_modification(subscript->children[i], -1);
    }
}

static bool is_same_type(const struct type *a, const struct type *b)
{
    if (a->kind != b->kind || a->kind == TYPE_ARRAY)
        return false;
    if (a->kind == TYPE_POINTER)
        return a->element == b->element;
    return a->size == b->size && scalar_of(a)->kind == scalar_of(b)->kind &&
           scalar_of(a)->ir == scalar_of(b)->ir;
}

static struct node *finish_unexposed(struct node *node, CXCursor cursor)
{
    const struct unit *unit = node->owner->unit;
    struct node *first = node->child_count ? node->children[0] : nullptr;
    if (first && first->start == node->start && node->child_count == 1) {
        if (first->end == node->end) {
            node->kind = NODE_CAST;
            node->focus = first->focus;
            if (is_decay(node))
                count_modification(first, 1);
            return is_same_type(first->type, node->type) ? first : node;
        }
        size_t dot = unit_skip_space(unit, first->end);
        node->kind = NODE_SWIZZLE;
        node->name = unit_excerpt(unit, dot + (unit->text[dot] == '.' ? 1 : 2), node->end);
        return node;
    }
    const char *word = unit_excerpt(unit, node->start, unit_token_end(unit, node->start));
    if (!strcmp(word, "__builtin_choose_expr"))
        refuse_node(node, "__builtin_choose_expr is not supported");
    if (g_str_has_prefix(word, "__builtin") && evaluate(cursor, &node->constant)) {
        node->kind = NODE_CONSTANT;
        node->child_count = 0;
    } else if (first && (*word == '.' || *word == '[')) {
        /* A designated initialiser: only its value is evaluated. */
        node->is_designated = true;
        node->children += node->child_count - 1;
        node->child_count = 1;
    }
    return node;
}

/* The extent of a vector made from one scalar, (int4)(x), lacks its closing parenthesis. */
static void close_splat(struct node *node)
{
    const struct unit *unit = node->owner->unit;
    size_t open = unit_skip_space(unit, unit_find(unit, node->start + 1, ')') + 1);
    if (unit->text[open] == '(' && open < node->children[0]->start)
        node->end = MAX(node->end, unit_find(unit, open + 1, ')') + 1);
}

static void finish_call(struct parser *parser, struct node *node, CXCursor cursor,
                        const CXCursor *children, size_t count)
{
    CXCursor callee = clang_getCursorReferenced(cursor);
    CXCursor inner = children[0];
    while (clang_getCursorKind(callee) != CXCursor_FunctionDecl) {
        g_autoptr(GArray) below = children_of(inner);
        if (below->len != 1)
            refuse_node(node, "a call of a block is not supported");
        inner = g_array_index(below, CXCursor, 0);
        callee = clang_getCursorReferenced(inner);
    }
    node->name = take_string(clang_getCursorSpelling(callee));
    node->callee = parse_callee(parser, callee);
    add_children(parser, node, children + 1, count - 1);
    /* The flags' values are clang's here, whatever the vendor's are. */
    if (!node->callee && g_str_has_suffix(node->name, "barrier") &&
        (count < 2 || !evaluate(children[1], &node->constant)))
        node->constant = CLTRAIL_FENCE_LOCAL | CLTRAIL_FENCE_GLOBAL;
}

static void finish_reference(struct parser *parser, struct node *node, CXCursor cursor)
{
    CXCursor declaration = clang_getCursorReferenced(cursor);
    enum CXCursorKind kind = clang_getCursorKind(declaration);
    if (kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl) {
        node->kind = NODE_VARIABLE;
        node->variable = parse_variable(parser, declaration);
        node->type = node->variable->type;
    } else if (evaluate(cursor, &node->constant)) {
        node->kind = NODE_CONSTANT;
    }
}

static void finish_member(struct node *node, CXCursor cursor, CXCursor base)
{
    CXType record = clang_getCanonicalType(clang_getCursorType(base));
    if (record.kind != CXType_Record)
        record = record.kind == CXType_Pointer ? clang_getPointeeType(record)
                                               : clang_getArrayElementType(record);
    /* By name, since libclang skips the anonymous structs on the way. */
    long long bits = clang_Type_getOffsetOf(record, take_string(clang_getCursorSpelling(cursor)));
    if (bits < 0)
        bits = clang_Cursor_getOffsetOfField(clang_getCursorReferenced(cursor));
    if (bits < 0)
        refuse_node(node, "the offset of this member is unknown");
    node->constant = bits / 8;
}

/* A literal, or a macro of the compiler's, whose parts have no text of their own. */
static bool finish_atom(struct node *node, CXCursor cursor)
{
    const struct unit *unit = node->owner->unit;
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    const char *text = unit->text + node->start;
    bool is_macro = unit_token_end(unit, node->start) == node->end &&
                    kind != CXCursor_DeclRefExpr && kind != CXCursor_UnexposedExpr;
    if (!is_macro && kind != CXCursor_IntegerLiteral && kind != CXCursor_CharacterLiteral &&
        kind != CXCursor_UnaryExpr)
        return false;
    bool vendors_differ =
        !strncmp(text, "CLK_", 4) || !strncmp(text, "FP_", 3) || !strncmp(text, "__", 2);
    if (is_macro && vendors_differ)
        return true;
    if ((is_integer(node->type) && evaluate(cursor, &node->constant)) || !strncmp(text, "NULL", 4))
        node->kind = NODE_CONSTANT;
    return true;
}

static enum node_kind expression_kind(enum CXCursorKind kind)
{
    static const struct {
        enum CXCursorKind cursor;
        enum node_kind node;
    } kinds[] = {{CXCursor_ParenExpr, NODE_PAREN},
                 {CXCursor_CStyleCastExpr, NODE_CAST},
                 {CXCursor_UnaryOperator, NODE_UNARY},
                 {CXCursor_BinaryOperator, NODE_BINARY},
                 {CXCursor_CompoundAssignOperator, NODE_BINARY},
                 {CXCursor_ConditionalOperator, NODE_CONDITIONAL},
                 {CXCursor_CallExpr, NODE_CALL},
                 {CXCursor_ArraySubscriptExpr, NODE_SUBSCRIPT},
                 {CXCursor_MemberRefExpr, NODE_MEMBER},
                 {CXCursor_InitListExpr, NODE_LIST},
                 {CXCursor_CompoundLiteralExpr, NODE_LITERAL},
                 {CXCursor_StmtExpr, NODE_STATEMENTS}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].cursor == kind)
            return kinds[i].node;
    return NODE_OPAQUE;
}

static bool is_elvis(const struct parser *parser, const struct node *node, CXCursor cursor,
                     const CXCursor *children, size_t count)
{
    return clang_getCursorKind(cursor) == CXCursor_UnexposedExpr && count == 4 &&
           offset_of(parser->translation,
                     clang_getRangeStart(clang_getCursorExtent(children[0]))) == node->start;
}

struct node *parse_expression(struct parser *parser, CXCursor cursor, const CXCursor *children,
                              size_t count)
{
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    struct node *node = new_node(parser, NODE_OPAQUE, cursor);
    node->type = type_of(clang_getCursorType(cursor));
    if (kind == CXCursor_BlockExpr || kind == CXCursor_GenericSelectionExpr)
        refuse_node(node, "blocks and _Generic are not supported");
    if (finish_atom(node, cursor))
        return node;
    node->kind = expression_kind(kind);
    /* What has an array parameter's type shows as an array too; only these can really be one. */
    if (node->kind != NODE_SUBSCRIPT && node->kind != NODE_MEMBER && node->kind != NODE_LIST &&
        node->kind != NODE_LITERAL && kind != CXCursor_StringLiteral)
        node->type = decayed(node->type);

    if (node->kind == NODE_CALL) {
        finish_call(parser, node, cursor, children, count);
    } else if (is_elvis(parser, node, cursor, children, count)) {
        node->kind = NODE_CONDITIONAL;
        add_children(parser, node, (CXCursor[]){children[0], children[3]}, 2);
    } else if (node->kind == NODE_CAST || node->kind == NODE_LITERAL) {
        add_children(parser, node, children + count - 1, 1); /* the others are in its type */
    } else {
        add_children(parser, node, children, count);
    }

    if (kind == CXCursor_UnexposedExpr && node->kind == NODE_OPAQUE)
        return finish_unexposed(node, cursor);
    if (kind == CXCursor_DeclRefExpr)
        finish_reference(parser, node, cursor);
    else if (node->kind == NODE_PAREN)
        node->type = node->children[0]->type;
    else if (node->kind == NODE_UNARY)
        finish_unary(node);
    else if (node->kind == NODE_BINARY)
        finish_binary(node, kind == CXCursor_CompoundAssignOperator);
    else if (node->kind == NODE_MEMBER)
        finish_member(node, cursor, children[0]);
    else if (node->kind == NODE_CAST && node->type->kind == TYPE_VECTOR)
        close_splat(node);
    else if (node->kind == NODE_SUBSCRIPT)
        undo_decay(node);
    return node;
}
