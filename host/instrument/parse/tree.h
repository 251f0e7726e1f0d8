/* A typed syntax tree of the functions that one kernel reaches. Only parse/ sees libclang. Nodes
 * know their place in the unit's text, from which the shadow source is later spliced. */
#ifndef CLTRAIL_INSTRUMENT_TREE_H
#define CLTRAIL_INSTRUMENT_TREE_H

#include "host/instrument/source/source.h"
#include "host/ir/program.h"

#define MARK_FUNCTION "ct_mark"
#define MAX_LEAVES 64

enum type_kind {
    TYPE_OTHER, /* void, events, atomics and so on */
    TYPE_SAMPLER,
    TYPE_BOOL,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_IMAGE,
    TYPE_VECTOR,
    TYPE_ARRAY,
    TYPE_RECORD
};

struct leaf {
    int64_t offset;
    const struct type *type;
};

/* A value is modelled as its scalar parts, the leaves. Unions and large arrays have none, which
 * makes them and whatever holds them `partial`. */
struct type {
    enum type_kind kind;
    enum ir_type ir;
    int64_t size;
    uint32_t length;            /* of a vector or an array */
    const struct type *element; /* also what a pointer points to */
    enum cltrail_space space;   /* NONE for private */
    bool is_const, is_volatile, partial;
    const char *name; /* unqualified; null if it cannot be written at the top of a function */
    uint32_t leaf_count;
    const struct leaf *leaves;
};

static inline bool is_integer(const struct type *type)
{
    return type->kind == TYPE_INTEGER || type->kind == TYPE_BOOL;
}

/* Whether the replay can hold a scalar of this type. */
static inline bool is_modelled(const struct type *type)
{
    return is_integer(type) || type->kind == TYPE_POINTER || type->kind == TYPE_IMAGE;
}

static inline const struct type *scalar_of(const struct type *type)
{
    return type->kind == TYPE_VECTOR ? type->element : type;
}

const struct type *integer_type(enum ir_type ir);

struct variable {
    const char *name;
    const struct type *type;
    struct unit *unit;
    bool is_program_scope;
    int modifications; /* places that assign to it or take its address */
    struct node *initialiser;
    bool has_value; /* a __constant integer */
    int64_t value;
};

struct function {
    const char *name;
    struct unit *unit;
    size_t name_offset;
    const struct type *result;
    uint32_t parameter_count;
    struct variable **parameters;
    struct node *body; /* null unless the kernel reaches it */
    bool is_kernel, jumps_back;
    void *cursor; /* the parser's */
};

/* A function's prototype or definition, at the top level of a unit. */
struct declaration {
    struct unit *unit;
    struct function *function;   /* null if it is defined nowhere */
    size_t start, name;          /* `start` is that of its specifiers */
    size_t body_start, body_end; /* both 0 for a prototype */
};

enum node_kind {
    NODE_CONSTANT,
    NODE_OPAQUE, /* its children are evaluated, and its value is not modelled */
    NODE_VARIABLE,
    NODE_PAREN,
    NODE_CAST,
    NODE_UNARY,
    NODE_BINARY,
    NODE_ASSIGN,
    NODE_CONDITIONAL, /* GNU's a ?: b has two children */
    NODE_CALL,        /* its children are the arguments */
    NODE_SUBSCRIPT,   /* an array operand stands undecayed */
    NODE_MEMBER,
    NODE_SWIZZLE,
    NODE_LIST,
    NODE_LITERAL,    /* (type){list}, or a vector literal */
    NODE_STATEMENTS, /* GNU's ({ ... }) */

    NODE_BLOCK,
    NODE_DECLARATIONS,
    NODE_DECLARE, /* spans only its initialiser, which is its child */
    NODE_IF,
    NODE_LOOP,
    NODE_DO,
    NODE_SWITCH,
    NODE_CASE,
    NODE_DEFAULT,
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_GOTO,
    NODE_LABEL,
    NODE_RETURN,
    NODE_ASSEMBLY
};

/* Spelling, and for binary operators the operation and whether its operands are swapped. Longer
 * spellings come before their prefixes. */
#define OPERATORS(X)                                                                               \
    X(INCREMENT, "++", IR_ADD, false)                                                              \
    X(DECREMENT, "--", IR_SUB, false)                                                              \
    X(LOGICAL_AND, "&&", IR_AND, false)                                                            \
    X(LOGICAL_OR, "||", IR_OR, false)                                                              \
    X(SHIFT_LEFT, "<<", IR_SHL, false)                                                             \
    X(SHIFT_RIGHT, ">>", IR_SHR, false)                                                            \
    X(EQUAL, "==", IR_EQ, false)                                                                   \
    X(UNEQUAL, "!=", IR_NE, false)                                                                 \
    X(AT_MOST, "<=", IR_LE, false)                                                                 \
    X(AT_LEAST, ">=", IR_LE, true)                                                                 \
    X(LESS, "<", IR_LT, false)                                                                     \
    X(GREATER, ">", IR_LT, true)                                                                   \
    X(PLUS, "+", IR_ADD, false)                                                                    \
    X(MINUS, "-", IR_SUB, false)                                                                   \
    X(STAR, "*", IR_MUL, false)                                                                    \
    X(SLASH, "/", IR_DIV, false)                                                                   \
    X(PERCENT, "%", IR_REM, false)                                                                 \
    X(AMPERSAND, "&", IR_AND, false)                                                               \
    X(BAR, "|", IR_OR, false)                                                                      \
    X(CARET, "^", IR_XOR, false)                                                                   \
    X(TILDE, "~", IR_XOR, false)                                                                   \
    X(NOT, "!", IR_EQ, false)                                                                      \
    X(COMMA, ",", IR_COPY, false)                                                                  \
    X(ASSIGN, "=", IR_COPY, false)

#define OPERATOR_ENUM(id, spelling, op, swapped) OPERATOR_##id,
enum operator_kind { OPERATORS(OPERATOR_ENUM) OPERATOR_COUNT };

enum loop_part { LOOP_START, LOOP_CONDITION, LOOP_STEP, LOOP_BODY, LOOP_PARTS };

/* An lvalue in the place of a value is read: conversions that only do that have no node. */
struct node {
    enum node_kind kind;
    enum operator_kind op;
    const struct type *type; /* null for a statement */
    struct function *owner;
    size_t start, end;
    size_t focus; /* its operator or name, whose line its events get */
    uint32_t child_count;
    struct node **children; /* in source order */

    int64_t constant; /* also a member's offset, a case, a barrier's fences, an asm's outputs */
    bool postfix;
    bool is_designated; /* an initialiser with its designator, which is no expression */
    const char *name;   /* of a callee or label; a swizzle's letters */
    struct variable *variable;
    struct function *callee; /* null for a built-in */
    struct node **parts;     /* a loop's, by loop_part; absent ones are null */

    /* Notes of later stages. */
    struct point *points, *truth, *clock;
    struct site_link *sites;
    const char *temporary;
    bool marked, edited, streams, only_truth_streams;
    bool waits, jumps;  /* it holds a barrier; a return, goto, break or continue */
    bool ends_kernel;   /* nothing runs after it */
    bool may_skip_wait; /* it holds a barrier that a branch, a loop or a jump may pass by */
};

static inline struct node *without_parens(struct node *node)
{
    while (node->kind == NODE_PAREN)
        node = node->children[0];
    return node;
}

static inline bool is_operator(const struct node *node, enum node_kind kind, enum operator_kind op)
{
    return node->kind == kind && node->op == op;
}

/* && or || on scalars. */
static inline bool short_circuits(const struct node *node)
{
    return (is_operator(node, NODE_BINARY, OPERATOR_LOGICAL_AND) ||
            is_operator(node, NODE_BINARY, OPERATOR_LOGICAL_OR)) &&
           node->type->kind != TYPE_VECTOR;
}

static inline struct cltrail_place node_place(const struct node *node)
{
    return unit_place(node->owner->unit, node->focus);
}

struct tree {
    GPtrArray *units;
    GArray *declarations; /* in source order */
    struct function *kernel;
};

struct tree parse_kernel(GPtrArray *units, const char *name);
bool unit_parses(struct unit *unit);

G_NORETURN void refuse_node(const struct node *node, const char *what);

#endif
