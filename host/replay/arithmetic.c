/* Arithmetic on values, by the cheapest of three ways that applies: on affine forms, in a vector
 * loop, or lane by lane where undefined results have to be tracked. */
#include "host/replay/machine.h"

#include <stdckdint.h>

static uint32_t own_fault(const struct ir_instruction *in, int64_t b)
{
    bool by_zero = (in->op == IR_DIV || in->op == IR_REM) && b == 0;
    enum cltrail_fault fault = by_zero              ? CLTRAIL_FAULT_DIVISION
                               : in->op == IR_MUL24 ? CLTRAIL_FAULT_MUL24
                                                    : CLTRAIL_FAULT_OVERFLOW;
    return fault_code(fault, in->index);
}

static bool copy_affine(struct value *result, const struct value *source)
{
    set_uniform(result, 0);
    result->affine = source->affine;
    return true;
}

static bool scale(const struct replay *replay, struct value *result, enum ir_type type,
                  const struct affine *a, int64_t factor)
{
    int64_t step[3];
    for (int d = 0; d < 3; d++)
        if (ckd_mul(&step[d], a->step[d], factor))
            return false;
    return value_set_affine(replay, result, type, (__int128)a->base * factor, step);
}

static bool add(const struct replay *replay, struct value *result, enum ir_type type,
                const struct affine *a, const struct affine *b, bool subtract)
{
    int64_t step[3];
    for (int d = 0; d < 3; d++)
        if (subtract ? ckd_sub(&step[d], a->step[d], b->step[d])
                     : ckd_add(&step[d], a->step[d], b->step[d]))
            return false;
    __int128 base = subtract ? (__int128)a->base - b->base : (__int128)a->base + b->base;
    return value_set_affine(replay, result, type, base, step);
}

static bool fits_24_bits(enum ir_type type, const struct affine *a)
{
    return ir_type_signed(type) ? a->low >= -(1 << 23) && a->high < 1 << 23
                                : a->low >= 0 && a->high < 1 << 24;
}

/* Division of values that are not negative, by a uniform divisor. */
static bool divide(const struct replay *replay, struct value *result, enum ir_type type,
                   const struct affine *a, int64_t divisor, bool remainder)
{
    if (a->low < 0 || divisor <= 0)
        return false;
    int64_t quotient = a->low / divisor;
    if (quotient != a->high / divisor)
        return false;
    if (remainder)
        return value_set_affine(replay, result, type, a->base - quotient * divisor, a->step);
    set_uniform(result, quotient);
    return true;
}

/* Where the ranges do not overlap, all lanes compare alike. */
static bool compare(struct value *result, const struct ir_instruction *in, const struct value *a,
                    const struct value *b)
{
    const struct affine *x = &a->affine, *y = &b->affine;
    if (in->type == IR_U64 && (x->low < 0 || y->low < 0))
        return false;
    bool below = x->high<y->low, above = x->low> y->high;
    bool at_most = x->high <= y->low, at_least = x->low >= y->high;
    switch (in->op) {
    case IR_LT:
        set_uniform(result, below);
        return below || at_least;
    case IR_LE:
        set_uniform(result, at_most);
        return at_most || above;
    case IR_MIN:
        return (at_most || at_least) && copy_affine(result, at_most ? a : b);
    case IR_MAX:
        return (at_most || at_least) && copy_affine(result, at_most ? b : a);
    default:
        set_uniform(result, in->op == IR_NE);
        return below || above;
    }
}

static bool run_affine(const struct replay *replay, const struct ir_instruction *in,
                       struct value *result, const struct value *a, const struct value *b,
                       const struct value *c)
{
    const struct affine *x = &a->affine, *y = &b->affine;
    unsigned shift = (unsigned)y->base & (ir_type_bits(in->type) - 1);
    bool by_power = is_uniform(b) && shift < 63;
    switch (in->op) {
    case IR_ADD:
    case IR_SUB:
        return add(replay, result, in->type, x, y, in->op == IR_SUB);
    case IR_MUL24:
        if (!fits_24_bits(in->type, x) || !fits_24_bits(in->type, y))
            return false;
        [[fallthrough]];
    case IR_MUL:
        if (is_uniform(a))
            return scale(replay, result, in->type, y, x->base);
        return is_uniform(b) && scale(replay, result, in->type, x, y->base);
    case IR_SHL:
        return by_power && scale(replay, result, in->type, x, INT64_C(1) << shift);
    case IR_SHR:
        return by_power && divide(replay, result, in->type, x, INT64_C(1) << shift, false);
    case IR_DIV:
    case IR_REM:
        return is_uniform(b) && divide(replay, result, in->type, x, y->base, in->op == IR_REM);
    case IR_AND:
        return is_uniform(b) && y->base < INT64_MAX && (y->base & (y->base + 1)) == 0 &&
               divide(replay, result, in->type, x, y->base + 1, true);
    case IR_CONVERT:
        return value_set_affine(replay, result, in->type, x->base, x->step);
    case IR_EQ:
    case IR_NE:
    case IR_LT:
    case IR_LE:
    case IR_MIN:
    case IR_MAX:
        return compare(result, in, a, b);
    case IR_SELECT:
        return is_uniform(a) && copy_affine(result, x->base ? b : c);
    default:
        return false;
    }
}

/* With no `b`, every lane's is `same_b`. */
struct operands {
    const int64_t *a, *b, *c;
    int64_t same_b;
};

IR_INLINE uint64_t loop(enum ir_op op, enum ir_type type, size_t count, int64_t *restrict out,
                        struct operands in)
{
    uint64_t fault = 0;
    for (size_t i = 0; in.b && i < count; i++)
        out[i] = ir_evaluate(op, type, in.a[i], in.b[i], in.c[i], &fault);
    for (size_t i = 0; !in.b && i < count; i++)
        out[i] = ir_evaluate(op, type, in.a[i], in.same_b, in.c[i], &fault);
    return fault;
}

IR_INLINE uint64_t loop_by_type(enum ir_op op, enum ir_type type, size_t count, int64_t *out,
                                struct operands in)
{
    switch (type) {
    case IR_I32:
        return loop(op, IR_I32, count, out, in);
    case IR_U32:
        return loop(op, IR_U32, count, out, in);
    case IR_U64:
        return loop(op, IR_U64, count, out, in);
    default:
        return loop(op, type, count, out, in);
    }
}

/* Returns nonzero if any lane's result is undefined. */
LANE_LOOPS static uint64_t run_loop(enum ir_op op, enum ir_type type, size_t count, int64_t *out,
                                    const struct operands *in)
{
#define OP_CASE(id, name, class, operands)                                                         \
    case IR_##id:                                                                                  \
        return (class) == IR_ARITHMETIC ? loop_by_type(IR_##id, type, count, out, *in) : 0;
    switch (op) {
        IR_OPS(OP_CASE) // NOLINT(bugprone-branch-clone)
    default:
        return 0;
    }
}

/* A double holds the quotient of integers of 32 bits closely enough to be cut down to the right
 * one, and unlike them it can be divided in a vector. The divisor is above 1. */
LANE_LOOPS static void divide_lanes(int64_t *restrict out, enum ir_type type, const int64_t *a,
                                    size_t count, int64_t divisor, bool remainder)
{
    int shift = __builtin_ctzll((uint64_t)divisor);
    if (divisor >> shift == 1) {
        for (size_t i = 0; i < count; i++) {
            int64_t rounding = a[i] < 0 ? divisor - 1 : 0;
            int64_t whole = (int64_t)((uint64_t)a[i] + (uint64_t)rounding) & -divisor;
            out[i] = remainder ? a[i] - whole : whole >> shift;
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t dividend = ir_wrap(type, (uint64_t)a[i]);
        int64_t quotient = (int32_t)((double)dividend / (double)divisor);
        out[i] = remainder ? dividend - quotient * divisor : quotient;
    }
}

static bool commutes(enum ir_op op)
{
    return op == IR_ADD || op == IR_MUL || op == IR_MUL24 || op == IR_AND || op == IR_OR ||
           op == IR_XOR || op == IR_EQ || op == IR_NE || op == IR_MIN || op == IR_MAX;
}

static bool run_lanes(struct replay *replay, const struct ir_instruction *in, struct value *result,
                      struct value *a, struct value *b, struct value *c)
{
    if (is_uniform(a) && commutes(in->op)) {
        c = b;
        b = a;
        a = c;
    }
    struct operands operands = {value_lanes(replay, a),
                                is_uniform(b) ? nullptr : value_lanes(replay, b),
                                value_lanes(replay, c), b->affine.base};
    int64_t *out = value_start_lanes(replay, result);
    if ((in->op == IR_DIV || in->op == IR_REM) && ir_type_bits(in->type) <= 32 && !operands.b &&
        operands.same_b > 1) {
        divide_lanes(out, in->type, operands.a, replay->count, operands.same_b, in->op == IR_REM);
        return false;
    }
    uint64_t factor = (uint64_t)operands.same_b;
    if (in->op == IR_MUL && in->type == IR_U64 && !operands.b && factor &&
        !(factor & (factor - 1))) {
        operands.same_b = __builtin_ctzll(factor);
        return run_loop(IR_SHL, IR_U64, replay->count, out, &operands);
    }
    return run_loop(in->op, in->type, replay->count, out, &operands);
}

static void track_faults(struct replay *replay, const struct ir_instruction *in,
                         struct value *result, struct value *a, struct value *b, struct value *c)
{
    const int64_t *x = value_lanes(replay, a), *y = value_lanes(replay, b),
                  *z = value_lanes(replay, c);
    for (uint32_t i = 0; i < replay->count; i++) {
        uint64_t undefined = 0;
        ir_evaluate(in->op, in->type, x[i], y[i], z[i], &undefined);
        uint32_t fault = fault_at(a, i);
        if (!fault)
            fault = fault_at(in->op == IR_SELECT && !x[i] ? c : b, i);
        if (!fault && undefined)
            fault = own_fault(in, y[i]);
        if (fault)
            value_set_fault(replay, result, i, fault);
    }
}

void run_arithmetic(struct replay *replay, const struct ir_instruction *in)
{
    unsigned operands = ir_ops[in->op].operands;
    struct value *result = &replay->slots[in->slot], *a = &replay->slots[in->operands[0]];
    struct value *b = operands > 1 ? &replay->slots[in->operands[1]] : a;
    struct value *c = operands > 2 ? &replay->slots[in->operands[2]] : a;
    bool faulty = is_faulty(a) || is_faulty(b) || is_faulty(c);

    if (in->op == IR_SELECT && is_uniform(a) && !is_faulty(a)) {
        b = c = a->affine.base ? b : c;
        faulty = is_faulty(b);
    }
    if (a->is_affine && b->is_affine && c->is_affine && !faulty) {
        if (is_uniform(a) && is_uniform(b) && is_uniform(c)) {
            uint64_t undefined = 0;
            set_uniform(result, ir_evaluate(in->op, in->type, a->affine.base, b->affine.base,
                                            c->affine.base, &undefined));
            result->fault = undefined ? own_fault(in, b->affine.base) : 0;
            return;
        }
        if (run_affine(replay, in, result, a, b, c))
            return;
    }
    if (run_lanes(replay, in, result, a, b, c) || faulty)
        track_faults(replay, in, result, a, b, c);
}
