/* The replay program: integer code that recomputes a kernel's addresses and branches.
 *
 * A value is named by the index of the instruction that computes it, and is used only later in the
 * same block; variables carry values between blocks. Blocks are in source order, so always running
 * the lowest block that has work-items waiting brings diverged ones together again. */
#ifndef CLTRAIL_IR_PROGRAM_H
#define CLTRAIL_IR_PROGRAM_H

#include "cltrail/events.h"

#include <stdio.h>

#define IR_MAX_INSTRUCTIONS (1u << 22)
#define IR_MAX_OBJECTS 0x4000u
#define IR_MAX_COLUMNS 256u
#define IR_MAX_OPERANDS 4
#define IR_NONE UINT32_MAX

/* A value is held in an int64_t, extended as its type is signed or not. */
#define IR_TYPES(X)                                                                                \
    X(I8, "i8")                                                                                    \
    X(U8, "u8")                                                                                    \
    X(I16, "i16")                                                                                  \
    X(U16, "u16")                                                                                  \
    X(I32, "i32")                                                                                  \
    X(U32, "u32")                                                                                  \
    X(I64, "i64")                                                                                  \
    X(U64, "u64")

#define IR_TYPE_ENUM(id, name) IR_##id,
enum ir_type { IR_TYPES(IR_TYPE_ENUM) IR_TYPE_COUNT };

static inline unsigned ir_type_bits(enum ir_type type)
{
    return 8U << (type / 2);
}

static inline bool ir_type_signed(enum ir_type type)
{
    return type % 2 == 0;
}

static inline enum ir_type ir_type_unsigned(enum ir_type type)
{
    return type | 1;
}

/* A pointer is a U64: a tag in the top bits, plus a signed byte offset. Object n has tag n + 1;
 * with tag 0 the offset is a raw address. */
#define IR_TAG_SHIFT 48
#define IR_PRIVATE_TAG 0x7fffu

static inline int64_t ir_pointer(uint32_t tag, int64_t offset)
{
    return (int64_t)(((uint64_t)tag << IR_TAG_SHIFT) + (uint64_t)offset);
}

static inline uint32_t ir_pointer_tag(int64_t pointer)
{
    return (uint32_t)(((uint64_t)pointer + (UINT64_C(1) << (IR_TAG_SHIFT - 1))) >> IR_TAG_SHIFT);
}

static inline int64_t ir_pointer_offset(int64_t pointer, uint32_t tag)
{
    return (int64_t)((uint64_t)pointer - ((uint64_t)tag << IR_TAG_SHIFT));
}

enum ir_class {
    IR_LEAF,       /* a value that is the same wherever it is computed */
    IR_ARITHMETIC, /* defined by ir_evaluate; `index` is the origin of its faults */
    IR_READ,       /* a value with no effect */
    IR_WRITE,      /* matters only if the variable is read */
    IR_EFFECT,
    IR_END,  /* a block's last instruction */
    IR_DRAFT /* never in a file */
};

/* Name, class, operands. A comparison's type is that of its operands, and it yields 0 or 1. */
#define IR_OPS(X)                                                                                  \
    X(CONST, "const", IR_LEAF, 0)       /* `immediate` */                                          \
    X(ARGUMENT, "argument", IR_LEAF, 0) /* at byte `immediate` of parameter `index` */             \
    X(OBJECT, "object", IR_LEAF, 0)     /* a pointer to object `index`; null if its argument is */ \
    X(QUERY, "query", IR_LEAF, 0)       /* ir_query `index`, in dimension `immediate` */           \
    X(UNSET, "unset", IR_LEAF, 0)       /* a variable declared at origin `index` */                \
    X(ADD, "add", IR_ARITHMETIC, 2)                                                                \
    X(SUB, "sub", IR_ARITHMETIC, 2)                                                                \
    X(MUL, "mul", IR_ARITHMETIC, 2)                                                                \
    X(MUL24, "mul24", IR_ARITHMETIC, 2)                                                            \
    X(MUL_HI, "mul_hi", IR_ARITHMETIC, 2)                                                          \
    X(DIV, "div", IR_ARITHMETIC, 2)                                                                \
    X(REM, "rem", IR_ARITHMETIC, 2)                                                                \
    X(AND, "and", IR_ARITHMETIC, 2)                                                                \
    X(OR, "or", IR_ARITHMETIC, 2)                                                                  \
    X(XOR, "xor", IR_ARITHMETIC, 2)                                                                \
    X(SHL, "shl", IR_ARITHMETIC, 2)                                                                \
    X(SHR, "shr", IR_ARITHMETIC, 2)                                                                \
    X(EQ, "eq", IR_ARITHMETIC, 2)                                                                  \
    X(NE, "ne", IR_ARITHMETIC, 2)                                                                  \
    X(LT, "lt", IR_ARITHMETIC, 2)                                                                  \
    X(LE, "le", IR_ARITHMETIC, 2)                                                                  \
    X(MIN, "min", IR_ARITHMETIC, 2)                                                                \
    X(MAX, "max", IR_ARITHMETIC, 2)                                                                \
    X(CONVERT, "convert", IR_ARITHMETIC, 1)                                                        \
    X(CLZ, "clz", IR_ARITHMETIC, 1)                                                                \
    X(POPCOUNT, "popcount", IR_ARITHMETIC, 1)                                                      \
    X(SELECT, "select", IR_ARITHMETIC, 3) /* a ? b : c */                                          \
    X(GET, "get", IR_READ, 0)             /* variable `index` */                                   \
    X(LOAD, "load", IR_READ, 1)           /* from a stored buffer or a table, at origin `index` */ \
    X(EXTENT, "extent", IR_READ, 1)       /* size `immediate` of an image */                       \
    X(SET, "set", IR_WRITE, 1)                                                                     \
    X(PROBE, "probe", IR_EFFECT, 0) /* the next value recorded by probe `index` */                 \
    X(CHECK, "check", IR_EFFECT, 1) /* adds to the checksum, with salt `index` */                  \
    X(CHECK_POINTER, "check_pointer", IR_EFFECT, 1)                                                \
    X(ACCESS, "access", IR_EFFECT, 1)   /* at site `index`; `immediate` is the only tag, or 0 */   \
    X(IMAGE, "image", IR_EFFECT, 4)     /* the image and its coordinates */                        \
    X(OUTCOME, "outcome", IR_EFFECT, 1) /* a branch or a mark */                                   \
    X(TIMED, "timed", IR_EFFECT, 2)     /* a mark and the clock */                                 \
    X(EVENT, "event", IR_EFFECT, 0)     /* a barrier, call or return */                            \
    X(LOOP, "loop", IR_EFFECT, 0)       /* enters the loop of site `index` */                      \
    X(JUMP, "jump", IR_END, 0)          /* to block `index` */                                     \
    X(BRANCH, "branch", IR_END, 1)      /* to block `index` if true, else `immediate` */           \
    X(EXIT, "exit", IR_END, 0)                                                                     \
    X(UNKNOWN, "unknown", IR_DRAFT, 0) /* something that is not modelled */                        \
    X(COPY, "copy", IR_DRAFT, 1)                                                                   \
    X(POINT, "point", IR_DRAFT, 1)           /* a copy that wrap point `index` could record */     \
    X(COMPARABLE, "comparable", IR_DRAFT, 2) /* the first pointer, if both are into one object */  \
    X(ESCAPE, "escape", IR_DRAFT, 1)         /* code that we cannot see may write through it */    \
    X(ACCESS_AT, "access_at", IR_DRAFT, 1)   /* an ACCESS that is given the offset in its object */

#define IR_OP_ENUM(id, name, class, operands) IR_##id,
enum ir_op { IR_OPS(IR_OP_ENUM) IR_OP_COUNT };

struct ir_op_info {
    const char *name;
    enum ir_class class;
    unsigned operands;
};
extern const struct ir_op_info ir_ops[IR_OP_COUNT];

#define IR_QUERIES(X)                                                                              \
    X(GLOBAL_ID, "get_global_id")                                                                  \
    X(LOCAL_ID, "get_local_id")                                                                    \
    X(GROUP_ID, "get_group_id")                                                                    \
    X(GLOBAL_OFFSET, "get_global_offset")                                                          \
    X(GLOBAL_SIZE, "get_global_size")                                                              \
    X(LOCAL_SIZE, "get_local_size")                                                                \
    X(ENQUEUED_LOCAL_SIZE, "get_enqueued_local_size")                                              \
    X(NUM_GROUPS, "get_num_groups")                                                                \
    X(WORK_DIM, "get_work_dim")

#define IR_QUERY_ENUM(id, name) IR_QUERY_##id,
enum ir_query { IR_QUERIES(IR_QUERY_ENUM) IR_QUERY_COUNT };
extern const char *const ir_query_names[IR_QUERY_COUNT];

struct ir_instruction {
    uint32_t op, type, index;
    uint32_t operands[IR_MAX_OPERANDS];
    uint32_t slot; /* where the replay keeps the value; reading makes operands name slots too */
    int64_t immediate;
    /* Set on reading. A GET's value is dead by the variable's next SET; a SET is its operand's last
     * use. Neither then needs to copy. */
    bool shares_lanes;
};

/* See kernels/coder.cl. A value of 64 bits takes two columns, or two slots of history. */
enum ir_coding {
    IR_CODING_COLUMN, /* column `where` */
    IR_CODING_FLAG,   /* `bits` of column `where`, from bit `shift` */
    IR_CODING_COUNT,  /* column `where` counts the outcomes before the first that equals `shift` */
    IR_CODING_BITS,   /* `bits` in the stream */
    IR_CODING_DELTA,  /* in the stream, against history slot `where` */
    IR_CODING_LIMIT
};

struct ir_probe {
    uint32_t coding, where, shift, bits;
    uint32_t space; /* a pointer's cltrail_space: the device records its address */
};

/* What the replay knows of an object besides its cltrail_object. */
struct ir_object {
    uint32_t base;       /* where in a record its address is, or IR_NONE */
    uint32_t table_size; /* a constant variable's contents, if they are known */
    const uint8_t *table;
};

struct ir_program {
    struct cltrail_kernel kernel;
    uint32_t instruction_count, variable_count, origin_count;
    uint32_t bases[2]; /* in a record, by whether it is checked */
    uint32_t probe_columns, has_stream;
    const struct ir_instruction *instructions;
    const struct ir_probe *probes;
    const struct ir_object *objects;
    const struct cltrail_place *origins;

    /* Set on reading. */
    const uint32_t *block_starts;
    const uint32_t *last_live; /* for each variable: no later block starts with it live */
    uint32_t slot_count;
    struct ir_allocation *memory;
};

void ir_program_write(const struct ir_program *program, FILE *out);
void ir_program_print(const struct ir_program *program, FILE *out);

/* Decodes and validates. On failure returns null and sets *error to a static string. A program is
 * immutable, so threads may share it. */
struct ir_program *ir_program_read(const void *data, size_t size, const char **error);
void ir_program_free(struct ir_program *program);
const struct cltrail_kernel *ir_program_kernel(const struct ir_program *program);

/* Whether the events depend on the value of that by-value argument. */
bool ir_program_reads_argument(const struct ir_program *program, uint32_t index);

/* For ir_program_read. Memory is zeroed, and lives as long as the program. Validation sets the
 * fields that are not in the file, and returns what is wrong, or null. */
void *ir_program_allocate(struct ir_program *program, size_t count, size_t size);
const char *ir_program_validate(struct ir_program *program);
bool ir_program_arrange(struct ir_program *program); /* false if out of memory */

#endif
