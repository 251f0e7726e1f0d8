/* A replay program as text, for people. */
#include "host/ir/program.h"

#include <inttypes.h>

#define NAME(id, name) name,

static void print_instruction(const struct ir_instruction *in, FILE *out)
{
    static const char *const types[] = {IR_TYPES(NAME)};
    const struct ir_op_info *info = &ir_ops[in->op];
    fputs("    ", out);
    if (info->class <= IR_READ || in->op == IR_PROBE)
        fprintf(out, "%%%" PRIu32 " = %s ", in->slot, types[in->type]);
    fputs(in->op == IR_QUERY ? ir_query_names[in->index] : info->name, out);
    if (info->class != IR_ARITHMETIC && in->op != IR_CONST && in->op != IR_QUERY)
        fprintf(out, " #%" PRIu32, in->index);
    for (unsigned i = 0; i < info->operands; i++)
        fprintf(out, " %%%" PRIu32, in->operands[i]);
    if (in->immediate || in->op == IR_CONST || in->op == IR_QUERY)
        fprintf(out, " %" PRId64, in->immediate);
    fputc('\n', out);
}

void ir_program_print(const struct ir_program *program, FILE *out)
{
    static const char *const codings[] = {"column", "flag", "count", "bits", "delta"};
    const struct cltrail_kernel *kernel = &program->kernel;
    for (uint32_t i = 0; i < kernel->object_count; i++)
        fprintf(out, "object %" PRIu32 ": %s %s\n", i, cltrail_space_name(kernel->objects[i].space),
                kernel->objects[i].name);
    for (uint32_t i = 0; i < kernel->site_count; i++)
        fprintf(out, "site %" PRIu32 ": line %" PRIu32 ", %s%s %s\n", i,
                kernel->sites[i].place.line, kernel->sites[i].probed ? "probed " : "",
                cltrail_kind_name(kernel->sites[i].kind), kernel->sites[i].text);
    for (uint32_t i = 0; i < kernel->probe_count; i++)
        fprintf(out, "probe %" PRIu32 ": %s, %" PRIu32 " bits\n", i,
                codings[program->probes[i].coding], program->probes[i].bits);
    for (uint32_t block = 0; block < kernel->block_count; block++) {
        fprintf(out, "block %" PRIu32 ":\n", block);
        for (uint32_t at = program->block_starts[block]; at < program->block_starts[block + 1];
             at++)
            print_instruction(&program->instructions[at], out);
    }
}
