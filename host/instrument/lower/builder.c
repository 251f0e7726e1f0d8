/* Appends instructions and blocks to the draft, folding constants on the way. */
#include "host/instrument/lower/lower.h"
#include "host/ir/evaluate.h"

#include <string.h>

uint32_t emit(struct lowering *l, struct ir_instruction instruction)
{
    GArray *code = l->draft->code;
    if (code->len >= MAX_DRAFT_INSTRUCTIONS)
        refuse("the kernel has more than %d operations once its helpers are inlined",
               MAX_DRAFT_INSTRUCTIONS);
    instruction.slot = l->draft->blocks->len - 1;
    g_array_append_val(code, instruction);
    return code->len - 1;
}

uint32_t emit_constant(struct lowering *l, int64_t value)
{
    return emit(l, (struct ir_instruction){.op = IR_CONST, .type = IR_I64, .immediate = value});
}

bool is_constant(const struct lowering *l, uint32_t value, int64_t *constant)
{
    *constant = draft_at(l->draft, value)->immediate;
    return draft_at(l->draft, value)->op == IR_CONST;
}

uint32_t emit_op(struct lowering *l, enum ir_op op, enum ir_type type, uint32_t a, uint32_t b)
{
    int64_t x, y;
    bool has_x = is_constant(l, a, &x), has_y = is_constant(l, b, &y);
    uint64_t fault = 0;
    int64_t folded = has_x && has_y ? ir_evaluate(op, type, x, y, 0, &fault) : 0;
    if (has_x && has_y && !fault)
        return emit_constant(l, folded);
    if (has_y && y == (op == IR_MUL || op == IR_DIV) &&
        (op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_DIV))
        return a;
    return emit(
        l, (struct ir_instruction){.op = op, .type = type, .index = l->origin, .operands = {a, b}});
}

uint32_t emit_select(struct lowering *l, uint32_t condition, uint32_t a, uint32_t b)
{
    int64_t known;
    if (is_constant(l, condition, &known))
        return known ? a : b;
    return emit(
        l, (struct ir_instruction){
               .op = IR_SELECT, .type = IR_U64, .index = l->origin, .operands = {condition, a, b}});
}

uint32_t emit_convert(struct lowering *l, uint32_t value, enum ir_type from, enum ir_type to)
{
    bool keeps_value =
        ir_type_bits(to) > ir_type_bits(from) && (ir_type_signed(to) || !ir_type_signed(from));
    if (from == to || keeps_value || ir_type_bits(to) == 64)
        return value;
    return emit_op(l, IR_CONVERT, to, value, value);
}

uint32_t emit_truth(struct lowering *l, uint32_t value)
{
    const struct ir_instruction *source = draft_at(l->draft, value);
    while (source->op == IR_POINT)
        source = draft_at(l->draft, source->operands[0]);
    if (source->op >= IR_EQ && source->op <= IR_LE)
        return value;
    return emit_op(l, IR_NE, IR_I64, value, emit_constant(l, 0));
}

uint32_t emit_query(struct lowering *l, enum ir_query query, int dimension)
{
    l->draft->sees_groups |= query != IR_QUERY_GLOBAL_ID && query != IR_QUERY_GLOBAL_SIZE &&
                             query != IR_QUERY_GLOBAL_OFFSET && query != IR_QUERY_WORK_DIM;
    return emit(l,
                (struct ir_instruction){
                    .op = IR_QUERY, .type = l->size_type, .index = query, .immediate = dimension});
}

/* Returns whether the place was added, which it is unless it repeats the last. */
static bool append_place(GArray *places, struct cltrail_place place)
{
    const struct cltrail_place *last =
        places->len ? &g_array_index(places, struct cltrail_place, places->len - 1) : nullptr;
    if (last && last->line == place.line && !strcmp(last->file, place.file))
        return false;
    g_array_append_val(places, place);
    return true;
}

void set_origin(struct lowering *l, const struct node *node)
{
    if (append_place(l->draft->origins, node_place(node)))
        l->origin = l->draft->origins->len - 1;
}

void note_statement(struct lowering *l, const struct node *node)
{
    append_place(l->places, unit_place(node->owner->unit, node->start));
}

static struct draft_block *current_block(const struct lowering *l)
{
    return draft_block(l->draft, l->draft->blocks->len - 1);
}

void note_float_operations(struct lowering *l, const struct type *type, uint32_t each)
{
    if (scalar_of(type)->kind == TYPE_FLOAT)
        current_block(l)->info.float_operations += each * type->leaf_count;
}

label_t new_label(struct lowering *l)
{
    uint32_t nowhere = IR_NONE;
    g_array_append_val(l->labels, nowhere);
    return l->labels->len - 1;
}

/* Also opens the next block, which nothing reaches until it gets a label. */
void end_block(struct lowering *l, struct ir_instruction end)
{
    uint32_t next = emit(l, end) + 1;
    struct draft_block *block = current_block(l);
    size_t bytes = l->places->len * sizeof(struct cltrail_place);
    block->end = next;
    block->info.place_count = l->places->len;
    block->info.places = bytes ? memcpy(pool_take(bytes), l->places->data, bytes) : nullptr;
    g_array_set_size(l->places, 0);
    struct draft_block opened = {.first = next, .depth = l->depth, .info.call = l->frame->call};
    g_array_append_val(l->draft->blocks, opened);
}

void emit_jump(struct lowering *l, label_t label)
{
    end_block(l, (struct ir_instruction){.op = IR_JUMP, .index = label});
}

void emit_branch(struct lowering *l, uint32_t condition, label_t on_true, label_t on_false)
{
    int64_t known;
    if (is_constant(l, condition, &known))
        emit_jump(l, known ? on_true : on_false);
    else
        end_block(l, (struct ir_instruction){.op = IR_BRANCH,
                                             .index = on_true,
                                             .immediate = on_false,
                                             .operands = {condition}});
}

void place_label(struct lowering *l, label_t label)
{
    if (current_block(l)->first < l->draft->code->len || l->places->len ||
        current_block(l)->info.float_operations)
        emit_jump(l, label);
    current_block(l)->depth = l->depth;
    current_block(l)->info.call = l->frame->call;
    g_array_index(l->labels, uint32_t, label) = l->draft->blocks->len - 1;
}
