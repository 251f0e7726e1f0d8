/* Rewrites a function's body. Only rvalues are wrapped, as ((t = (e), record(t), t)); the second
 * pair of parentheses keeps that from being read as a vector literal after a cast. */
#include "host/instrument/shadow/shadow.h"

#include <string.h>

static void splice(struct splicer *s, GString *out, struct node *node);

static bool is_active(const struct point *point)
{
    return point && (point->probe != IR_NONE || point->checked);
}

static bool has_active_points(const struct node *node)
{
    for (uint32_t i = 0; node->points && i < node->type->leaf_count; i++)
        if (is_active(&node->points[i]))
            return true;
    return false;
}

/* These describe the launch, of which the shadow kernel may be running only a piece. */
static bool is_redirected(const struct node *node)
{
    static const char *const names[] = {
        "get_global_id", "get_global_size",      "get_global_offset",
        "get_group_id",  "get_global_linear_id", "get_num_groups",
        nullptr};
    return node->kind == NODE_CALL && !node->callee && g_strv_contains(names, node->name);
}

static bool is_mark(const struct node *node)
{
    return node->kind == NODE_CALL && !strcmp(node->name, MARK_FUNCTION);
}

static bool is_barrier(const struct node *node)
{
    return node->kind == NODE_CALL && !node->callee &&
           (g_str_has_suffix(node->name, "barrier") ||
            g_str_has_prefix(node->name, "work_group_") ||
            !strcmp(node->name, "wait_group_events"));
}

static void note_waits(struct node *node, const struct node *part)
{
    node->waits |= part->waits;
    node->may_skip_wait |= part->may_skip_wait;
}

static bool is_control(const struct node *node)
{
    return node->kind == NODE_IF || node->kind == NODE_LOOP || node->kind == NODE_DO ||
           node->kind == NODE_SWITCH || node->kind == NODE_CONDITIONAL;
}

void survey(const struct draft *draft, struct node *node)
{
    if (node->marked)
        return;
    node->marked = true;
    node->edited =
        has_active_points(node) || is_active(node->truth) || node->callee || is_redirected(node) ||
        is_mark(node) || node->kind == NODE_RETURN ||
        (node->kind == NODE_DECLARE && node->variable->type->space != CLTRAIL_SPACE_NONE);
    node->streams = writes_stream(draft, node->clock);
    for (uint32_t i = 0; node->points && i < node->type->leaf_count; i++)
        node->streams |= writes_stream(draft, &node->points[i]);
    if (node->callee) {
        survey(draft, node->callee->body);
        node->streams |= node->callee->body->streams;
        note_waits(node, node->callee->body);
    }
    for (uint32_t i = 0; i < node->child_count; i++) {
        survey(draft, node->children[i]);
        node->edited |= node->children[i]->edited;
        node->streams |= node->children[i]->streams;
        node->jumps |= node->children[i]->jumps;
        note_waits(node, node->children[i]);
    }
    node->waits |= is_barrier(node);
    node->jumps |= node->kind == NODE_RETURN || node->kind == NODE_GOTO ||
                   node->kind == NODE_BREAK || node->kind == NODE_CONTINUE;
    node->may_skip_wait |= node->waits && (is_control(node) || node->jumps);
    node->edited |= node->waits;
    node->only_truth_streams = !node->streams && writes_stream(draft, node->truth);
    node->streams |= node->only_truth_streams;
}

static const char *new_temporary(struct splicer *s, const char *type)
{
    const char *name = pool_format("ct_t%u_", s->temporary_count++);
    g_string_append_printf(s->temporaries, " %s %s;", type, name);
    return name;
}

static void copy_text(const struct splicer *s, GString *out, const struct node *node, size_t start,
                      size_t end)
{
    if (start > end)
        refuse_node(node, "the parts of this expression overlap, so it cannot be rewritten");
    g_string_append_len(out, s->function->unit->text + start, (gssize)(end - start));
}

static void splice_range(struct splicer *s, GString *out, struct node *node, size_t start,
                         size_t end)
{
    for (uint32_t i = 0; i < node->child_count; i++) {
        struct node *child = node->children[i];
        if (!child->edited)
            continue;
        copy_text(s, out, node, start, child->start);
        splice(s, out, child);
        start = child->end;
    }
    copy_text(s, out, node, start, end);
}

/* A compiler may fuse a product into a sum, unless the product passes through a variable. */
static bool may_fuse(const struct node *node)
{
    return scalar_of(node->type)->kind == TYPE_FLOAT && !node->points &&
           (node->kind == NODE_PAREN || is_operator(node, NODE_BINARY, OPERATOR_STAR) ||
            is_operator(node, NODE_UNARY, OPERATOR_MINUS) ||
            is_operator(node, NODE_UNARY, OPERATOR_PLUS));
}

static bool is_inert(const struct node *node)
{
    if (node->kind == NODE_CAST || node->kind == NODE_PAREN)
        return !node->streams && is_inert(node->children[0]);
    return !node->streams && !node->child_count && node->kind != NODE_CALL;
}

/* Evaluates an operand now, and has its own place in the text use the result. An array or a vector
 * that is about to be subscripted must stay an lvalue, so its operands are taken instead. */
static void hoist(struct splicer *s, GString *out, struct node *node, bool is_lvalue)
{
    if (is_inert(node))
        return;
    node->edited = true;
    if (is_lvalue || may_fuse(node) || node->kind == NODE_LIST) {
        for (uint32_t i = 0; i < node->child_count; i++) {
            const struct type *type = node->children[i]->type;
            hoist(s, out, node->children[i],
                  is_lvalue && type->kind >= TYPE_VECTOR && node->children[i]->kind != NODE_CALL);
        }
        node->streams = false;
        return;
    }
    if (!node->type->name || node->type->kind == TYPE_OTHER)
        return;
    const char *name = new_temporary(s, node->type->name);
    g_string_append_printf(out, "%s = (", name);
    splice(s, out, node);
    g_string_append(out, "), ");
    node->temporary = name;
    node->streams = false;
}

/* The operands of most expressions run in no fixed order. If several of them write to the stream,
 * all before the last of those are evaluated first, in the order that the replay uses. */
static void sequence_operands(struct splicer *s, GString *out, struct node *node,
                              struct node *owner)
{
    uint32_t streaming = 0, last = 0;
    for (uint32_t i = 0; i < node->child_count; i++) {
        streaming += node->children[i]->streams;
        last = node->children[i]->streams ? i : last;
    }
    if (streaming < 2)
        return;
    if (node->kind == NODE_ASSIGN) {
        hoist(s, out, node->children[1], false);
        return;
    }
    for (uint32_t i = 0; i < last; i++)
        hoist(s, out, node->children[i],
              owner->kind == NODE_SUBSCRIPT && node->children[i]->type->kind >= TYPE_VECTOR);
}

static bool is_unsequenced(const struct node *node)
{
    if (node->kind == NODE_BINARY)
        return !short_circuits(node) && node->op != OPERATOR_COMMA;
    if (node->kind == NODE_CONDITIONAL)
        return node->children[0]->type->kind == TYPE_VECTOR;
    return node->kind == NODE_ASSIGN || node->kind == NODE_CALL || node->kind == NODE_SUBSCRIPT ||
           (node->kind == NODE_LITERAL && node->type->kind == TYPE_VECTOR);
}

static void splice_mark(struct splicer *s, GString *out, struct node *node)
{
    g_string_append(out, "((void)(");
    splice(s, out, node->children[1]);
    g_string_append(out, "), ");
    if (node->clock) {
        const char *time = new_temporary(s, "ulong");
        g_string_append_printf(out, "%s = %s, ", time, s->draft->clock);
        append_record(s->draft, out, node->clock, time);
    }
    g_string_append(out, "(void)0)");
}

static bool parts_ways(const struct node *statement)
{
    return statement->may_skip_wait || (statement->jumps && is_control(statement));
}

/* Among barriers, CT_JOIN stands on both sides of a statement that may pass some by, and at the end
 * of a block. Work-items that return after a block's last barrier meet the others there, if nothing
 * follows it. */
static void splice_block(struct splicer *s, GString *out, struct node *block, size_t start,
                         size_t end)
{
    if (!block->waits) {
        splice_range(s, out, block, start, end);
        return;
    }
    const char *outer_exit = s->exit, *own_exit = pool_format(END_LABEL "%zu", block->start);
    uint32_t waiting = block->child_count;
    while (!block->children[waiting - 1]->waits)
        waiting--;
    for (uint32_t i = 0; i < block->child_count; i++) {
        struct node *child = block->children[i];
        s->exit = block->ends_kernel && i >= waiting ? own_exit : outer_exit;
        copy_text(s, out, block, start, child->start);
        splice(s, out, child);
        start = child->end;
        if (i + 1 == block->child_count)
            g_string_append_printf(out, "; %s:; CT_JOIN", own_exit);
        else if (parts_ways(child) || (!is_barrier(child) && parts_ways(block->children[i + 1])))
            g_string_append(out, "; CT_JOIN");
    }
    s->exit = outer_exit;
    copy_text(s, out, block, start, end);
}

static void splice_own_text(struct splicer *s, GString *out, struct node *node)
{
    if (is_mark(node)) {
        splice_mark(s, out, node);
    } else if (node->callee || is_redirected(node)) {
        size_t name = node->start + strspn(s->function->unit->text + node->start, "( \t\n");
        copy_text(s, out, node, node->start, name);
        g_string_append(out, node->callee ? "" : "ct_");
        splice_range(s, out, node, name, node->end - 1);
        g_string_append(out, node->child_count ? ", " STATE ")" : STATE ")");
    } else if (node->kind == NODE_RETURN && s->function == s->draft->tree.kernel) {
        g_string_append(out, "do { ");
        splice_range(s, out, node, node->start + strlen("return"), node->end);
        g_string_append_printf(out, "; CT_RETURN(" STATE ", %s); } while (0)", s->exit);
    } else if (node->kind == NODE_STATEMENTS) { /* its last statement is its value */
        copy_text(s, out, node, node->start, node->children[0]->start);
        splice_range(s, out, node->children[0], node->children[0]->start, node->end);
    } else if (node->kind == NODE_BLOCK) {
        splice_block(s, out, node, node->start, node->end);
    } else {
        splice_range(s, out, node, node->start, node->end);
    }
    for (uint32_t i = 0; node->kind == NODE_DECLARATIONS && i < node->child_count; i++)
        append_bases(s->draft, out, node->children[i]->variable);
}

static void splice_in_order(struct splicer *s, GString *out, struct node *node)
{
    g_autoptr(GString) first = g_string_new(nullptr);
    if (is_unsequenced(node))
        sequence_operands(s, first, node->kind == NODE_LITERAL ? node->children[0] : node, node);
    if (!first->len) {
        splice_own_text(s, out, node);
        return;
    }
    /* A comma expression is no lvalue, but what its pointer points to is. */
    bool is_lvalue = node->kind == NODE_SUBSCRIPT && node->children[0]->type->kind != TYPE_VECTOR;
    g_string_append_printf(out, is_lvalue ? "(*(%s&" : "((%s", first->str);
    splice_own_text(s, out, node);
    g_string_append(out, "))");
}

static void append_actions(const struct splicer *s, GString *out, const struct point *points,
                           uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        const char *value = count > 1 ? pool_format("%s.s%x", name, i) : name;
        append_record(s->draft, out, &points[i], value);
        append_check(out, &points[i], value);
    }
    g_string_append_printf(out, "%s))", name);
}

static void splice(struct splicer *s, GString *out, struct node *node)
{
    if (node->temporary) {
        g_string_append_printf(out, "((%s))", node->temporary);
        return;
    }
    const char *truth = is_active(node->truth) ? new_temporary(s, "int") : nullptr;
    const char *value = has_active_points(node) ? new_temporary(s, node->type->name) : nullptr;
    /* A branch of ours between a condition and its use would keep the compiler from making that a
     * select, so room is made before it is evaluated. */
    bool room_first = truth && node->only_truth_streams;
    if (truth)
        g_string_append_printf(out, "((%s%s = (", room_first ? "ct_make_room(" STATE "), " : "",
                               truth);
    if (value)
        g_string_append_printf(out, "((%s = (", value);
    splice_in_order(s, out, node);
    if (value) {
        g_string_append(out, "), ");
        append_actions(s, out, node->points, node->type->leaf_count, value);
    }
    if (truth)
        g_string_append(out, ") != 0, ");
    if (room_first) {
        g_string_append_printf(out, "ct_put(" STATE ", 1, %s), ", truth);
        append_check(out, node->truth, truth);
        g_string_append_printf(out, "%s))", truth);
    } else if (truth) {
        append_actions(s, out, node->truth, 1, truth);
    }
}

static void note_ending(struct node *node)
{
    node->ends_kernel = true;
    if (node->kind == NODE_BLOCK && node->child_count)
        note_ending(node->children[node->child_count - 1]);
    for (uint32_t arm = 1; node->kind == NODE_IF && arm < node->child_count; arm++)
        note_ending(node->children[arm]);
}

void splice_body(struct splicer *s, GString *out)
{
    struct node *body = s->function->body;
    if (s->function == s->draft->tree.kernel)
        note_ending(body);
    splice_block(s, out, body, body->start + 1, body->end - 1);
}
