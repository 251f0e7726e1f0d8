/* Private memory. It makes no events, but indices pass through it, so it is followed leaf by leaf.
 * Whatever does not line up with a leaf is unknown. */
#include "host/instrument/lower/lower.h"

struct rvalue new_rvalue(const struct type *type)
{
    return (struct rvalue){.type = type, .leaves = POOL_NEW(uint32_t, MAX(type->leaf_count, 1))};
}

struct rvalue scalar_rvalue(const struct type *type, uint32_t value)
{
    struct rvalue result = new_rvalue(type);
    result.leaves[0] = is_modelled(type) ? value : UNKNOWN_VALUE;
    return result;
}

struct storage *new_storage(struct lowering *l, const struct type *type)
{
    struct storage *storage = fixed_storage(new_rvalue(type));
    storage->is_mutable = true;
    for (uint32_t i = 0; i < type->leaf_count; i++) {
        if (!is_modelled(type->leaves[i].type))
            continue;
        storage->leaves[i] = l->draft->escaped->len;
        g_array_set_size(l->draft->escaped, l->draft->escaped->len + 1);
    }
    return storage;
}

struct storage *fixed_storage(struct rvalue value)
{
    struct storage *storage = POOL_NEW(struct storage, 1);
    *storage = (struct storage){value.type, false, value.leaves};
    return storage;
}

struct place place_of_storage(struct storage *storage)
{
    return (struct place){.type = storage->type,
                          .reference = {.storage = storage, .high = storage->type->size}};
}

int64_t leaf_offset(const struct place *place, uint32_t leaf)
{
    if (place->component_count)
        return place->components[leaf] * place->type->element->size;
    return place->type->leaves[leaf].offset;
}

/* Whether a scalar of one type can be read as the other with no change. */
static bool is_alike(const struct type *a, const struct type *b)
{
    return is_modelled(a) && a->kind == b->kind && a->ir == b->ir;
}

static uint32_t get_leaf(struct lowering *l, const struct storage *storage, uint32_t leaf)
{
    if (!storage->is_mutable)
        return storage->leaves[leaf];
    return emit(l, (struct ir_instruction){.op = IR_GET,
                                           .type = storage->type->leaves[leaf].type->ir,
                                           .index = storage->leaves[leaf]});
}

static void set_leaf(struct lowering *l, const struct storage *storage, uint32_t leaf,
                     uint32_t value)
{
    emit(l, (struct ir_instruction){
                .op = IR_SET, .index = storage->leaves[leaf], .operands = {value}});
}

static bool overlaps(const struct leaf *leaf, int64_t low, int64_t high)
{
    return leaf->offset < high && leaf->offset + MAX(leaf->type->size, 1) > low;
}

/* Whether every byte that a dynamic offset can reach is in a leaf like this one. */
static bool is_array_of(const struct reference *at, const struct type *scalar)
{
    const struct type *type = at->storage->type;
    int64_t covered = 0;
    for (uint32_t i = 0; i < type->leaf_count; i++)
        if (overlaps(&type->leaves[i], at->low, at->high) && is_alike(type->leaves[i].type, scalar))
            covered += type->leaves[i].type->size;
    return covered == at->high - at->low;
}

static uint32_t is_at(struct lowering *l, const struct reference *at, int64_t offset,
                      const struct leaf *leaf)
{
    return emit_op(l, IR_EQ, IR_I64, at->dynamic, emit_constant(l, leaf->offset - offset));
}

static uint32_t read_leaf(struct lowering *l, const struct reference *at, int64_t offset,
                          const struct type *scalar)
{
    const struct type *type = at->storage->type;
    if (!at->is_dynamic) {
        for (uint32_t i = 0; i < type->leaf_count; i++)
            if (type->leaves[i].offset == offset && is_alike(type->leaves[i].type, scalar))
                return get_leaf(l, at->storage, i);
        return UNKNOWN_VALUE;
    }
    if (!is_array_of(at, scalar))
        return UNKNOWN_VALUE;
    uint32_t value = emit(l, (struct ir_instruction){.op = IR_UNSET, .index = l->origin});
    for (uint32_t i = 0; i < type->leaf_count; i++)
        if (overlaps(&type->leaves[i], at->low, at->high))
            value = emit_select(l, is_at(l, at, offset, &type->leaves[i]),
                                get_leaf(l, at->storage, i), value);
    return value;
}

struct rvalue read_private(struct lowering *l, const struct place *place)
{
    const struct reference *at = &place->reference;
    struct rvalue value = new_rvalue(place->type);
    for (uint32_t i = 0; at->storage && i < place->type->leaf_count; i++)
        value.leaves[i] =
            read_leaf(l, at, at->offset + leaf_offset(place, i), place->type->leaves[i].type);
    return value;
}

/* With no scalar, makes `size` bytes unknown. */
static void write_leaf(struct lowering *l, const struct reference *at, int64_t offset, int64_t size,
                       const struct type *scalar, uint32_t value)
{
    const struct type *type = at->storage->type;
    int64_t low = at->is_dynamic ? at->low : offset,
            high = at->is_dynamic ? at->high : offset + size;
    for (uint32_t i = 0; i < type->leaf_count; i++) {
        const struct leaf *leaf = &type->leaves[i];
        if (!is_modelled(leaf->type) || !overlaps(leaf, low, high))
            continue;
        if (!scalar || !is_alike(leaf->type, scalar) || (!at->is_dynamic && leaf->offset != offset))
            set_leaf(l, at->storage, i, UNKNOWN_VALUE);
        else if (at->is_dynamic)
            set_leaf(
                l, at->storage, i,
                emit_select(l, is_at(l, at, offset, leaf), value, get_leaf(l, at->storage, i)));
        else
            set_leaf(l, at->storage, i, value);
    }
}

void write_private(struct lowering *l, const struct place *place, struct rvalue value)
{
    const struct reference *at = &place->reference;
    const struct type *type = place->type;
    lose_track(l, value);
    if (!at->storage || !at->storage->is_mutable)
        return;
    if (type->partial)
        write_leaf(l, at, at->offset, type->size, nullptr, UNKNOWN_VALUE);
    for (uint32_t i = 0; i < type->leaf_count; i++) {
        const struct type *scalar = type->leaves[i].type;
        write_leaf(l, at, at->offset + leaf_offset(place, i), MAX(scalar->size, 1), scalar,
                   i < value.type->leaf_count ? value.leaves[i] : UNKNOWN_VALUE);
    }
}

/* The pointer goes where lowering cannot follow it, so its target may change at any time. */
void lose_track(struct lowering *l, struct rvalue pointer)
{
    const struct storage *storage = pointer.target.storage;
    for (uint32_t i = 0; storage && storage->is_mutable && i < storage->type->leaf_count; i++)
        if (is_modelled(storage->type->leaves[i].type))
            g_array_index(l->draft->escaped, bool, storage->leaves[i]) = true;
}

void bind_variable(struct lowering *l, struct variable *variable, struct rvalue value)
{
    struct binding *binding = POOL_NEW(struct binding, 1);
    if (variable->modifications) {
        binding->storage = new_storage(l, variable->type);
        struct place place = place_of_storage(binding->storage);
        write_private(l, &place, value);
    } else {
        *binding = (struct binding){fixed_storage(value), value.target};
    }
    g_hash_table_insert(l->frame->bindings, variable, binding);
}
