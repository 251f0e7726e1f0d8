/* The kernel's entry, and helpers, which are inlined at each call. */
#include "host/instrument/lower/lower.h"

/* A backward goto makes loops that the tree does not show. */
#define GOTO_DEPTH 2

static struct frame new_frame(struct lowering *l, struct function *function, uint32_t call)
{
    return (struct frame){.function = function,
                          .bindings = g_hash_table_new(nullptr, nullptr),
                          .labels = g_hash_table_new(nullptr, nullptr),
                          .result = new_storage(l, function->result),
                          .exit = new_label(l),
                          .call = call};
}

static void lower_body(struct lowering *l, struct frame *after)
{
    struct frame *frame = l->frame;
    uint32_t extra_depth = frame->function->jumps_back ? GOTO_DEPTH : 0;
    l->depth += extra_depth;
    place_label(l, new_label(l));
    lower_statement(l, frame->function->body);
    l->depth -= extra_depth;
    l->frame = after;
    place_label(l, frame->exit);
    g_hash_table_unref(frame->bindings);
    g_hash_table_unref(frame->labels);
}

struct rvalue lower_call(struct lowering *l, struct node *node)
{
    struct rvalue *arguments = POOL_NEW(struct rvalue, node->child_count);
    for (uint32_t i = 0; i < node->child_count; i++)
        arguments[i] = lower_value(l, node->children[i]);
    set_origin(l, node);
    struct function *callee = node->callee;
    if (!callee)
        return lower_builtin(l, node, arguments);
    if (callee->parameter_count != node->child_count)
        refuse_node(node, "this call's arguments do not match the function's parameters");

    struct cltrail_site site = {.kind = CLTRAIL_KIND_CALL, .text = callee->name};
    emit_site(l, IR_EVENT, site_for(l, node, 0, site), UNKNOWN_VALUE);
    struct frame *caller = l->frame, frame = new_frame(l, callee, ++l->calls);
    l->frame = &frame;
    for (uint32_t i = 0; i < node->child_count; i++)
        bind_variable(l, callee->parameters[i],
                      convert(l, arguments[i], callee->parameters[i]->type));
    lower_body(l, caller);
    site.kind = CLTRAIL_KIND_RETURN;
    emit_site(l, IR_EVENT, site_for(l, node, 0, site), UNKNOWN_VALUE);
    struct place result = place_of_storage(frame.result);
    return read_private(l, &result);
}

static struct rvalue kernel_argument(struct lowering *l, struct variable *parameter, uint32_t index)
{
    const struct type *type = parameter->type;
    if (type->kind == TYPE_POINTER || type->kind == TYPE_IMAGE)
        return scalar_rvalue(type, object_for(l, parameter, (int32_t)index));
    struct rvalue value = new_rvalue(type);
    for (uint32_t i = 0; i < type->leaf_count; i++) {
        const struct leaf *leaf = &type->leaves[i];
        if (leaf->type->kind == TYPE_INTEGER)
            value.leaves[i] = emit(l, (struct ir_instruction){.op = IR_ARGUMENT,
                                                              .type = leaf->type->ir,
                                                              .index = index,
                                                              .immediate = leaf->offset});
    }
    return value;
}

static void mark_edge(struct lowering *l, int end)
{
    struct draft *draft = l->draft;
    if (!draft->clock)
        return;
    struct node *body = draft->tree.kernel->body;
    struct cltrail_site site = {
        .place = unit_place(body->owner->unit, end ? body->end - 1 : body->start),
        .kind = CLTRAIL_KIND_MARK,
        .form = end ? CLTRAIL_FORM_ITEM_END : CLTRAIL_FORM_ITEM_START};
    site.text = cltrail_form_name(site.form);
    uint32_t unit = emit_constant(l, -1);
    if (draft->compute_unit) {
        draft->edge_units[end] = new_points(l, integer_type(IR_I32));
        unit = pass_point(l, draft->edge_units[end], UNKNOWN_VALUE);
    }
    emit_timed(l, site_for(l, body, (uint32_t)end, site), unit, &draft->edge_clocks[end]);
}

static GArray *new_array(size_t element)
{
    return g_array_new(false, true, (guint)element);
}

struct draft *lower_kernel(struct tree tree, const char *clock, const char *compute_unit)
{
    struct draft *draft = POOL_NEW(struct draft, 1);
    *draft = (struct draft){.tree = tree,
                            .code = new_array(sizeof(struct ir_instruction)),
                            .blocks = new_array(sizeof(struct draft_block)),
                            .sites = new_array(sizeof(struct cltrail_site)),
                            .objects = new_array(sizeof(struct draft_object)),
                            .origins = new_array(sizeof(struct cltrail_place)),
                            .probes = new_array(sizeof(struct ir_probe)),
                            .points = g_ptr_array_new(),
                            .escaped = new_array(sizeof(bool)),
                            .layouts = g_ptr_array_new(),
                            .unseen = "",
                            .clock = clock,
                            .compute_unit = compute_unit};
    g_autoptr(GArray) labels = new_array(sizeof(uint32_t));
    g_autoptr(GArray) places = new_array(sizeof(struct cltrail_place));
    g_autoptr(GHashTable) objects = g_hash_table_new(nullptr, nullptr);
    struct function *kernel = tree.kernel;
    struct lowering l = {.draft = draft,
                         .labels = labels,
                         .places = places,
                         .objects = objects,
                         .size_type = kernel->unit->address_bits == 64 ? IR_U64 : IR_U32};
    struct frame frame = new_frame(&l, kernel, 0);
    l.frame = &frame;
    g_array_set_size(draft->blocks, 1);
    emit(&l, (struct ir_instruction){.op = IR_UNKNOWN});
    set_origin(&l, kernel->body);

    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        bind_variable(&l, kernel->parameters[i], kernel_argument(&l, kernel->parameters[i], i));
    mark_edge(&l, false);
    lower_body(&l, &frame);
    mark_edge(&l, true);
    end_block(&l, (struct ir_instruction){.op = IR_EXIT});
    g_array_set_size(draft->blocks, draft->blocks->len - 1);

    for (uint32_t i = 0; i < draft->blocks->len; i++) {
        struct ir_instruction *end = draft_at(draft, draft_block(draft, i)->end - 1);
        if (end->op != IR_EXIT)
            end->index = g_array_index(labels, uint32_t, end->index);
        if (end->op == IR_BRANCH)
            end->immediate = g_array_index(labels, uint32_t, end->immediate);
    }
    return draft;
}
