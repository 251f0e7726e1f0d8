/* What the parts of lowering share. Operands are evaluated left to right, but an assignment's right
 * side comes first; the shadow source keeps that order wherever it matters. */
#ifndef CLTRAIL_INSTRUMENT_LOWER_H
#define CLTRAIL_INSTRUMENT_LOWER_H

#include "host/instrument/draft.h"

/* A private variable or temporary. One that never changes names its values directly; any other has
 * a variable of the replay for each leaf. */
struct storage {
    const struct type *type;
    bool is_mutable;
    uint32_t *leaves;
};

/* A position in private storage, known while lowering. */
struct reference {
    struct storage *storage; /* or null */
    int64_t offset;
    uint32_t dynamic; /* a value to add to the offset, if is_dynamic */
    bool is_dynamic;
    int64_t low, high; /* the bytes that a dynamic offset stays within */
};

struct rvalue {
    const struct type *type;
    uint32_t *leaves;
    struct reference target; /* of a pointer to private storage */
};

/* A part of an address, for the checksum if the address is accessed. */
struct term {
    struct point *point;
    uint32_t value;
    struct term *next;
};

struct place {
    const struct type *type;
    struct reference reference;
    enum cltrail_space space; /* NONE without a reference: private memory that is not modelled */
    uint32_t pointer;
    struct term *terms;
    uint32_t component_count; /* of a swizzle, or 0 */
    uint8_t components[16];
};

/* A block that may not have been placed yet. */
typedef uint32_t label_t;

struct frame {
    struct function *function;
    GHashTable *bindings; /* variable to struct binding */
    GHashTable *labels;   /* by name, and by node for cases */
    struct storage *result;
    label_t exit, on_break, on_continue;
    uint32_t call;
    bool in_only_loop;      /* the innermost loop is of this function, and runs once */
    bool break_leaves_loop; /* rather than a switch */
};

struct binding {
    struct storage *storage;
    struct reference target; /* of an unchanging pointer to private storage */
};

struct lowering {
    struct draft *draft;
    struct frame *frame;
    GArray *labels;      /* the block of each */
    GArray *places;      /* of the current block */
    GHashTable *objects; /* variable to object index + 1 */
    uint32_t depth, calls, origin;
    enum ir_type size_type;
};

/* builder.c */
uint32_t emit(struct lowering *l, struct ir_instruction instruction);
uint32_t emit_constant(struct lowering *l, int64_t value);
uint32_t emit_op(struct lowering *l, enum ir_op op, enum ir_type type, uint32_t a, uint32_t b);
uint32_t emit_select(struct lowering *l, uint32_t condition, uint32_t a, uint32_t b);
uint32_t emit_convert(struct lowering *l, uint32_t value, enum ir_type from, enum ir_type to);
uint32_t emit_truth(struct lowering *l, uint32_t value);
uint32_t emit_query(struct lowering *l, enum ir_query query, int dimension);
bool is_constant(const struct lowering *l, uint32_t value, int64_t *constant);
void set_origin(struct lowering *l, const struct node *node);
void note_statement(struct lowering *l, const struct node *node);
void note_float_operations(struct lowering *l, const struct type *type, uint32_t each);
label_t new_label(struct lowering *l);
void place_label(struct lowering *l, label_t label); /* falls through into it */
void emit_jump(struct lowering *l, label_t label);
void emit_branch(struct lowering *l, uint32_t condition, label_t on_true, label_t on_false);
void end_block(struct lowering *l, struct ir_instruction end);

/* sites.c */
uint32_t site_for(struct lowering *l, struct node *node, uint32_t part, struct cltrail_site site);
void emit_site(struct lowering *l, enum ir_op op, uint32_t site, uint32_t operand);
struct point *new_points(struct lowering *l, const struct type *type);
uint32_t pass_point(struct lowering *l, struct point *point, uint32_t value);
void wrap_value(struct lowering *l, struct node *node, struct rvalue *value, bool floats);
uint32_t wrap_truth(struct lowering *l, struct node *node, uint32_t value, int exit_outcome);
struct term *add_term(struct term *terms, struct node *node, uint32_t leaf, uint32_t value);
void note_steering(struct node *node);
void emit_checks(struct lowering *l, const struct term *terms);

/* objects.c */
uint32_t object_for(struct lowering *l, struct variable *variable, int32_t parameter);

/* storage.c */
struct rvalue new_rvalue(const struct type *type); /* unknown */
struct rvalue scalar_rvalue(const struct type *type, uint32_t value);
struct storage *new_storage(struct lowering *l, const struct type *type);
struct storage *fixed_storage(struct rvalue value);
struct place place_of_storage(struct storage *storage);
int64_t leaf_offset(const struct place *place, uint32_t leaf);
struct rvalue read_private(struct lowering *l, const struct place *place);
void write_private(struct lowering *l, const struct place *place, struct rvalue value);
void lose_track(struct lowering *l, struct rvalue pointer);
void bind_variable(struct lowering *l, struct variable *variable, struct rvalue value);

/* places.c */
struct place lower_place(struct lowering *l, struct node *node);
struct place dereference(struct lowering *l, struct node *node, struct rvalue pointer);
void index_place(struct lowering *l, struct place *place, struct node *node, struct rvalue index,
                 int64_t stride);
struct rvalue address_of(struct lowering *l, const struct place *place, const struct type *type);
struct rvalue offset_pointer(struct lowering *l, struct rvalue pointer, uint32_t count,
                             int64_t stride);
void emit_access(struct lowering *l, struct node *node, struct place *place,
                 struct cltrail_site site);
struct rvalue read_place(struct lowering *l, struct node *node, struct place *place);
void write_place(struct lowering *l, struct node *node, struct place *place, struct rvalue value,
                 bool same_value);

/* operators.c */
struct rvalue convert(struct lowering *l, struct rvalue value, const struct type *type);
struct rvalue reinterpret(struct lowering *l, struct rvalue value, const struct type *type);
struct rvalue apply_unary(struct lowering *l, const struct node *node, struct rvalue operand);
struct rvalue apply_binary(struct lowering *l, enum operator_kind op, const struct type *type,
                           struct rvalue a, struct rvalue b);
uint32_t component(struct rvalue value, uint32_t i); /* a scalar stands for any */
uint32_t top_bit(struct lowering *l, uint32_t value, const struct type *scalar);

/* expressions.c */
struct rvalue lower_value(struct lowering *l, struct node *node);
uint32_t lower_condition(struct lowering *l, struct node *node, int exit_outcome);
uint32_t branch_site(struct lowering *l, struct node *construct, const struct node *condition,
                     enum cltrail_form form);
void emit_outcome(struct lowering *l, uint32_t site, struct node *condition, uint32_t value);

/* statements.c */
struct rvalue lower_statement(struct lowering *l, struct node *node);

/* functions.c */
struct rvalue lower_call(struct lowering *l, struct node *node);

/* builtins.c, and for arithmetic and memory, the files named so. Those return false if the name is
 * not theirs. */
struct builtin_call {
    struct node *node;
    struct rvalue *arguments;
    struct rvalue result;
};

struct rvalue lower_builtin(struct lowering *l, struct node *node, struct rvalue *arguments);
void emit_timed(struct lowering *l, uint32_t site, uint32_t value, struct point **clock);
/* With no type, the value stands for any address. */
void pass_to_unseen_code(struct lowering *l, const struct node *node, struct rvalue value);
uint32_t emit_linear_id(struct lowering *l, bool global);
bool lower_integer_builtin(struct lowering *l, struct builtin_call *call);
bool lower_memory_builtin(struct lowering *l, struct builtin_call *call);

#endif
