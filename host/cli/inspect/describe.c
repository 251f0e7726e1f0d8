#include "host/cli/inspect/describe.h"

#include <inttypes.h>

enum { MAX_VALUE_BYTES_SHOWN = 128 };

static void print_sizes(FILE *out, const char *label, const uint64_t *sizes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        fprintf(out, "%s%" PRIu64, i ? "x" : label, sizes[i]);
}

static const char *parameter_name(const struct cltrail_launch *launch, uint32_t index)
{
    for (uint32_t i = 0; launch->kernel && i < launch->kernel->object_count; i++)
        if (launch->kernel->objects[i].parameter == (int32_t)index)
            return launch->kernel->objects[i].name;
    return "";
}

static char *hexadecimal(const struct cltrail_argument *argument)
{
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < MIN(argument->size, MAX_VALUE_BYTES_SHOWN); i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)argument->value)[i]);
    return g_string_free(text, FALSE);
}

/* The trace has a value's bytes but not its type, so this reads them in each likely way. */
static void print_value(FILE *out, const struct cltrail_argument *argument)
{
    union {
        int32_t integer;
        int64_t wide_integer;
        float real;
        double wide_real;
    } value = {.wide_integer = 0};
    uint64_t size = argument->size;
    if (!size || size > sizeof value || size & (size - 1)) {
        g_autofree char *bytes = hexadecimal(argument);
        fprintf(out, "%" PRIu64 " bytes, %s%s", size, bytes,
                size > MAX_VALUE_BYTES_SHOWN ? "..." : "");
        return;
    }
    memcpy(&value, argument->value, size);
    fprintf(out, "%" PRId64, size == sizeof value ? value.wide_integer : value.integer);
    double real = size == sizeof value ? value.wide_real : value.real;
    if (ABS(real) > 1e-20 && ABS(real) < 1e20)
        fprintf(out, " (as a %s, %g)", size == sizeof value ? "double" : "float", real);
}

static void print_argument(FILE *out, const struct cltrail_argument *argument)
{
    if (argument->kind == CLTRAIL_ARGUMENT_VALUE) {
        print_value(out, argument);
        return;
    }
    fputs(cltrail_argument_kind_name(argument->kind), out);
    if (argument->memory)
        fprintf(out, argument->kind == CLTRAIL_ARGUMENT_SHARED ? " %#" PRIx64 : " %" PRIu64,
                argument->memory);
    if (argument->offset)
        fprintf(out, " from byte %" PRIu64, argument->offset);
    if (argument->kind == CLTRAIL_ARGUMENT_IMAGE)
        print_sizes(out, ", ", argument->extent, argument->extent[2] > 1 ? 3 : 2);
    if (argument->size)
        fprintf(out, ", %" PRIu64 " bytes", argument->size);
    if (argument->stored)
        fputs(", stored", out);
}

void describe_launch(FILE *out, const char *indent, const struct cltrail_launch *launch)
{
    const struct cltrail_geometry *geometry = &launch->geometry;
    text_print(out, "%slaunch %" PRIu64 ": %s", indent, launch->number, launch->name);
    print_sizes(out, ", global ", geometry->global_size, geometry->dimensions);
    if (geometry->local_size[0])
        print_sizes(out, ", local ", geometry->local_size, geometry->dimensions);
    if (geometry->global_offset[0] | geometry->global_offset[1] | geometry->global_offset[2])
        print_sizes(out, ", offset ", geometry->global_offset, geometry->dimensions);
    fprintf(out, ", %s", launch->refused ? "refused" : cltrail_status_name(launch->status));
    if (launch->error)
        fprintf(out, " with error %d", launch->error);
    if (launch->repeats != 1)
        fprintf(out, ", counts for %g", launch->repeats);
    if (*launch->reason)
        text_print(out, "%s (%s)", launch->kernel ? "" : ", untraced", launch->reason);
    fputc('\n', out);
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const char *name = parameter_name(launch, i);
        text_print(out, "%s  argument %" PRIu32 "%s%s: ", indent, i, *name ? " " : "", name);
        print_argument(out, &launch->arguments[i]);
        fputc('\n', out);
    }
}

static json_t *sizes_json(const uint64_t *sizes, uint32_t count)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer((json_int_t)sizes[i]));
    return list;
}

static json_t *argument_json(const struct cltrail_argument *argument, const char *name)
{
    g_autofree char *bytes = argument->value ? hexadecimal(argument) : nullptr;
    bool image = argument->kind == CLTRAIL_ARGUMENT_IMAGE;
    return json_pack("{s:o, s:s, s:I, s:s*, s:I, s:I, s:o*}", "name", text_json(name), "kind",
                     cltrail_argument_kind_name(argument->kind), "size", (json_int_t)argument->size,
                     "bytes", bytes, "memory", (json_int_t)argument->memory, "offset",
                     (json_int_t)argument->offset, "extent",
                     image ? sizes_json(argument->extent, 4) : nullptr);
}

json_t *describe_launch_json(const struct cltrail_launch *launch)
{
    const struct cltrail_geometry *geometry = &launch->geometry;
    json_t *arguments = json_array(), *object = json_object();
    for (uint32_t i = 0; i < launch->argument_count; i++)
        json_array_append_new(arguments,
                              argument_json(&launch->arguments[i], parameter_name(launch, i)));
    json_object_set_new(object, "launch", json_integer((json_int_t)launch->number));
    json_object_set_new(object, "kernel", text_json(launch->name));
    json_object_set_new(object, "status", json_string(cltrail_status_name(launch->status)));
    json_object_set_new(object, "global_size",
                        sizes_json(geometry->global_size, geometry->dimensions));
    json_object_set_new(object, "local_size",
                        sizes_json(geometry->local_size, geometry->dimensions));
    json_object_set_new(object, "global_offset",
                        sizes_json(geometry->global_offset, geometry->dimensions));
    json_object_set_new(object, "arguments", arguments);
    return object;
}
