/* The memory that a kernel names: its pointer and image parameters, and variables that are not
 * private. A constant table of integers keeps its contents, so that the replay can load from it. */
#include "host/instrument/lower/lower.h"
#include "host/ir/evaluate.h"

#include <string.h>

#define MAX_TABLE_BYTES (1 << 20)

static bool constant_of(struct node *node, int64_t *value)
{
    node = without_parens(node);
    *value = node->constant;
    if (node->kind == NODE_CONSTANT)
        return true;
    bool negates = is_operator(node, NODE_UNARY, OPERATOR_MINUS);
    if (!(negates || node->kind == NODE_CAST) || node->type->kind != TYPE_INTEGER ||
        !constant_of(node->children[0], value))
        return false;
    *value = ir_wrap(node->type->ir, negates ? 0 - (uint64_t)*value : (uint64_t)*value);
    return true;
}

/* Fails on anything but fully braced lists of integer literals. */
static bool fill_table(uint8_t *bytes, const struct type *type, struct node *node)
{
    int64_t value;
    node = without_parens(node);
    if (type->kind == TYPE_INTEGER)
        return constant_of(node, &value) && memcpy(bytes, &value, (size_t)type->size);
    if (node->kind == NODE_LITERAL)
        node = node->children[0];
    if ((type->kind != TYPE_ARRAY && type->kind != TYPE_VECTOR) || node->kind != NODE_LIST ||
        node->child_count > type->length)
        return false;
    for (uint32_t i = 0; i < node->child_count; i++)
        if (!fill_table(bytes + i * type->element->size, type->element, node->children[i]))
            return false;
    return true;
}

uint32_t object_for(struct lowering *l, struct variable *variable, int32_t parameter)
{
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(l->objects, variable));
    const struct type *type = variable->type;
    if (!index) {
        struct draft_object object = {
            .info = {variable->name, type->space, parameter, (uint64_t)type->size},
            .ir.base = IR_NONE,
            .variable = variable};
        if (parameter >= 0) {
            object.info.space =
                type->kind == TYPE_IMAGE ? CLTRAIL_SPACE_IMAGE : type->element->space;
            object.info.size = 0;
        } else if (type->space == CLTRAIL_SPACE_GLOBAL) {
            refuse("it uses the program-scope variable %s, which a shadow program cannot share",
                   variable->name);
        } else if (variable->initialiser && type->size <= MAX_TABLE_BYTES) {
            uint8_t *table = pool_take((size_t)type->size);
            if (fill_table(table, type, variable->initialiser))
                object.ir = (struct ir_object){IR_NONE, (uint32_t)type->size, table};
        }
        if (l->draft->objects->len == IR_MAX_OBJECTS)
            refuse("the kernel names more than %u buffers and variables", IR_MAX_OBJECTS);
        l->draft->sees_groups |= object.info.space == CLTRAIL_SPACE_LOCAL;
        g_array_append_val(l->draft->objects, object);
        index = l->draft->objects->len;
        g_hash_table_insert(l->objects, variable, GUINT_TO_POINTER(index));
    }
    return emit(l, (struct ir_instruction){.op = IR_OBJECT, .type = IR_U64, .index = index - 1});
}
