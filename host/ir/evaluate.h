/* The meaning of the arithmetic operations, for constant folding and for the replay. It is inline
 * so that a loop over lanes with a fixed operation and type compiles to vector code. */
#ifndef CLTRAIL_IR_EVALUATE_H
#define CLTRAIL_IR_EVALUATE_H

#include "host/ir/program.h"

#include <stdckdint.h>

#define IR_INLINE static inline __attribute__((always_inline))

IR_INLINE uint64_t ir_type_mask(enum ir_type type)
{
    return UINT64_MAX >> (64 - ir_type_bits(type));
}

IR_INLINE int64_t ir_wrap(enum ir_type type, uint64_t value)
{
    uint64_t sign = ir_type_signed(type) ? UINT64_C(1) << (ir_type_bits(type) - 1) : 0;
    return (int64_t)(((value & ir_type_mask(type)) ^ sign) - sign);
}

/* Wraps a result that is exact unless the type has 64 bits. */
IR_INLINE int64_t ir_checked(enum ir_type type, uint64_t exact, uint64_t *fault)
{
    int64_t wrapped = ir_wrap(type, exact);
    if (ir_type_signed(type))
        *fault |= (uint64_t)wrapped ^ exact;
    return wrapped;
}

IR_INLINE int64_t ir_multiply(enum ir_type type, int64_t a, int64_t b, uint64_t *fault)
{
    int64_t product;
    if (type == IR_I64) {
        *fault |= ckd_mul(&product, a, b);
        return product;
    }
    if (type == IR_I32)
        return ir_checked(type, (uint64_t)((int64_t)(int32_t)a * (int32_t)b), fault);
    return ir_checked(type, (uint64_t)a * (uint64_t)b, fault);
}

IR_INLINE int64_t ir_divide(enum ir_type type, int64_t a, int64_t b, uint64_t *fault)
{
    *fault |= b == 0;
    b += b == 0;
    if (type == IR_U32)
        return (uint32_t)a / ((uint32_t)b + ((uint32_t)b == 0));
    if (!ir_type_signed(type))
        return (int64_t)((uint64_t)a / (uint64_t)b);
    if (b == -1) {
        *fault |= a == INT64_MIN;
        return ir_checked(type, 0 - (uint64_t)a, fault);
    }
    return a / b;
}

IR_INLINE bool ir_less(enum ir_type type, int64_t a, int64_t b)
{
    return type == IR_U64 ? (uint64_t)a < (uint64_t)b : a < b;
}

/* Makes *fault nonzero where OpenCL C leaves the result undefined. */
IR_INLINE int64_t ir_evaluate(enum ir_op op, enum ir_type type, int64_t a, int64_t b, int64_t c,
                              uint64_t *fault)
{
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    unsigned bits = ir_type_bits(type);
    uint64_t bias = ir_type_signed(type) ? 1 << 23 : 0;
    switch (op) {
    case IR_ADD:
        *fault |= type == IR_I64 ? ((x ^ (x + y)) & (y ^ (x + y))) >> 63 : 0;
        return ir_checked(type, x + y, fault);
    case IR_SUB:
        *fault |= type == IR_I64 ? ((x ^ y) & (x ^ (x - y))) >> 63 : 0;
        return ir_checked(type, x - y, fault);
    case IR_MUL:
        return ir_multiply(type, a, b, fault);
    case IR_MUL24:
        *fault |= ((x + bias) | (y + bias)) >> 24;
        return ir_wrap(type, (uint64_t)((int64_t)(int32_t)a * (int32_t)b));
    case IR_MUL_HI:
        if (ir_type_signed(type))
            return ir_wrap(type, (uint64_t)((__int128)a * b >> bits));
        return ir_wrap(type, (uint64_t)((unsigned __int128)x * y >> bits));
    case IR_DIV:
        return ir_divide(type, a, b, fault);
    case IR_REM:
        return ir_wrap(type, x - (uint64_t)ir_divide(type, a, b, fault) * y);
    case IR_AND:
        return a & b;
    case IR_OR:
        return a | b;
    case IR_XOR:
        return a ^ b;
    case IR_SHL:
        return ir_wrap(type, x << (y & (bits - 1)));
    case IR_SHR:
        if (type == IR_I64)
            return a >> (y & 63);
        return ir_wrap(type, x >> (y & (bits - 1)));
    case IR_EQ:
        return a == b;
    case IR_NE:
        return a != b;
    case IR_LT:
        return ir_less(type, a, b);
    case IR_LE:
        return !ir_less(type, b, a);
    case IR_MIN:
        return ir_less(type, a, b) ? a : b;
    case IR_MAX:
        return ir_less(type, a, b) ? b : a;
    case IR_CLZ:
        return x & ir_type_mask(type) ? __builtin_clzll(x << (64 - bits)) : (int)bits;
    case IR_POPCOUNT:
        return __builtin_popcountll(x & ir_type_mask(type));
    case IR_SELECT:
        return a ? b : c;
    default:
        return ir_wrap(type, x);
    }
}

#endif
