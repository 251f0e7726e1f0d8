/* Arranges a valid program for a quick replay. None of it changes an event. */
#include "host/ir/program.h"

#include <stdlib.h>
#include <string.h>

/* After this many passes over the program, the other variables are taken to be live everywhere. */
enum { LIVENESS_EFFORT = 256 };

/* An access to `object + offset` needs only the offset. */
static void drop_objects(struct ir_instruction *code, uint32_t count)
{
    for (struct ir_instruction *in = code; in < code + count; in++) {
        const struct ir_instruction *sum = &code[in->op == IR_ACCESS ? in->operands[0] : 0];
        if (in->op != IR_ACCESS || sum->op != IR_ADD || sum->type != IR_U64)
            continue;
        const struct ir_instruction *object = &code[sum->operands[0]];
        if (object->op == IR_OBJECT && object->index + 1 == in->immediate) {
            in->op = IR_ACCESS_AT;
            in->operands[0] = sum->operands[1];
        }
    }
}

/* `moved` has a zero for each instruction. */
static void drop_unused(struct ir_program *program, struct ir_instruction *code,
                        uint32_t *block_starts, uint32_t *moved)
{
    for (uint32_t at = program->instruction_count; at-- > 0;) {
        moved[at] |= ir_ops[code[at].op].class > IR_ARITHMETIC;
        for (unsigned i = 0; moved[at] && i < ir_ops[code[at].op].operands; i++)
            moved[code[at].operands[i]] = true;
    }
    uint32_t kept = 0, block = 0;
    for (uint32_t at = 0; at < program->instruction_count; at++) {
        if (!moved[at])
            continue;
        struct ir_instruction *in = &code[moved[at] = kept++];
        *in = code[at];
        for (unsigned i = 0; i < ir_ops[in->op].operands; i++)
            in->operands[i] = moved[in->operands[i]];
        if (ir_ops[in->op].class == IR_END)
            block_starts[++block] = kept;
    }
    program->instruction_count = kept;
}

/* One backward pass for the 64 variables from `first`. Returns whether it found more. */
static bool spread_liveness(const struct ir_program *program, uint32_t first, uint64_t *live_at)
{
    bool grew = false;
    for (uint32_t block = program->kernel.block_count; block-- > 0;) {
        uint64_t live = 0;
        for (uint32_t at = program->block_starts[block + 1]; at-- > program->block_starts[block];) {
            const struct ir_instruction *in = &program->instructions[at];
            uint64_t bit = in->index - first < 64 ? UINT64_C(1) << (in->index - first) : 0;
            live |= in->op == IR_JUMP || in->op == IR_BRANCH ? live_at[in->index] : 0;
            live |= in->op == IR_BRANCH ? live_at[in->immediate] : 0;
            live = in->op == IR_GET ? live | bit : in->op == IR_SET ? live & ~bit : live;
        }
        grew |= live != live_at[block];
        live_at[block] = live;
    }
    return grew;
}

static void find_last_live(const struct ir_program *program, uint32_t *last_live, uint64_t *live_at)
{
    uint32_t blocks = program->kernel.block_count, passes = 0;
    for (uint32_t first = 0; first < program->variable_count; first += 64) {
        uint64_t unseen = UINT64_MAX;
        while (++passes < LIVENESS_EFFORT && spread_liveness(program, first, live_at))
            ;
        for (uint32_t block = blocks; unseen && block-- > 0;) {
            uint64_t found = passes < LIVENESS_EFFORT ? live_at[block] & unseen : unseen;
            for (unseen &= ~found; found; found &= found - 1)
                last_live[first + (uint32_t)__builtin_ctzll(found)] = block;
        }
        if (passes < LIVENESS_EFFORT)
            memset(live_at, 0, blocks * sizeof *live_at);
    }
}

/* Both arrays start as zeros. */
static void find_shared_lanes(struct ir_instruction *code, uint32_t count, uint32_t *last_use,
                              uint32_t *next_set)
{
    for (uint32_t at = count; at-- > 0;) {
        struct ir_instruction *in = &code[at];
        if (in->op == IR_GET)
            in->shares_lanes = !next_set[in->index] || next_set[in->index] > last_use[at];
        if (in->op == IR_SET) {
            in->shares_lanes = !last_use[in->operands[0]];
            next_set[in->index] = at;
        }
        for (unsigned i = 0; i < ir_ops[in->op].operands; i++)
            if (!last_use[in->operands[i]])
                last_use[in->operands[i]] = at;
    }
}

/* Gives values slots that are reused after their last use, so that a replay's lanes stay in cache,
 * and makes operands name slots. A result never shares a slot with its operands. */
static void assign_slots(struct ir_program *program, struct ir_instruction *code,
                         uint32_t *free_slots)
{
    uint32_t free_count = 0;
    for (uint32_t at = 0; at < program->instruction_count; at++)
        code[at].slot = IR_NONE;
    for (uint32_t at = program->instruction_count; at-- > 0;) {
        if (code[at].slot == IR_NONE)
            code[at].slot = free_count ? free_slots[--free_count] : program->slot_count++;
        for (unsigned i = 0; i < ir_ops[code[at].op].operands; i++) {
            struct ir_instruction *operand = &code[code[at].operands[i]];
            if (operand->slot == IR_NONE)
                operand->slot = free_count ? free_slots[--free_count] : program->slot_count++;
            code[at].operands[i] = operand->slot;
        }
        free_slots[free_count++] = code[at].slot;
    }
}

bool ir_program_arrange(struct ir_program *program)
{
    struct ir_instruction *code = (struct ir_instruction *)program->instructions;
    size_t count = program->instruction_count;
    uint32_t *last_live =
        ir_program_allocate(program, program->variable_count + 64ULL, sizeof *last_live);
    uint32_t *numbers = calloc(3 * count + 1, sizeof *numbers);
    uint64_t *live_at = calloc(program->kernel.block_count, sizeof *live_at);
    bool possible = last_live && numbers && live_at;
    if (possible) {
        drop_objects(code, program->instruction_count);
        drop_unused(program, code, (uint32_t *)program->block_starts, numbers);
        find_last_live(program, last_live, live_at);
        find_shared_lanes(code, program->instruction_count, numbers + count, numbers + 2 * count);
        assign_slots(program, code, numbers);
        program->last_live = last_live;
    }
    free(live_at);
    free(numbers);
    return possible;
}
