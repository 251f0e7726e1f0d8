/* Conversions and operators, on values that have been evaluated. */
#include "host/instrument/lower/lower.h"
#include "host/ir/evaluate.h"

#define OPERATION(id, spelling, op, swapped) {op, swapped},

static const struct {
    enum ir_op op;
    bool swapped;
} operations[] = {OPERATORS(OPERATION)};

uint32_t component(struct rvalue value, uint32_t i)
{
    return value.leaves[i < value.type->leaf_count ? i : 0];
}

uint32_t top_bit(struct lowering *l, uint32_t value, const struct type *scalar)
{
    uint32_t shift = emit_constant(l, ir_type_bits(scalar->ir) - 1);
    return emit_op(l, IR_SHR, ir_type_unsigned(scalar->ir), value, shift);
}

static uint32_t convert_scalar(struct lowering *l, uint32_t value, const struct type *from,
                               const struct type *to)
{
    int64_t known;
    if (!is_modelled(from) || !is_modelled(to))
        return UNKNOWN_VALUE;
    if (to->kind == TYPE_BOOL)
        return from->kind == TYPE_BOOL ? value : emit_truth(l, value);
    if (is_integer(from) && is_integer(to))
        return emit_convert(l, value, from->ir, to->ir);
    bool is_null = is_constant(l, value, &known) && known == 0;
    return from->kind == to->kind || is_null ? value : UNKNOWN_VALUE;
}

struct rvalue convert(struct lowering *l, struct rvalue value, const struct type *type)
{
    struct rvalue result = new_rvalue(type);
    bool is_aggregate = type->kind == TYPE_RECORD || type->kind == TYPE_ARRAY;
    if (is_aggregate && value.type->kind == type->kind &&
        value.type->leaf_count == type->leaf_count)
        result.leaves = value.leaves;
    for (uint32_t i = 0; !is_aggregate && i < type->leaf_count; i++)
        result.leaves[i] =
            convert_scalar(l, component(value, i), scalar_of(value.type), scalar_of(type));
    if (type->kind == TYPE_POINTER)
        result.target = value.target;
    else if (type->kind != TYPE_BOOL)
        lose_track(l, value);
    return result;
}

/* The same bytes, little-endian, as another type. */
struct rvalue reinterpret(struct lowering *l, struct rvalue value, const struct type *type)
{
    const struct type *from = scalar_of(value.type), *to = scalar_of(type);
    struct rvalue result = new_rvalue(type);
    if (from->kind != TYPE_INTEGER || to->kind != TYPE_INTEGER)
        return result;
    for (uint32_t i = 0; i < type->leaf_count; i++) {
        uint32_t bits = emit_constant(l, 0);
        for (int64_t at = i * to->size; at < (i + 1) * to->size; at += from->size) {
            if (at / from->size >= value.type->leaf_count)
                return new_rvalue(type);
            uint32_t part = emit_convert(l, value.leaves[at / from->size], from->ir,
                                         ir_type_unsigned(from->ir));
            if (at % from->size)
                part = emit_op(l, IR_SHR, IR_U64, part, emit_constant(l, at % from->size * 8));
            if (at % to->size)
                part = emit_op(l, IR_SHL, IR_U64, part, emit_constant(l, at % to->size * 8));
            bits = emit_op(l, IR_ADD, IR_U64, part, bits);
        }
        result.leaves[i] = emit_convert(l, bits, IR_U64, to->ir);
    }
    return result;
}

/* Vectors wrap around silently. */
static uint32_t arithmetic(struct lowering *l, enum ir_op op, const struct type *type, uint32_t a,
                           uint32_t b)
{
    enum ir_type ir = scalar_of(type)->ir;
    if (type->kind != TYPE_VECTOR || (op != IR_ADD && op != IR_SUB && op != IR_MUL))
        return emit_op(l, op, ir, a, b);
    return emit_convert(l, emit_op(l, op, IR_U64, a, b), IR_U64, ir);
}

/* True is -1 in a vector. */
static uint32_t truth_as(struct lowering *l, const struct type *type, uint32_t truth)
{
    return type->kind == TYPE_VECTOR ? arithmetic(l, IR_SUB, type, emit_constant(l, 0), truth)
                                     : truth;
}

struct rvalue apply_unary(struct lowering *l, const struct node *node, struct rvalue operand)
{
    const struct type *type = node->type;
    struct rvalue result = new_rvalue(type);
    for (uint32_t i = 0; is_modelled(scalar_of(operand.type)) && i < type->leaf_count; i++) {
        uint32_t value = component(operand, i), zero = emit_constant(l, 0);
        enum ir_type ir = scalar_of(type)->ir;
        if (node->op == OPERATOR_NOT)
            value = truth_as(l, type, emit_op(l, IR_EQ, IR_I64, value, zero));
        else if (node->op == OPERATOR_MINUS)
            value = arithmetic(l, IR_SUB, type, zero, value);
        else if (node->op == OPERATOR_TILDE)
            value = emit_op(l, IR_XOR, ir, value, emit_constant(l, ir_wrap(ir, UINT64_MAX)));
        result.leaves[i] = value;
    }
    return result;
}

/* Pointers into different objects have no order that the replay knows, and may be equal. */
static struct rvalue relate_pointers(struct lowering *l, enum operator_kind op,
                                     const struct type *type, struct rvalue a, struct rvalue b)
{
    uint32_t x = emit(
        l, (struct ir_instruction){.op = IR_COMPARABLE, .operands = {a.leaves[0], b.leaves[0]}});
    uint32_t y = b.leaves[0];
    bool swapped = operations[op].swapped;
    uint32_t value = emit_op(l, operations[op].op, IR_I64, swapped ? y : x, swapped ? x : y);
    if (op == OPERATOR_MINUS)
        value = emit_op(l, IR_DIV, IR_I64, value, emit_constant(l, MAX(a.type->element->size, 1)));
    return scalar_rvalue(type, value);
}

struct rvalue apply_binary(struct lowering *l, enum operator_kind op, const struct type *type,
                           struct rvalue a, struct rvalue b)
{
    if (a.type->kind == TYPE_POINTER && b.type->kind == TYPE_POINTER)
        return relate_pointers(l, op, type, a, b);
    if (type->kind == TYPE_POINTER) {
        bool first = a.type->kind == TYPE_POINTER;
        int64_t stride = (first ? a : b).type->element->size;
        return offset_pointer(l, first ? a : b, (first ? b : a).leaves[0],
                              operations[op].op == IR_SUB ? -stride : stride);
    }
    note_float_operations(l, type, 1);
    struct rvalue result = new_rvalue(type);
    if (!is_integer(scalar_of(a.type)) || !is_integer(scalar_of(b.type)) ||
        !is_integer(scalar_of(type)))
        return result;
    enum ir_op operation = operations[op].op;
    for (uint32_t i = 0; i < type->leaf_count; i++) {
        uint32_t x = component(operations[op].swapped ? b : a, i);
        uint32_t y = component(operations[op].swapped ? a : b, i);
        if (op == OPERATOR_LOGICAL_AND || op == OPERATOR_LOGICAL_OR)
            x = truth_as(l, type,
                         emit_op(l, operation, IR_I32, emit_truth(l, x), emit_truth(l, y)));
        else if (operation >= IR_EQ && operation <= IR_LE)
            x = truth_as(l, type, emit_op(l, operation, scalar_of(a.type)->ir, x, y));
        else
            x = arithmetic(l, operation, type, x, y);
        result.leaves[i] = x;
    }
    return result;
}
