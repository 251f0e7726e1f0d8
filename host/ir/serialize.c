/* A replay program as bytes. One description serves both directions: each transfer_ function writes
 * its field or reads it, so the two cannot drift apart. */
#include "host/ir/program.h"

#include <stdlib.h>
#include <string.h>

#define PROGRAM_VERSION 1

struct ir_allocation {
    struct ir_allocation *next;
    max_align_t data[];
};

struct transfer {
    struct ir_program *program;
    FILE *out; /* null when reading */
    const uint8_t *at, *end;
    const char *error;
    const char *last_file;
};

void *ir_program_allocate(struct ir_program *program, size_t count, size_t size)
{
    struct ir_allocation *allocation = calloc(1, sizeof *allocation + count * size);
    if (!allocation)
        return nullptr;
    allocation->next = program->memory;
    program->memory = allocation;
    return allocation->data;
}

void ir_program_free(struct ir_program *program)
{
    while (program && program->memory) {
        struct ir_allocation *next = program->memory->next;
        free(program->memory);
        program->memory = next;
    }
    free(program);
}

const struct cltrail_kernel *ir_program_kernel(const struct ir_program *program)
{
    return &program->kernel;
}

bool ir_program_reads_argument(const struct ir_program *program, uint32_t index)
{
    for (uint32_t at = 0; at < program->instruction_count; at++)
        if (program->instructions[at].op == IR_ARGUMENT && program->instructions[at].index == index)
            return true;
    return false;
}

/* LEB128. After an error, everything reads as zero. */
static uint64_t transfer_number(struct transfer *t, uint64_t value)
{
    if (t->out) {
        uint64_t rest = value;
        for (; rest >= 0x80; rest >>= 7)
            fputc((int)(rest & 0x7f) | 0x80, t->out);
        fputc((int)rest, t->out);
        return value;
    }
    value = 0;
    for (unsigned shift = 0; !t->error && shift < 64 && t->at < t->end; shift += 7) {
        value |= (uint64_t)(*t->at & 0x7f) << shift;
        if (!(*t->at++ & 0x80))
            return value;
    }
    if (!t->error)
        t->error = "the replay program is cut short";
    return 0;
}

static int64_t transfer_signed(struct transfer *t, int64_t value)
{
    uint64_t zigzag = transfer_number(t, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
    return (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

#define NUMBER(field) ((field) = (typeof(field))transfer_number(t, field))
#define SIGNED(field) ((field) = (typeof(field))transfer_signed(t, field))

/* Transfers a count. When reading, allocates that many elements and one to spare. */
static void *transfer_array(struct transfer *t, const void *array, uint32_t *count, size_t size)
{
    NUMBER(*count);
    if (t->out)
        return (void *)array;
    void *elements = nullptr;
    if (*count > (size_t)(t->end - t->at) || (size > 1 && *count > IR_MAX_INSTRUCTIONS))
        t->error = "the replay program has an impossible count";
    else if (!t->error && !(elements = ir_program_allocate(t->program, *count + 1ULL, size)))
        t->error = "out of memory";
    if (t->error)
        *count = 0;
    return elements;
}

static void *transfer_bytes(struct transfer *t, const void *bytes, uint32_t *size)
{
    void *copy = transfer_array(t, bytes, size, 1);
    if (*size && t->out) {
        fwrite(bytes, 1, *size, t->out);
    } else if (*size) {
        memcpy(copy, t->at, *size);
        t->at += *size;
    }
    return copy;
}

static void transfer_text(struct transfer *t, const char **text)
{
    uint32_t size = t->out ? (uint32_t)strlen(*text) : 0;
    *text = transfer_bytes(t, *text, &size);
}

static void transfer_place(struct transfer *t, struct cltrail_place *place)
{
    if (transfer_number(t, t->out && !strcmp(place->file, t->last_file)))
        place->file = t->last_file;
    else
        transfer_text(t, &place->file);
    t->last_file = place->file;
    NUMBER(place->line);
}

static const struct cltrail_place *
transfer_places(struct transfer *t, const struct cltrail_place *array, uint32_t *count)
{
    struct cltrail_place *places = transfer_array(t, array, count, sizeof *places);
    for (uint32_t i = 0; i < *count; i++)
        transfer_place(t, &places[i]);
    return places;
}

static void transfer_site(struct transfer *t, struct cltrail_site *site)
{
    transfer_place(t, &site->place);
    NUMBER(site->kind);
    NUMBER(site->form);
    NUMBER(site->space);
    NUMBER(site->size);
    NUMBER(site->probed);
    NUMBER(site->same_value);
    transfer_text(t, &site->function);
    transfer_text(t, &site->text);
    int64_t *cases = transfer_array(t, site->cases, &site->case_count, sizeof *cases);
    for (uint32_t i = 0; i < site->case_count; i++)
        SIGNED(cases[i]);
    site->cases = cases;
}

static void transfer_kernel(struct transfer *t, struct cltrail_kernel *kernel)
{
    transfer_text(t, &kernel->name);
    transfer_place(t, &kernel->place);
    transfer_text(t, &kernel->unseen);

    struct cltrail_site *sites =
        transfer_array(t, kernel->sites, &kernel->site_count, sizeof *sites);
    for (uint32_t i = 0; i < kernel->site_count; i++)
        transfer_site(t, &sites[i]);
    kernel->sites = sites;

    struct cltrail_object *objects =
        transfer_array(t, kernel->objects, &kernel->object_count, sizeof *objects);
    for (uint32_t i = 0; i < kernel->object_count; i++) {
        transfer_text(t, &objects[i].name);
        NUMBER(objects[i].space);
        SIGNED(objects[i].parameter);
        NUMBER(objects[i].size);
    }
    kernel->objects = objects;

    struct cltrail_block *blocks =
        transfer_array(t, kernel->blocks, &kernel->block_count, sizeof *blocks);
    for (uint32_t i = 0; i < kernel->block_count; i++) {
        NUMBER(blocks[i].call);
        NUMBER(blocks[i].float_operations);
        blocks[i].places = transfer_places(t, blocks[i].places, &blocks[i].place_count);
    }
    kernel->blocks = blocks;
}

static void transfer_instruction(struct transfer *t, struct ir_instruction *instruction,
                                 uint32_t at)
{
    NUMBER(instruction->op);
    NUMBER(instruction->type);
    NUMBER(instruction->index);
    SIGNED(instruction->immediate);
    unsigned operands = instruction->op < IR_OP_COUNT ? ir_ops[instruction->op].operands : 0;
    for (unsigned i = 0; i < operands; i++)
        instruction->operands[i] = at - (uint32_t)transfer_number(t, at - instruction->operands[i]);
}

static void transfer_program(struct transfer *t)
{
    struct ir_program *p = t->program;
    if (transfer_number(t, PROGRAM_VERSION) != PROGRAM_VERSION && !t->error)
        t->error = "the replay program comes from a newer cltrail";
    transfer_kernel(t, &p->kernel);
    NUMBER(p->variable_count);
    NUMBER(p->bases[0]);
    NUMBER(p->bases[1]);
    NUMBER(p->probe_columns);
    NUMBER(p->has_stream);
    p->origins = transfer_places(t, p->origins, &p->origin_count);

    uint32_t object_count = p->kernel.object_count;
    struct ir_object *objects = transfer_array(t, p->objects, &object_count, sizeof *objects);
    if (object_count != p->kernel.object_count && !t->error)
        t->error = "the replay program's tables of objects differ";
    for (uint32_t i = 0; i < object_count; i++) {
        NUMBER(objects[i].base);
        objects[i].table = transfer_bytes(t, objects[i].table, &objects[i].table_size);
    }
    p->objects = objects;

    struct ir_probe *probes = transfer_array(t, p->probes, &p->kernel.probe_count, sizeof *probes);
    for (uint32_t i = 0; i < p->kernel.probe_count; i++) {
        NUMBER(probes[i].coding);
        NUMBER(probes[i].where);
        NUMBER(probes[i].shift);
        NUMBER(probes[i].bits);
        NUMBER(probes[i].space);
    }
    p->probes = probes;

    struct ir_instruction *code =
        transfer_array(t, p->instructions, &p->instruction_count, sizeof *code);
    for (uint32_t i = 0; i < p->instruction_count; i++)
        transfer_instruction(t, &code[i], i);
    p->instructions = code;
}

void ir_program_write(const struct ir_program *program, FILE *out)
{
    struct ir_program copy = *program;
    transfer_program(&(struct transfer){.program = &copy, .out = out, .last_file = ""});
}

struct ir_program *ir_program_read(const void *data, size_t size, const char **error)
{
    struct ir_program *program = calloc(1, sizeof *program);
    *error = "out of memory";
    if (!program)
        return nullptr;
    struct transfer t = {
        .program = program, .at = data, .end = (const uint8_t *)data + size, .last_file = ""};
    transfer_program(&t);
    *error = t.error ? t.error : ir_program_validate(program);
    if (!*error)
        return program;
    ir_program_free(program);
    return nullptr;
}
