/* Runs clang's preprocessor, and tidies its output into text that any OpenCL compiler accepts. */
#include "host/instrument/source/source.h"

#include <gio/gio.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#define MAX_PRAGMA_EXPANSIONS 64

/* clang -E leaves macros in pragmas alone, and they will be gone when the pragma is read. Returns
 * null if the text does not come down to numbers. */
static const char *expand_pragma(const char *text, GHashTable *macros)
{
    g_autoptr(GRegex) names = g_regex_new("\\b[A-Za-z_]\\w*", G_REGEX_RAW, 0, nullptr);
    for (int i = 0; i < MAX_PRAGMA_EXPANSIONS; i++) {
        g_autoptr(GMatchInfo) match = nullptr;
        int start, end;
        if (!g_regex_match(names, text, 0, &match))
            return text;
        g_match_info_fetch_pos(match, 0, &start, &end);
        const char *body =
            g_hash_table_lookup(macros, pool_text(text + start, (size_t)(end - start)));
        if (!body)
            break;
        text = pool_format("%.*s%s%s", start, text, body, text + end);
    }
    return nullptr;
}

static void append_directive(struct preprocessed *result, const char *line, GHashTable *macros,
                             const char **file)
{
    static const char unroll[] = "#pragma unroll", define[] = "#define ";
    uint32_t number;
    const char *flags = parse_line_directive(line, &number, file);
    if (flags) {
        if (**file != '<' && g_str_has_prefix(flags, " 1"))
            g_ptr_array_add(result->files, (char *)*file);
        g_autofree char *escaped = g_strescape(*file, nullptr);
        g_string_append_printf(result->text, "#line %u \"%s\"", MAX(number, 1), escaped);
    } else if (g_str_has_prefix(line, define)) {
        const char *name = line + strlen(define), *end = name + strcspn(name, " (");
        if (*end != '(')
            g_hash_table_insert(macros, pool_text(name, (size_t)(end - name)), (char *)end);
    } else if (g_str_has_prefix(line, "#include") || g_str_has_prefix(line, "#import")) {
        const char *open = line + strcspn(line, "\"<"); /* -dI repeats these, macros expanded */
        const char *close = *open ? strchr(open + 1, *open == '<' ? '>' : '"') : nullptr;
        if (close)
            g_ptr_array_add(result->names, pool_text(open + 1, (size_t)(close - open - 1)));
    } else if (g_str_has_prefix(line, unroll)) {
        const char *count = expand_pragma(line + strlen(unroll), macros);
        if (count)
            g_string_append_printf(result->text, "%s%s", unroll, count);
    } else if (**file != '<') {
        g_string_append(result->text, line);
    }
}

static void tidy(struct preprocessed *result, char *output)
{
    g_autoptr(GHashTable) macros = g_hash_table_new(g_str_hash, g_str_equal);
    const char *file = "<stdin>";
    for (char *line; (line = strsep(&output, "\n"));) {
        size_t before = result->text->len;
        const char *first = line + strspn(line, " \t");
        if (*first == '#')
            append_directive(result, first, macros, &file);
        else
            g_string_append(result->text, line);
        if (*file == '<')
            g_string_truncate(result->text, before);
        else
            g_string_append_c(result->text, '\n');
    }
}

static char *text_of(GBytes *bytes)
{
    size_t size = g_bytes_get_size(bytes);
    return pool_text(size ? g_bytes_get_data(bytes, nullptr) : "", size);
}

static const char *first_error(char *log)
{
    for (char *line; (line = strsep(&log, "\n"));)
        if (strstr(line, "error: "))
            return line;
    return "clang failed";
}

/* A few macros can expand to gigabytes, so no more than the limit is read. */
static GBytes *exchange(GSubprocess *process, const char *input)
{
    signal(SIGPIPE, SIG_IGN); /* clang may stop at its options */
    GOutputStream *in = g_subprocess_get_stdin_pipe(process);
    g_output_stream_write_all(in, input, strlen(input), nullptr, nullptr, nullptr);
    g_output_stream_close(in, nullptr, nullptr);
    char *text = g_malloc(MAX_SOURCE_BYTES + 1);
    size_t size = 0;
    g_input_stream_read_all(g_subprocess_get_stdout_pipe(process), text, MAX_SOURCE_BYTES + 1,
                            &size, nullptr, nullptr);
    if (size > MAX_SOURCE_BYTES) {
        g_subprocess_force_exit(process);
        refuse("the preprocessed source is larger than %d MiB", MAX_SOURCE_BYTES >> 20);
    }
    return g_bytes_new_take(text, size);
}

struct preprocessed preprocess(const char *input, GPtrArray *arguments, const char *directory)
{
    const char *clang = tool_path("clang/bin/clang", CLANG_PATH);
    const char *const fixed[] = {clang,
                                 "-E",
                                 "-dD",
                                 "-dI",
                                 "-x",
                                 "cl",
                                 "-undef",
                                 "-cl-no-stdinc",
                                 "-nostdinc",
                                 "-w",
                                 "-fno-color-diagnostics",
                                 "-"};
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_ptr_array_add(command, (char *)fixed[i]);
    g_ptr_array_extend(command, arguments, nullptr, nullptr);
    g_ptr_array_add(command, nullptr);

    /* Clang reads all of its input before it writes, and its errors cannot fill a pipe. */
    int errors = memfd_create("errors", MFD_CLOEXEC);
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_take_stderr_fd(launcher, errors);
    if (g_file_test(directory, G_FILE_TEST_IS_DIR))
        g_subprocess_launcher_set_cwd(launcher, directory);
    g_autoptr(GError) error = nullptr;
    g_autoptr(GSubprocess) process =
        g_subprocess_launcher_spawnv(launcher, (const char *const *)command->pdata, &error);
    if (!process)
        refuse("cannot run %s: %s", clang, error->message);
    g_autoptr(GBytes) out = exchange(process, input);

    struct preprocessed result = {g_string_new(nullptr), g_ptr_array_new(), g_ptr_array_new(),
                                  nullptr};
    tidy(&result, text_of(out));
    if (!g_subprocess_wait_check(process, nullptr, nullptr)) {
        g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(errors, false, nullptr);
        g_autoptr(GBytes) log = file ? g_mapped_file_get_bytes(file) : g_bytes_new(nullptr, 0);
        result.error = first_error(text_of(log));
    }
    return result;
}
