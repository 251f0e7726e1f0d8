/* Lvalues: where they are, and the events of reading and writing them. */
#include "host/instrument/lower/lower.h"

#include <string.h>

static void move_reference(struct lowering *l, struct reference *at, uint32_t bytes)
{
    int64_t known;
    if (is_constant(l, bytes, &known)) {
        at->offset = (int64_t)((uint64_t)at->offset + (uint64_t)known);
        return;
    }
    at->dynamic = at->is_dynamic ? emit_op(l, IR_ADD, IR_U64, at->dynamic, bytes) : bytes;
    at->is_dynamic = true;
}

static uint32_t byte_count(struct lowering *l, uint32_t count, int64_t stride)
{
    uint32_t bytes = emit_op(l, IR_MUL, IR_U64, count, emit_constant(l, stride));
    return l->size_type == IR_U32 ? emit_convert(l, bytes, IR_U64, IR_I32) : bytes;
}

static void move_place(struct lowering *l, struct place *place, uint32_t bytes)
{
    if (place->reference.storage)
        move_reference(l, &place->reference, bytes);
    else if (place->space != CLTRAIL_SPACE_NONE)
        place->pointer = emit_op(l, IR_ADD, IR_U64, place->pointer, bytes);
}

/* The shadow source asserts the sizes of records, in case the device lays them out otherwise. */
static void note_layout(struct lowering *l, const struct type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    if (type->kind == TYPE_RECORD && type->name &&
        !g_ptr_array_find(l->draft->layouts, type, nullptr))
        g_ptr_array_add(l->draft->layouts, (void *)type);
}

struct rvalue offset_pointer(struct lowering *l, struct rvalue pointer, uint32_t count,
                             int64_t stride)
{
    uint32_t bytes = byte_count(l, count, stride);
    struct rvalue result = scalar_rvalue(pointer.type, pointer.leaves[0]);
    result.target = pointer.target;
    if (pointer.target.storage)
        move_reference(l, &result.target, bytes);
    else
        result.leaves[0] = emit_op(l, IR_ADD, IR_U64, pointer.leaves[0], bytes);
    return result;
}

struct place dereference(struct lowering *l, struct node *node, struct rvalue pointer)
{
    const struct type *element = pointer.type->element;
    if (pointer.type->kind != TYPE_POINTER)
        refuse_node(node, "this operand is not understood as a pointer");
    if (pointer.target.storage)
        return (struct place){.type = element, .reference = pointer.target};
    if (element->space != CLTRAIL_SPACE_NONE)
        note_layout(l, element);
    return (struct place){.type = element,
                          .space = element->space,
                          .pointer = pointer.leaves[0],
                          .terms = add_term(nullptr, node, 0, pointer.leaves[0])};
}

struct rvalue address_of(struct lowering *l, const struct place *place, const struct type *type)
{
    if (place->space != CLTRAIL_SPACE_NONE)
        return scalar_rvalue(type, place->pointer);
    struct rvalue result = scalar_rvalue(type, emit_constant(l, ir_pointer(IR_PRIVATE_TAG, 0)));
    result.target = place->reference;
    /* Arithmetic on the pointer may leave the array that it came from. */
    result.target.low = 0;
    result.target.high = result.target.storage ? result.target.storage->type->size : 0;
    return result;
}

void index_place(struct lowering *l, struct place *place, struct node *node, struct rvalue index,
                 int64_t stride)
{
    move_place(l, place, byte_count(l, index.leaves[0], stride));
    place->terms = add_term(place->terms, node, 0, index.leaves[0]);
}

static struct place variable_place(struct lowering *l, struct variable *variable)
{
    struct binding *binding = g_hash_table_lookup(l->frame->bindings, variable);
    if (binding)
        return place_of_storage(binding->storage);
    struct place place = {.type = variable->type};
    if (variable->type->space != CLTRAIL_SPACE_NONE && variable->type->kind != TYPE_SAMPLER) {
        place.space = variable->type->space;
        place.pointer = object_for(l, variable, -1);
    }
    return place;
}

/* The place of an operand that is either an aggregate or a pointer to one. */
static struct place base_place(struct lowering *l, struct node *node)
{
    if (node->type->kind == TYPE_POINTER)
        return dereference(l, node, lower_value(l, node));
    return lower_place(l, node);
}

static struct place subscript_place(struct lowering *l, struct node *node)
{
    bool swapped = is_integer(node->children[0]->type);
    struct node *base = node->children[swapped], *index_node = node->children[!swapped];
    struct rvalue index = swapped ? lower_value(l, index_node) : (struct rvalue){};
    struct place place = base_place(l, base);
    if (!swapped)
        index = lower_value(l, index_node);
    if (place.component_count)
        refuse_node(node, "a subscript of a swizzle is not supported");
    if (base->type->kind != TYPE_POINTER && !place.reference.is_dynamic) {
        place.reference.low = place.reference.offset;
        place.reference.high = place.reference.offset + base->type->size;
    }
    if (place.space != CLTRAIL_SPACE_NONE)
        note_layout(l, node->type);
    index_place(l, &place, index_node, index, node->type->size);
    place.type = node->type;
    return place;
}

/* Which component of a vector the i-th of the swizzle is. */
static uint8_t swizzled(const char *name, uint32_t i, uint32_t count)
{
    if (!strcmp(name, "lo") || !strcmp(name, "hi"))
        return (uint8_t)(i + (name[0] == 'h' ? count : 0));
    if (!strcmp(name, "even") || !strcmp(name, "odd"))
        return (uint8_t)(2 * i + (name[0] == 'o'));
    if (name[0] == 's' || name[0] == 'S')
        return (uint8_t)g_ascii_xdigit_value(name[i + 1]);
    static const char letters[] = "xyzwrgba";
    return (uint8_t)(strcspn(letters, (char[]){name[i], '\0'}) % 4);
}

static struct place swizzle_place(struct lowering *l, struct node *node)
{
    struct place base = base_place(l, node->children[0]), place = base;
    uint32_t count = node->type->leaf_count;
    if (base.type->kind != TYPE_VECTOR || count > sizeof place.components)
        refuse_node(node, "this expression is not supported");
    for (uint32_t i = 0; i < count; i++) {
        uint8_t picked = swizzled(node->name, i, count) % sizeof place.components;
        place.components[i] = base.component_count ? base.components[picked] : picked;
    }
    place.type = node->type;
    place.component_count = count > 1 ? count : 0;
    if (count == 1)
        move_place(l, &place, emit_constant(l, place.components[0] * node->type->size));
    return place;
}

struct place lower_place(struct lowering *l, struct node *node)
{
    struct place place;
    node = without_parens(node);
    switch (node->kind) {
    case NODE_VARIABLE:
        return variable_place(l, node->variable);
    case NODE_SUBSCRIPT:
        return subscript_place(l, node);
    case NODE_SWIZZLE:
        return swizzle_place(l, node);
    case NODE_MEMBER:
        place = base_place(l, node->children[0]);
        move_place(l, &place, emit_constant(l, node->constant));
        place.type = node->type;
        return place;
    default:
        if (is_operator(node, NODE_UNARY, OPERATOR_STAR))
            return dereference(l, node->children[0], lower_value(l, node->children[0]));
    }
    struct rvalue value = lower_value(l, node);
    if (node->kind != NODE_LITERAL || node->type->kind == TYPE_VECTOR)
        return place_of_storage(fixed_storage(value));
    place = place_of_storage(new_storage(l, node->type));
    write_private(l, &place, value);
    return place;
}

static uint32_t pointer_at(struct lowering *l, const struct place *place, int64_t offset)
{
    return emit_op(l, IR_ADD, IR_U64, place->pointer, emit_constant(l, offset));
}

/* A swizzle is one access for each run of neighbouring components. */
void emit_access(struct lowering *l, struct node *node, struct place *place,
                 struct cltrail_site site)
{
    if (place->space == CLTRAIL_SPACE_NONE)
        return;
    emit_checks(l, place->terms);
    place->terms = nullptr;
    site.space = place->space;
    if (!place->component_count) {
        site.size = site.size ? site.size : (uint32_t)MAX(place->type->size, 1);
        emit_site(l, IR_ACCESS, site_for(l, node, 0, site), place->pointer);
        return;
    }
    uint32_t used = 0, bytes = (uint32_t)place->type->element->size;
    for (uint32_t i = 0; i < place->component_count; i++)
        used |= 1U << place->components[i];
    for (uint32_t first = 0, end; used >> first; first = end + 1) {
        for (end = first; used >> end & 1;)
            end++;
        site.size = (end - first) * bytes;
        if (end > first)
            emit_site(l, IR_ACCESS, site_for(l, node, first, site),
                      pointer_at(l, place, (int64_t)first * bytes));
    }
}

struct rvalue read_place(struct lowering *l, struct node *node, struct place *place)
{
    set_origin(l, node);
    if (place->space == CLTRAIL_SPACE_NONE)
        return read_private(l, place);
    emit_access(l, node, place, (struct cltrail_site){.kind = CLTRAIL_KIND_LOAD});
    struct rvalue value = new_rvalue(place->type);
    for (uint32_t i = 0; !place->type->is_volatile && i < place->type->leaf_count; i++) {
        const struct type *scalar = place->type->leaves[i].type;
        if (scalar->kind == TYPE_INTEGER && place->space != CLTRAIL_SPACE_LOCAL)
            value.leaves[i] = emit(
                l,
                (struct ir_instruction){.op = IR_LOAD,
                                        .type = scalar->ir,
                                        .index = l->origin,
                                        .operands = {pointer_at(l, place, leaf_offset(place, i))}});
    }
    return value;
}

void write_place(struct lowering *l, struct node *node, struct place *place, struct rvalue value,
                 bool same_value)
{
    emit_access(l, node, place,
                (struct cltrail_site){.kind = CLTRAIL_KIND_STORE, .same_value = same_value});
    write_private(l, place, value);
}
