/* The integer, relational and conversion built-ins, component by component. */
#include "host/instrument/lower/lower.h"
#include "host/ir/evaluate.h"

#include <string.h>

struct operands {
    struct lowering *l;
    enum ir_type type; /* of the first */
    enum ir_type result;
    uint32_t a, b, c;
};

static uint32_t wrapping(const struct operands *o, enum ir_op op, uint32_t a, uint32_t b)
{
    return emit_convert(o->l, emit_op(o->l, op, IR_U64, a, b), IR_U64, o->result);
}

static uint32_t typed(const struct operands *o, enum ir_op op, uint32_t a, uint32_t b)
{
    return emit_op(o->l, op, o->type, a, b);
}

/* Clamps a value of type `from` to the range of type `to`. */
static uint32_t saturate(struct lowering *l, uint32_t value, enum ir_type from, enum ir_type to)
{
    uint64_t most = ir_type_mask(to) >> ir_type_signed(to);
    if (most < ir_type_mask(from) >> ir_type_signed(from))
        value = emit_op(l, IR_MIN, from, value, emit_constant(l, (int64_t)most));
    if (ir_type_signed(from) && (!ir_type_signed(to) || to < from))
        value = emit_op(l, IR_MAX, from, value,
                        emit_constant(l, ir_type_signed(to) ? ~(int64_t)most : 0));
    return value;
}

static uint32_t saturating(const struct operands *o, enum ir_op op)
{
    if (ir_type_bits(o->type) == 64)
        return UNKNOWN_VALUE;
    return saturate(o->l, emit_op(o->l, op, IR_I64, o->a, o->b), IR_I64, o->type);
}

static uint32_t distance(const struct operands *o, uint32_t a, uint32_t b)
{
    return wrapping(o, IR_SUB, typed(o, IR_MAX, a, b), typed(o, IR_MIN, a, b));
}

static uint32_t average(const struct operands *o, enum ir_op rounding)
{
    uint32_t one = emit_constant(o->l, 1);
    uint32_t halves = wrapping(o, IR_ADD, typed(o, IR_SHR, o->a, one), typed(o, IR_SHR, o->b, one));
    return wrapping(o, IR_ADD, halves, typed(o, IR_AND, typed(o, rounding, o->a, o->b), one));
}

static uint32_t rotate(const struct operands *o)
{
    enum ir_type bits = ir_type_unsigned(o->type);
    uint32_t back = wrapping(o, IR_SUB, emit_constant(o->l, 0), o->b);
    uint32_t value = emit_convert(o->l, o->a, o->type, bits);
    return wrapping(o, IR_OR, emit_op(o->l, IR_SHL, bits, value, o->b),
                    emit_op(o->l, IR_SHR, bits, value, back));
}

/* Name, arguments, and the result for `o`. */
#define INTEGER_BUILTINS(X)                                                                        \
    X(abs, 1, distance(o, o->a, emit_constant(o->l, 0)))                                           \
    X(abs_diff, 2, distance(o, o->a, o->b))                                                        \
    X(add_sat, 2, saturating(o, IR_ADD))                                                           \
    X(sub_sat, 2, saturating(o, IR_SUB))                                                           \
    X(hadd, 2, average(o, IR_AND))                                                                 \
    X(rhadd, 2, average(o, IR_OR))                                                                 \
    X(min, 2, typed(o, IR_MIN, o->a, o->b))                                                        \
    X(max, 2, typed(o, IR_MAX, o->a, o->b))                                                        \
    X(clamp, 3, typed(o, IR_MIN, typed(o, IR_MAX, o->a, o->b), o->c))                              \
    X(clz, 1, typed(o, IR_CLZ, o->a, o->a))                                                        \
    X(popcount, 1, typed(o, IR_POPCOUNT, o->a, o->a))                                              \
    X(mul24, 2, typed(o, IR_MUL24, o->a, o->b))                                                    \
    X(mad24, 3, wrapping(o, IR_ADD, typed(o, IR_MUL24, o->a, o->b), o->c))                         \
    X(mul_hi, 2, typed(o, IR_MUL_HI, o->a, o->b))                                                  \
    X(mad_hi, 3, wrapping(o, IR_ADD, typed(o, IR_MUL_HI, o->a, o->b), o->c))                       \
    X(rotate, 2, rotate(o))                                                                        \
    X(upsample, 2,                                                                                 \
      wrapping(o, IR_OR, wrapping(o, IR_SHL, o->a, emit_constant(o->l, ir_type_bits(o->type))),    \
               o->b))                                                                              \
    X(bitselect, 3, typed(o, IR_XOR, o->a, typed(o, IR_AND, typed(o, IR_XOR, o->a, o->b), o->c)))

#define DEFINE_BUILTIN(name, count, result)                                                        \
    static uint32_t builtin_##name(const struct operands *o)                                       \
    {                                                                                              \
        return result;                                                                             \
    }
#define LIST_BUILTIN(name, count, result) {#name, count, builtin_##name},

INTEGER_BUILTINS(DEFINE_BUILTIN)

static const struct {
    const char *name;
    uint32_t arguments;
    uint32_t (*lower)(const struct operands *o);
} builtins[] = {INTEGER_BUILTINS(LIST_BUILTIN)};

static bool lower_by_component(struct lowering *l, struct builtin_call *call)
{
    uint32_t count = call->node->child_count;
    const struct rvalue *arguments = call->arguments;
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        if (builtins[i].arguments != count || strcmp(builtins[i].name, call->node->name) != 0)
            continue;
        for (uint32_t j = 0; j < call->result.type->leaf_count; j++)
            call->result.leaves[j] = builtins[i].lower(&(struct operands){
                l, scalar_of(arguments[0].type)->ir, scalar_of(call->result.type)->ir,
                component(arguments[0], j), component(arguments[1 % count], j),
                component(arguments[2 % count], j)});
        return true;
    }
    return false;
}

bool lower_integer_builtin(struct lowering *l, struct builtin_call *call)
{
    const char *name = call->node->name;
    const struct type *type = call->result.type;
    uint32_t *result = call->result.leaves;
    for (uint32_t i = 0; i < call->node->child_count; i++)
        if (scalar_of(call->arguments[i].type)->kind != TYPE_INTEGER)
            return false;
    if (!call->node->child_count || scalar_of(type)->kind != TYPE_INTEGER)
        return false;
    struct rvalue first = call->arguments[0];
    const struct type *scalar = scalar_of(first.type);

    if (g_str_has_prefix(name, "as_")) {
        call->result = reinterpret(l, first, type);
    } else if (g_str_has_prefix(name, "convert_") && strstr(name, "_sat")) {
        for (uint32_t i = 0; i < type->leaf_count; i++)
            result[i] = saturate(l, component(first, i), scalar->ir, scalar_of(type)->ir);
    } else if (g_str_has_prefix(name, "convert_")) {
        call->result = convert(l, first, type);
    } else if (!strcmp(name, "any") || !strcmp(name, "all")) {
        *result = top_bit(l, first.leaves[0], scalar);
        for (uint32_t i = 1; i < first.type->leaf_count; i++)
            *result = emit_op(l, name[1] == 'n' ? IR_OR : IR_AND, IR_I32, *result,
                              top_bit(l, first.leaves[i], scalar));
    } else if (!strcmp(name, "select") && call->node->child_count == 3) {
        for (uint32_t i = 0; i < type->leaf_count; i++) {
            uint32_t chooser = component(call->arguments[2], i);
            result[i] =
                emit_select(l, type->kind == TYPE_VECTOR ? top_bit(l, chooser, scalar) : chooser,
                            component(call->arguments[1], i), component(first, i));
        }
    } else {
        return lower_by_component(l, call);
    }
    return true;
}
