#include "host/instrument/kernel.h"
#include "host/instrument/draft.h"

#include <stdlib.h>
#include <string.h>

static void write_program(const struct ir_program *program, FILE *reply)
{
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    ir_program_write(program, out);
    fclose(out);
    /* A program that no reader would accept must not reach a trace. */
    const char *error;
    ir_program_free(ir_program_read(bytes, size, &error));
    if (error)
        refuse("internal error: %s", error);
    field_write(reply, "program", bytes, size);
    free(bytes);
}

void instrument_kernel(struct field request, FILE *reply)
{
    GPtrArray *units = g_ptr_array_new();
    for (struct field unit; (unit = field_find(request, "unit", units->len)).data;)
        g_ptr_array_add(units, unit_read(unit));
    const char *name = field_text(request, "kernel");
    if (!units->len || !name)
        refuse("the request lacks a unit or a kernel");
    uint64_t storable = 0;
    struct field stored = field_find(request, "stored", 0);
    if (stored.size == sizeof storable)
        memcpy(&storable, stored.data, sizeof storable);

    struct tree tree = parse_kernel(units, name);
    struct draft *draft =
        lower_kernel(tree, field_text(request, "clock"), field_text(request, "compute-unit"));
    struct ir_program *program =
        plan_recording(draft, field_find(request, "record-all", 0).data, storable);

    g_autoptr(GString) sources = g_string_new(nullptr);
    for (uint32_t i = 0; i < units->len; i++) {
        const struct unit *unit = units->pdata[i];
        g_autoptr(GString) shadow = shadow_source(draft, unit);
        field_write(reply, "source", shadow->str, shadow->len);
        g_string_append_len(sources, unit->sources.data, (gssize)unit->sources.size);
    }
    field_write_text(reply, "options", tree.kernel->unit->shadow_options);
    field_write(reply, "summary", &draft->summary, sizeof draft->summary);
    field_write(reply, "sources", sources->str, sources->len);
    write_program(program, reply);
}
