/* Built-ins that touch memory: vload and vstore, atomics, async copies and images. */
#include "host/instrument/lower/lower.h"

#include <stdlib.h>
#include <string.h>

static bool is_pointer(const struct builtin_call *call, uint32_t i)
{
    return i < call->node->child_count && call->arguments[i].type->kind == TYPE_POINTER;
}

static struct place pointee(struct lowering *l, const struct builtin_call *call, uint32_t i)
{
    return dereference(l, call->node->children[i], call->arguments[i]);
}

/* A vector's components, with no padding after three, and in memory of the place's kind. */
static const struct type *unpadded(const struct type *vector, const struct type *stored,
                                   int64_t size)
{
    struct type *type = POOL_NEW(struct type, 1);
    *type = *vector;
    type->size = size;
    type->is_volatile = stored->is_volatile;
    if (stored->size != scalar_of(vector)->size) { /* halves */
        type->partial = true;
        type->leaf_count = 0;
    }
    return type;
}

static bool lower_vector_access(struct lowering *l, struct builtin_call *call)
{
    struct node *node = call->node;
    bool stores = g_str_has_prefix(node->name, "vstore");
    if ((!stores && !g_str_has_prefix(node->name, "vload")) || !is_pointer(call, 1U + stores))
        return false;
    const struct type *vector = stores ? call->arguments[0].type : node->type;
    struct place place = pointee(l, call, 1U + stores);
    int64_t count = vector->leaf_count, size = place.type->size;
    bool aligned = strstr(node->name, "a_half");
    index_place(l, &place, node->children[stores], call->arguments[stores],
                (aligned && count == 3 ? 4 : count) * size);
    place.type = unpadded(vector, place.type, count * size);
    if (stores)
        write_place(l, node, &place, call->arguments[0], false);
    else if (!place.type->partial)
        call->result.leaves = read_place(l, node, &place).leaves;
    else
        read_place(l, node, &place);
    return true;
}

static bool lower_atomic(struct lowering *l, struct builtin_call *call)
{
    struct node *node = call->node;
    if ((!g_str_has_prefix(node->name, "atomic_") && !g_str_has_prefix(node->name, "atom_")) ||
        !is_pointer(call, 0))
        return false;
    struct place place = pointee(l, call, 0);
    lose_track(l, call->arguments[0]);
    emit_access(
        l, node, &place,
        (struct cltrail_site){
            .kind = strcmp(node->name, "atomic_init") ? CLTRAIL_KIND_ATOMIC : CLTRAIL_KIND_STORE,
            .form = g_str_has_prefix(node->name, "atomic_load") ? CLTRAIL_FORM_ATOMIC_LOAD
                                                                : CLTRAIL_FORM_PLAIN});
    if (is_pointer(call, 1)) /* compare-exchange's expected value */
        pass_to_unseen_code(l, node, call->arguments[1]);
    return true;
}

/* Math functions that give a second result through a pointer. */
static bool lower_second_result(struct lowering *l, struct builtin_call *call)
{
    static const char *const names[] = {"fract",  "frexp",  "lgamma_r", "modf",
                                        "remquo", "sincos", nullptr};
    struct node *node = call->node;
    if (!g_strv_contains(names, node->name) || !is_pointer(call, node->child_count - 1))
        return false;
    struct place place = pointee(l, call, node->child_count - 1);
    write_place(l, node, &place, new_rvalue(place.type), false);
    note_float_operations(l, node->type, 1);
    return true;
}

static void copy_element(struct lowering *l, const struct builtin_call *call, uint32_t side,
                         uint32_t element)
{
    struct rvalue pointer = call->arguments[side];
    if (call->node->child_count == 5 && pointer.type->element->space != CLTRAIL_SPACE_LOCAL)
        element = emit_op(l, IR_MUL, IR_U64, element, call->arguments[3].leaves[0]);
    struct place place =
        dereference(l, call->node->children[side],
                    offset_pointer(l, pointer, element, pointer.type->element->size));
    place.terms = nullptr;
    emit_access(l, call->node, &place,
                (struct cltrail_site){.kind = side ? CLTRAIL_KIND_LOAD : CLTRAIL_KIND_STORE,
                                      .form = CLTRAIL_FORM_ASYNC_COPY});
}

/* Who moves which element is up to the device; the model deals them out in turn. */
static bool lower_async_copy(struct lowering *l, struct builtin_call *call)
{
    const char *name = call->node->name;
    if (strcmp(name, "async_work_group_copy") != 0 &&
        strcmp(name, "async_work_group_strided_copy") != 0)
        return false;
    for (uint32_t i = 0; i + 1 < call->node->child_count; i++)
        emit_checks(l, add_term(nullptr, call->node->children[i], 0, call->arguments[i].leaves[0]));
    const struct type *type = integer_type(IR_U64);
    struct place counter = place_of_storage(new_storage(l, type));
    write_private(l, &counter, scalar_rvalue(type, emit_linear_id(l, false)));
    label_t head = new_label(l), body = new_label(l), done = new_label(l);
    place_label(l, head);
    uint32_t element = read_private(l, &counter).leaves[0];
    emit_branch(l, emit_op(l, IR_LT, IR_U64, element, call->arguments[2].leaves[0]), body, done);
    place_label(l, body);
    copy_element(l, call, 1, element);
    copy_element(l, call, 0, element);
    uint32_t items = emit_query(l, IR_QUERY_LOCAL_SIZE, 0);
    for (int d = 1; d < 3; d++)
        items = emit_op(l, IR_MUL, IR_U64, items, emit_query(l, IR_QUERY_LOCAL_SIZE, d));
    write_private(l, &counter, scalar_rvalue(type, emit_op(l, IR_ADD, IR_U64, element, items)));
    emit_jump(l, head);
    place_label(l, done);
    return true;
}

static bool lower_image_size(struct lowering *l, struct builtin_call *call)
{
    static const char *const names[] = {"get_image_width", "get_image_height", "get_image_depth",
                                        "get_image_array_size", "get_image_dim"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (strcmp(call->node->name, names[i]) != 0)
            continue;
        const struct type *type = call->result.type;
        for (uint32_t j = 0; j < type->leaf_count; j++)
            call->result.leaves[j] =
                j == 3
                    ? emit_constant(l, 0)
                    : emit(l,
                           (struct ir_instruction){.op = IR_EXTENT,
                                                   .type = scalar_of(type)->ir,
                                                   .immediate = type->kind == TYPE_VECTOR ? j : i,
                                                   .operands = {call->arguments[0].leaves[0]}});
        return true;
    }
    return false;
}

static bool lower_image_access(struct lowering *l, struct builtin_call *call)
{
    struct node *node = call->node;
    bool writes = g_str_has_prefix(node->name, "write_image");
    if ((!writes && !g_str_has_prefix(node->name, "read_image")) || node->child_count < 2)
        return false;
    uint32_t position = call->arguments[1].type->kind == TYPE_SAMPLER ? 2 : 1;
    struct node *where = without_parens(node->children[position]);
    struct rvalue coordinates = call->arguments[position];
    bool floats = scalar_of(coordinates.type)->kind == TYPE_FLOAT;
    if (floats)
        wrap_value(l, where, &coordinates, true);
    struct cltrail_site site = {.kind = writes ? CLTRAIL_KIND_STORE : CLTRAIL_KIND_LOAD,
                                .form =
                                    floats ? CLTRAIL_FORM_FLOAT_COORDINATES : CLTRAIL_FORM_PLAIN,
                                .space = CLTRAIL_SPACE_IMAGE,
                                .size = MIN(coordinates.type->leaf_count, 3)};
    struct ir_instruction access = {.op = IR_IMAGE,
                                    .index = site_for(l, node, 0, site),
                                    .operands = {call->arguments[0].leaves[0]}};
    for (uint32_t i = 0; i < 3; i++) {
        access.operands[i + 1] = coordinates.leaves[i < site.size ? i : 0];
        if (i < site.size && !floats)
            emit_checks(l, add_term(nullptr, where, i, coordinates.leaves[i]));
    }
    emit(l, access);
    return true;
}

bool lower_memory_builtin(struct lowering *l, struct builtin_call *call)
{
    if (call->node->child_count && call->arguments[0].type->kind == TYPE_IMAGE)
        return lower_image_size(l, call) || lower_image_access(l, call);
    return lower_vector_access(l, call) || lower_atomic(l, call) || lower_second_result(l, call) ||
           lower_async_copy(l, call);
}
