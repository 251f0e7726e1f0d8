#include "tests/format/sample.h"

#include "host/ir/program.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_WORDS = 2 + SAMPLE_GROUP_ITEMS, DATA_BYTES = 1 << 24 };

uint32_t sample_index(uint32_t seed, uint64_t item)
{
    uint64_t mixed = (item + 1 + ((uint64_t)seed << 32)) * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U;
    return (uint32_t)(mixed >> 32) % (DATA_BYTES / 4);
}

int64_t sample_offset(const struct sample *sample, uint64_t item)
{
    return 4 * (int64_t)(sample->kind == SAMPLE_DERIVED ? item + sample->shift
                                                        : sample_index(sample->seed, item));
}

struct trace_writer *sample_writer(const char *directory)
{
    struct trace_writer *writer = trace_writer_open(&(struct options){.output = directory});
    if (!writer)
        err(EXIT_FAILURE, "%s", directory);
    trace_write_device(writer, &(struct cltrail_device){.name = "abacus", .compute_units = 3});
    return writer;
}

struct code {
    struct ir_instruction instructions[16];
    uint32_t count;
};

static uint32_t emit(struct code *code, enum ir_op op, enum ir_type type, uint32_t index,
                     uint32_t first, uint32_t second)
{
    code->instructions[code->count] = (struct ir_instruction){
        .op = op, .type = type, .index = index, .operands = {first, second}};
    return code->count++;
}

static uint32_t emit_element(struct code *code, uint32_t object, uint32_t index)
{
    uint32_t four = emit(code, IR_CONST, IR_U64, 0, 0, 0);
    code->instructions[four].immediate = 4;
    uint32_t offset = emit(code, IR_MUL, IR_U64, 0, index, four);
    return emit(code, IR_ADD, IR_U64, 0, emit(code, IR_OBJECT, IR_U64, object, 0, 0), offset);
}

static void emit_kernel(struct code *code, enum sample_kind kind)
{
    uint32_t id = emit(code, IR_QUERY, IR_U64, IR_QUERY_GLOBAL_ID, 0, 0), index;
    if (kind != SAMPLE_RECORDED && kind != SAMPLE_STORED)
        index = emit(code, IR_ADD, IR_U64, 0, id, emit(code, IR_ARGUMENT, IR_U32, 1, 0, 0));
    else if (kind == SAMPLE_RECORDED)
        index = emit(code, IR_PROBE, IR_U32, 0, 0, 0);
    else
        index = emit(code, IR_LOAD, IR_U32, 0, emit_element(code, 1, id), 0);
    if (kind != SAMPLE_IDLE)
        emit(code, IR_ACCESS, IR_U64, 0, emit_element(code, 0, index), 0);
    emit(code, kind == SAMPLE_ENDLESS ? IR_JUMP : IR_EXIT, IR_U64, 0, 0, 0);
}

uint64_t sample_program(struct trace_writer *writer, enum sample_kind kind, const char *name,
                        const char *file)
{
    struct code code = {.count = 0};
    emit_kernel(&code, kind);
    struct cltrail_place place = {file, SAMPLE_LINE};
    struct cltrail_site site = {.place = place,
                                .kind = CLTRAIL_KIND_LOAD,
                                .space = CLTRAIL_SPACE_GLOBAL,
                                .size = 4,
                                .probed = kind == SAMPLE_RECORDED,
                                .function = name,
                                .text = "data[i]"};
    struct cltrail_object objects[] = {
        {.name = "data", .space = CLTRAIL_SPACE_GLOBAL, .parameter = 0},
        {.name = "index", .space = CLTRAIL_SPACE_GLOBAL, .parameter = 3},
    };
    struct ir_program program = {
        .kernel = {.name = name,
                   .place = place,
                   .site_count = 1,
                   .object_count = 2,
                   .block_count = 1,
                   .sites = &site,
                   .objects = objects,
                   .blocks = &(struct cltrail_block){.place_count = 1, .places = &place},
                   .probe_count = site.probed,
                   .unseen = ""},
        .instruction_count = code.count,
        .origin_count = 1,
        .probe_columns = site.probed,
        .instructions = code.instructions,
        .probes = &(struct ir_probe){.coding = IR_CODING_COLUMN, .bits = 32},
        .objects = (struct ir_object[]){{.base = IR_NONE}, {.base = IR_NONE}},
        .origins = &place,
    };
    char *encoded, *sources;
    size_t encoded_size, sources_size;
    FILE *out = open_memstream(&encoded, &encoded_size);
    ir_program_write(&program, out);
    fclose(out);
    out = open_memstream(&sources, &sources_size);
    field_write_text(out, "name", file);
    field_write_text(out, "text", SAMPLE_SOURCE);
    fclose(out);
    uint64_t key = trace_write_program(writer, (struct field){encoded, encoded_size},
                                       (struct field){sources, sources_size});
    free(encoded);
    free(sources);
    return key;
}

uint64_t sample_launch(struct trace_writer *writer, uint64_t program, const struct sample *sample)
{
    uint64_t items = sample->groups * SAMPLE_GROUP_ITEMS;
    struct cltrail_argument arguments[] = {
        {.kind = CLTRAIL_ARGUMENT_BUFFER, .size = DATA_BYTES, .memory = 1},
        {.kind = CLTRAIL_ARGUMENT_VALUE, .size = sizeof sample->shift, .value = &sample->shift},
        {.kind = CLTRAIL_ARGUMENT_VALUE, .size = sizeof sample->unused, .value = &sample->unused},
        {.kind = CLTRAIL_ARGUMENT_BUFFER, .size = 4 * items, .memory = 2, .stored = sample->stored},
    };
    return trace_write_launch(writer, &(struct trace_launch){
                                          .kernel = sample->name ? sample->name : "sample",
                                          .program = program,
                                          .geometry = {1, {items}, {0}, {SAMPLE_GROUP_ITEMS}},
                                          .argument_count = sizeof arguments / sizeof *arguments,
                                          .arguments = arguments,
                                      });
}

void sample_groups(struct trace_writer *writer, uint64_t launch, uint32_t seed, uint64_t first,
                   size_t count)
{
    ct_entry *entries = calloc(count, sizeof *entries);
    uint32_t *records = calloc(count, RECORD_WORDS * sizeof *records);
    for (size_t i = 0; i < count; i++) {
        /* Last first, as a device may claim them. A record is a column of full width from 0. */
        entries[i] = (ct_entry){(uint32_t)(count - 1 - i) * RECORD_WORDS, RECORD_WORDS};
        uint32_t *record = records + entries[i].start;
        record[0] = 32;
        for (uint32_t lane = 0; lane < SAMPLE_GROUP_ITEMS; lane++)
            record[2 + lane] = sample_index(seed, (first + i) * SAMPLE_GROUP_ITEMS + lane);
    }
    trace_write_groups(writer, launch, first, count, entries, records);
    free(entries);
    free(records);
}

uint64_t sample_stored(struct trace_writer *writer, uint32_t seed, uint64_t groups)
{
    uint64_t stored = trace_new_stored(writer), size = groups * SAMPLE_GROUP_ITEMS * 4;
    uint32_t *chunk = malloc(TRACE_CHUNK_BYTES);
    for (uint64_t at = 0; at < size; at += TRACE_CHUNK_BYTES) {
        size_t chunk_size = size - at < TRACE_CHUNK_BYTES ? size - at : TRACE_CHUNK_BYTES;
        for (size_t i = 0; i < chunk_size / 4; i++)
            chunk[i] = sample_index(seed, at / 4 + i);
        trace_write_stored(writer, stored, at, chunk, chunk_size);
    }
    free(chunk);
    return stored;
}

void sample_finish(struct trace_writer *writer, uint64_t launch)
{
    trace_write_outcome(writer, launch, &(struct trace_outcome){.status = CLTRAIL_STATUS_FINISHED});
}

uint64_t sample_whole(struct trace_writer *writer, uint64_t program, const struct sample *sample)
{
    uint64_t launch = sample_launch(writer, program, sample);
    if (sample->kind == SAMPLE_RECORDED)
        sample_groups(writer, launch, sample->seed, 0, sample->groups);
    sample_finish(writer, launch);
    return launch;
}
