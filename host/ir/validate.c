/* Checks a decoded program, so that the replay can index by any of its fields without looking. */
#include "host/ir/program.h"
#include "kernels/coding.h"

static bool probe_valid(const struct ir_program *program, const struct ir_probe *probe)
{
    if (probe->space >= CLTRAIL_SPACE_COUNT || probe->bits == 0 || probe->bits > 64)
        return false;
    uint32_t words = probe->bits > 32 ? 2 : 1;
    switch (probe->coding) {
    case IR_CODING_FLAG:
        if (probe->shift >= 32 || probe->bits > 32 - probe->shift)
            return false;
        [[fallthrough]];
    case IR_CODING_COLUMN:
    case IR_CODING_COUNT:
        return (uint64_t)probe->where + words <= program->probe_columns;
    case IR_CODING_BITS:
        return program->has_stream && words == 1;
    case IR_CODING_DELTA:
        return program->has_stream && probe->where < CT_HISTORY;
    default:
        return false;
    }
}

static bool tables_valid(const struct ir_program *program)
{
    const struct cltrail_kernel *kernel = &program->kernel;
    bool valid = kernel->object_count <= IR_MAX_OBJECTS && kernel->block_count > 0 &&
                 program->variable_count <= program->instruction_count &&
                 program->probe_columns <= IR_MAX_COLUMNS && program->has_stream <= 1 &&
                 program->bases[0] <= kernel->object_count &&
                 program->bases[1] <= kernel->object_count;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const struct cltrail_site *site = &kernel->sites[i];
        valid &= (uint32_t)site->kind < CLTRAIL_KIND_COUNT &&
                 (uint32_t)site->form < CLTRAIL_FORM_COUNT &&
                 (uint32_t)site->space < CLTRAIL_SPACE_COUNT;
    }
    for (uint32_t i = 0; i < kernel->object_count; i++)
        valid &= (uint32_t)kernel->objects[i].space < CLTRAIL_SPACE_GENERIC &&
                 kernel->objects[i].parameter >= -1;
    for (uint32_t i = 0; i < kernel->probe_count; i++)
        valid &= probe_valid(program, &program->probes[i]);
    return valid;
}

/* A visitor may rely on a batch having the fields that its site's kind promises. */
static bool site_suits(const struct cltrail_site *site, enum ir_op op)
{
    bool access = site->kind <= CLTRAIL_KIND_ATOMIC, image = site->space == CLTRAIL_SPACE_IMAGE;
    switch (op) {
    case IR_ACCESS:
        return access && !image && site->space != CLTRAIL_SPACE_NONE && site->size > 0;
    case IR_IMAGE:
        return access && image && site->size >= 1 && site->size <= 3;
    case IR_OUTCOME:
        return site->kind == CLTRAIL_KIND_BRANCH || site->kind == CLTRAIL_KIND_MARK;
    case IR_TIMED:
        return site->kind == CLTRAIL_KIND_MARK;
    case IR_LOOP:
        return site->kind == CLTRAIL_KIND_BRANCH;
    default:
        return site->kind >= CLTRAIL_KIND_BARRIER && site->kind <= CLTRAIL_KIND_RETURN;
    }
}

static bool fields_valid(const struct ir_program *program, const struct ir_instruction *in)
{
    const struct cltrail_kernel *kernel = &program->kernel;
    uint64_t immediate = (uint64_t)in->immediate;
    switch (in->op) {
    case IR_OBJECT:
        return in->index < kernel->object_count;
    case IR_QUERY:
        return in->index < IR_QUERY_COUNT && immediate < 3;
    case IR_EXTENT:
        return immediate < 4;
    case IR_GET:
    case IR_SET:
        return in->index < program->variable_count;
    case IR_PROBE:
        return in->index < kernel->probe_count;
    case IR_ACCESS:
    case IR_IMAGE:
    case IR_OUTCOME:
    case IR_TIMED:
    case IR_EVENT:
    case IR_LOOP:
        return immediate <= kernel->object_count && in->index < kernel->site_count &&
               site_suits(&kernel->sites[in->index], in->op);
    case IR_JUMP:
    case IR_BRANCH:
        return in->index < kernel->block_count && immediate < kernel->block_count;
    case IR_UNSET:
    case IR_LOAD:
        return in->index < program->origin_count;
    default:
        if (ir_ops[in->op].class == IR_ARITHMETIC)
            return in->index < program->origin_count;
        return ir_ops[in->op].class != IR_DRAFT;
    }
}

static bool yields_value(const struct ir_instruction *in)
{
    return ir_ops[in->op].class <= IR_READ || in->op == IR_PROBE;
}

static bool code_valid(const struct ir_program *program, uint32_t *block_starts)
{
    uint32_t block = 0;
    for (uint32_t at = 0; at < program->instruction_count; at++) {
        const struct ir_instruction *in = &program->instructions[at];
        if (block == program->kernel.block_count || in->op >= IR_OP_COUNT ||
            in->type >= IR_TYPE_COUNT || !fields_valid(program, in))
            return false;
        for (unsigned i = 0; i < ir_ops[in->op].operands; i++)
            if (in->operands[i] >= at || in->operands[i] < block_starts[block] ||
                !yields_value(&program->instructions[in->operands[i]]))
                return false;
        if (ir_ops[in->op].class == IR_END)
            block_starts[++block] = at + 1;
    }
    return block == program->kernel.block_count;
}

const char *ir_program_validate(struct ir_program *program)
{
    uint32_t *block_starts =
        ir_program_allocate(program, program->kernel.block_count + 1ULL, sizeof *block_starts);
    if (!block_starts)
        return "out of memory";
    if (!tables_valid(program) || !code_valid(program, block_starts))
        return "the replay program is not valid";
    program->block_starts = block_starts;
    return ir_program_arrange(program) ? nullptr : "out of memory";
}
