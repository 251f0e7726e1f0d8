/* Cursors as nodes: what all nodes share, and the statements. */
#include "host/instrument/parse/parser.h"

void refuse_node(const struct node *node, const char *what)
{
    struct cltrail_place place = node_place(node);
    refuse("%s:%u: %s", place.file, place.line, what);
}

struct node *new_node(struct parser *parser, enum node_kind kind, CXCursor cursor)
{
    CXSourceRange extent = clang_getCursorExtent(cursor);
    struct node *node = POOL_NEW(struct node, 1);
    node->kind = kind;
    node->owner = parser->function;
    node->start = node->focus = offset_of(parser->translation, clang_getRangeStart(extent));
    node->end = offset_of(parser->translation, clang_getRangeEnd(extent));
    return node;
}

void add_children(struct parser *parser, struct node *node, const CXCursor *cursors, size_t count)
{
    node->children = POOL_NEW(struct node *, count);
    for (size_t i = 0; i < count; i++) {
        enum CXCursorKind kind = clang_getCursorKind(cursors[i]);
        if (!clang_isExpression(kind) && !clang_isStatement(kind))
            continue;
        struct node *child = parse_node(parser, cursors[i]);
        node->children[node->child_count++] = child;
        node->end = MAX(node->end, child->end);
    }
}

bool evaluate(CXCursor cursor, int64_t *value)
{
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    bool is_known = result && clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_known)
        *value = clang_EvalResult_isUnsignedInt(result)
                     ? (int64_t)clang_EvalResult_getAsUnsigned(result)
                     : clang_EvalResult_getAsLongLong(result);
    if (result)
        clang_EvalResult_dispose(result);
    return is_known;
}

void count_modification(struct node *lvalue, int change)
{
    while (lvalue->kind == NODE_PAREN || lvalue->kind == NODE_MEMBER ||
           lvalue->kind == NODE_SWIZZLE || lvalue->kind == NODE_SUBSCRIPT) {
        bool swapped = lvalue->kind == NODE_SUBSCRIPT && is_integer(lvalue->children[0]->type);
        struct node *base = lvalue->children[swapped];
        if (base->type->kind == TYPE_POINTER && lvalue->kind != NODE_PAREN)
            return;
        lvalue = base;
    }
    if (lvalue->kind == NODE_VARIABLE)
        lvalue->variable->modifications += change;
}

static void add_declarations(struct parser *parser, struct node *node, const CXCursor *cursors,
                             size_t count)
{
    node->children = POOL_NEW(struct node *, count);
    size_t previous_end = node->start;
    for (size_t i = 0; i < count; i++) {
        if (clang_getCursorKind(cursors[i]) != CXCursor_VarDecl)
            continue;
        struct node *declare = new_node(parser, NODE_DECLARE, cursors[i]);
        declare->variable = parse_variable(parser, cursors[i]);
        declare->start = declare->end = previous_end;
        if (declare->variable->initialiser && !declare->variable->is_program_scope) {
            declare->children = &declare->variable->initialiser;
            declare->child_count = 1;
            declare->start = declare->children[0]->start;
            declare->end = previous_end = declare->children[0]->end;
        }
        node->children[node->child_count++] = declare;
    }
}

/* libclang leaves out the absent parts of a `for`, so the semicolons tell which are there. */
static void name_loop_parts(struct node *loop, bool is_for)
{
    const struct unit *unit = loop->owner->unit;
    size_t first = unit_find(unit, unit_find(unit, loop->start, '(') + 1, is_for ? ';' : ')');
    size_t second = is_for ? unit_find(unit, first + 1, ';') : first;
    loop->parts = POOL_NEW(struct node *, LOOP_PARTS);
    loop->parts[LOOP_BODY] = loop->children[loop->child_count - 1];
    for (uint32_t i = 0; i + 1 < loop->child_count; i++) {
        size_t start = loop->children[i]->start;
        enum loop_part part = start > second             ? LOOP_STEP
                              : start > first || !is_for ? LOOP_CONDITION
                                                         : LOOP_START;
        loop->parts[part] = loop->children[i];
    }
}

static enum node_kind statement_kind(enum CXCursorKind kind)
{
    static const struct {
        enum CXCursorKind cursor;
        enum node_kind node;
    } kinds[] = {{CXCursor_DeclStmt, NODE_DECLARATIONS},
                 {CXCursor_IfStmt, NODE_IF},
                 {CXCursor_ForStmt, NODE_LOOP},
                 {CXCursor_WhileStmt, NODE_LOOP},
                 {CXCursor_DoStmt, NODE_DO},
                 {CXCursor_SwitchStmt, NODE_SWITCH},
                 {CXCursor_CaseStmt, NODE_CASE},
                 {CXCursor_DefaultStmt, NODE_DEFAULT},
                 {CXCursor_BreakStmt, NODE_BREAK},
                 {CXCursor_ContinueStmt, NODE_CONTINUE},
                 {CXCursor_GotoStmt, NODE_GOTO},
                 {CXCursor_LabelStmt, NODE_LABEL},
                 {CXCursor_ReturnStmt, NODE_RETURN},
                 {CXCursor_GCCAsmStmt, NODE_ASSEMBLY}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].cursor == kind)
            return kinds[i].node;
    return NODE_BLOCK; /* also an empty statement, and the wrapper of a loop with a pragma */
}

static struct node *parse_statement(struct parser *parser, CXCursor cursor,
                                    const CXCursor *children, size_t count)
{
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    struct node *node = new_node(parser, statement_kind(kind), cursor);
    const struct unit *unit = parser->translation->unit;
    if (kind == CXCursor_IndirectGotoStmt)
        refuse_node(node, "a computed goto is not supported");
    if (node->kind == NODE_DECLARATIONS) {
        add_declarations(parser, node, children, count);
        return node;
    }
    if (node->kind == NODE_CASE) {
        if (count != 2 || !evaluate(children[0], &node->constant))
            refuse_node(node, "a range of cases is not supported");
        children++;
        count--;
    } else if (node->kind == NODE_LABEL) {
        node->name = take_string(clang_getCursorSpelling(cursor));
        g_hash_table_add(parser->labels, (char *)node->name);
    } else if (node->kind == NODE_GOTO) {
        node->name = unit_excerpt(unit, unit_token_end(unit, node->start), node->end);
        parser->function->jumps_back |= g_hash_table_contains(parser->labels, node->name);
    }
    add_children(parser, node, children, count);
    if (node->kind == NODE_LOOP)
        name_loop_parts(node, kind == CXCursor_ForStmt);
    for (uint32_t i = 0; node->kind == NODE_ASSEMBLY && i < node->child_count; i++) {
        /* An output's constraint has = or +, and stands last before the operand. */
        size_t before = i ? node->children[i - 1]->end : node->start;
        const char *text = pool_text(unit->text + before, node->children[i]->start - before);
        if (g_regex_match_simple("\"[=+][^\"]*\"\\s*\\(\\s*$", text, G_REGEX_RAW, 0)) {
            count_modification(node->children[i], 1);
            node->constant = i + 1;
        }
    }
    return node;
}

struct node *parse_node(struct parser *parser, CXCursor cursor)
{
    if (++parser->depth > MAX_NESTING)
        refuse("the source is nested more than %d deep", MAX_NESTING);
    g_autoptr(GArray) children = children_of(cursor);
    const CXCursor *first = (const CXCursor *)(void *)children->data;
    struct node *node = clang_isExpression(clang_getCursorKind(cursor))
                            ? parse_expression(parser, cursor, first, children->len)
                            : parse_statement(parser, cursor, first, children->len);
    parser->depth--;
    return node;
}
