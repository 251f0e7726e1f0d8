#include "host/instrument/show.h"
#include "host/instrument/kernel.h"
#include "host/instrument/source/source.h"
#include "host/ir/program.h"

#include <stdlib.h>
#include <string.h>

struct message {
    FILE *out;
    char *data;
    size_t size;
};

static void open_message(struct message *message)
{
    message->out = open_memstream(&message->data, &message->size);
}

static struct field close_message(struct message *message)
{
    fclose(message->out);
    struct field field = {pool_text(message->data, message->size), message->size};
    free(message->data);
    return field;
}

static struct field ask(void (*answer)(struct field, FILE *), struct message *request)
{
    struct message reply;
    open_message(&reply);
    answer(close_message(request), reply.out);
    return close_message(&reply);
}

/* Stands in for a device whose compiler defines only the language's version and the constants of
 * mathematics, which sources often define for themselves if they are missing. */
static void answer_probe(GString *profile, const char *probe, const char *options)
{
    static const char constants[] =
        "^M_(E|LOG(2|10)E|LN(2|10)|PI(_[24])?|[12]_PI|2_SQRTPI|SQRT(2|1_2))(_F)?$";
    if (!profile->len) {
        const char *standard = strstr(options, "-cl-std=CL");
        int version =
            standard ? (int)(100 * g_ascii_strtod(standard + strlen("-cl-std=CL"), nullptr) + 0.5)
                     : 120;
        g_string_printf(profile,
                        "__OPENCL_VERSION__=(%d)\n__OPENCL_C_VERSION__=(%d)\n"
                        "__opencl_c_generic_address_space%s\n",
                        version, version, version >= 200 ? "=(1)" : "");
        return;
    }
    for (const char *at = probe; (at = strstr(at, "\"\n#ifdef ")); at++) {
        const char *name = g_strrstr_len(probe, at - probe, "\"") + 1;
        name = pool_text(name, (size_t)(at - name));
        if (g_regex_match_simple(constants, name, 0, 0))
            g_string_append_printf(profile, "%s=(%s)\n", name, name);
        else
            g_string_append_printf(profile, "%s\n", name);
    }
}

static struct field prepare_file(const char *path, const char *options)
{
    g_autofree char *source = nullptr;
    size_t size;
    g_autoptr(GError) error = nullptr;
    if (!g_file_get_contents(path, &source, &size, &error))
        refuse("%s", error->message);
    g_autoptr(GString) profile = g_string_new(nullptr);
    for (;;) {
        struct message request;
        open_message(&request);
        field_write(request.out, "source", source, size);
        field_write_text(request.out, "options", options);
        field_write_text(request.out, "directory", ".");
        field_write_text(request.out, "extensions", "cl_khr_fp64");
        field_write_text(request.out, "profile", profile->str);
        struct field reply = ask(prepare, &request);
        if (!field_text(reply, "probe"))
            return field_find(reply, "unit", 0);
        answer_probe(profile, field_text(reply, "probe"), options);
    }
}

int show(int argc, char **argv)
{
    struct message request;
    open_message(&request);
    g_autoptr(GString) options = g_string_new(nullptr);
    for (int i = 3; i < argc; i++) {
        if (!strcmp(argv[i], "--record-all"))
            field_write_text(request.out, "record-all", "");
        else if (!strcmp(argv[i], "--stored"))
            field_write(request.out, "stored", &(uint64_t){UINT64_MAX}, sizeof(uint64_t));
        else
            g_string_append_printf(options, " %s", argv[i]);
    }
    struct field unit = prepare_file(argv[1], options->str);
    field_write(request.out, "unit", unit.data, unit.size);
    field_write_text(request.out, "kernel", argv[2]);
    if (!strcmp(argv[0], "source")) {
        close_message(&request);
        return fputs(field_text(unit, "text"), stdout) < 0;
    }
    struct field reply = ask(instrument_kernel, &request);
    if (!strcmp(argv[0], "shadow"))
        return fputs(field_text(reply, "source"), stdout) < 0;
    struct field bytes = field_find(reply, "program", 0);
    const char *error;
    struct ir_program *program = ir_program_read(bytes.data, bytes.size, &error);
    ir_program_print(program, stdout);
    ir_program_free(program);
    return EXIT_SUCCESS;
}
