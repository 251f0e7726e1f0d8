/* Our preprocessor must take the same side of each #if as the device's compiler. So the names that
 * a source tests are found here, asked of that compiler through a probe kernel, and then defined
 * for ours. */
#include "host/format/instrument_protocol.h"
#include "host/instrument/source/source.h"

#include <string.h>

struct profile {
    GHashTable *answers;  /* name to value in parentheses, or to null if undefined */
    GHashTable *tested;   /* names in conditions */
    GHashTable *bodies;   /* macro to the text of all its definitions */
    GHashTable *app_sets; /* macros that the app defines before any test, whatever the device */
    bool scanned;
};

/* These decide how the source is parsed. */
static const char *const always_tested[] = {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__",
                                            "__opencl_c_generic_address_space"};

static GHashTable *new_table(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

struct profile *profile_new(const char *probe_output)
{
    struct profile *profile = POOL_NEW(struct profile, 1);
    *profile = (struct profile){new_table(), new_table(), new_table(), new_table(), false};
    for (const char *line = probe_output, *end; (end = strchr(line, '\n')); line = end + 1) {
        char *name = pool_text(line, (size_t)(end - line)), *value = strchr(name, '=');
        if (value)
            *value++ = '\0';
        g_hash_table_insert(profile->answers, name, value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(always_tested); i++)
        g_hash_table_add(profile->tested, (char *)always_tested[i]);
    return profile;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_')
        length++;
    return length;
}

static bool is_preprocessor_word(const char *name)
{
    static const char *const words[] = {"defined",     "__FILE__",     "__LINE__",
                                        "__COUNTER__", "__VA_ARGS__",  "__VA_OPT__",
                                        "_Pragma",     "CLTRAIL_MARK", nullptr};
    return g_strv_contains(words, name) || g_str_has_prefix(name, "__has_") ||
           g_str_has_prefix(name, "__is_");
}

/* Adds the names in an expression. `__has_builtin(x)` and its like count as one name. */
static void add_names(GHashTable *names, GPtrArray *added, const char *text)
{
    while (*text) {
        size_t length = name_length(text);
        char *name = length && !g_ascii_isdigit(*text) ? pool_text(text, length) : nullptr;
        text += MAX(length, 1);
        if (name && g_str_has_prefix(name, "__has_") && !g_str_has_prefix(name, "__has_include")) {
            const char *argument = text + strspn(text, "( \t");
            size_t argument_length = text[strspn(text, " \t")] == '(' ? name_length(argument) : 0;
            name = argument_length ? pool_format("%s(%.*s)", name, (int)argument_length, argument)
                                   : nullptr;
            text = argument + argument_length;
        } else if (name && is_preprocessor_word(name)) {
            name = nullptr;
        }
        if (name && g_hash_table_add(names, name) && added)
            g_ptr_array_add(added, name);
    }
}

static void add_definition(struct profile *profile, const char *text, bool unconditional)
{
    char *name = pool_text(text, name_length(text));
    GString *body = g_hash_table_lookup(profile->bodies, name);
    if (!body)
        g_hash_table_insert(profile->bodies, name, body = g_string_new(nullptr));
    g_string_append_printf(body, " %s", text + strlen(name));
    if (unconditional && !g_hash_table_contains(profile->tested, name))
        g_hash_table_add(profile->app_sets, name);
}

void profile_note_option(struct profile *profile, const char *option)
{
    if (option[1] == 'D' || option[1] == 'U')
        add_definition(profile, option + 2, true);
}

/* Joins continued lines, drops comments and the insides of literals, and ends lines with \n. */
static GString *logical_lines(const char *text, size_t size)
{
    g_autoptr(GString) joined = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++) {
        char c = text[i] == '\r' ? '\n' : text[i];
        i += text[i] == '\r' && i + 1 < size && text[i + 1] == '\n';
        if (c == '\n' && joined->len && joined->str[joined->len - 1] == '\\')
            g_string_truncate(joined, joined->len - 1);
        else
            g_string_append_c(joined, c ? c : ' ');
    }
    GString *lines = g_string_sized_new(size);
    for (const char *at = joined->str; *at;) {
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
            g_string_append_c(lines, ' ');
        } else if (*at == '"' || *at == '\'') {
            char quote = *at++;
            while (*at && *at != quote && *at != '\n')
                at += at[0] == '\\' && at[1] ? 2 : 1;
            at += *at == quote;
        } else {
            g_string_append_c(lines, *at++);
        }
    }
    return lines;
}

void profile_scan(struct profile *profile, const char *text, size_t size)
{
    g_autoptr(GString) lines = logical_lines(text, size);
    /* Nothing is unconditional in an included file, or after one. */
    int depth = profile->scanned ? G_MAXINT / 2 : 0;
    profile->scanned = true;
    char *rest = lines->str;
    for (char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t\xef\xbb\xbf");
        if (*line != '#')
            continue;
        line += 1 + strspn(line + 1, " \t");
        const char *operand = line + name_length(line);
        operand += strspn(operand, " \t");
        if (g_str_has_prefix(line, "if") || g_str_has_prefix(line, "elif"))
            add_names(profile->tested, nullptr, operand);
        if (g_str_has_prefix(line, "define"))
            add_definition(profile, operand, depth == 0);
        depth += g_str_has_prefix(line, "if") + g_str_has_prefix(line, "include");
        depth -= g_str_has_prefix(line, "endif");
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The tested names, and those in the definitions of tested macros, that the device could define. */
static GPtrArray *device_names(const struct profile *profile)
{
    g_autoptr(GHashTable) seen = new_table();
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    GHashTableIter tested;
    g_hash_table_iter_init(&tested, profile->tested);
    for (void *name; g_hash_table_iter_next(&tested, &name, nullptr);)
        add_names(seen, reached, name);
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < reached->len; i++) {
        GString *body = g_hash_table_lookup(profile->bodies, reached->pdata[i]);
        if (body)
            add_names(seen, reached, body->str);
        if (!g_hash_table_contains(profile->app_sets, reached->pdata[i]))
            g_ptr_array_add(names, reached->pdata[i]);
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

static GPtrArray *unanswered_names(const struct profile *profile)
{
    enum { MOST_NAMES = 600 }; /* so that the answers fit; the others wait for the next probe */
    g_autoptr(GPtrArray) names = device_names(profile);
    GPtrArray *unanswered = g_ptr_array_new();
    for (size_t i = 0; i < names->len && unanswered->len < MOST_NAMES; i++)
        if (!g_hash_table_contains(profile->answers, names->pdata[i]))
            g_ptr_array_add(unanswered, names->pdata[i]);
    return unanswered;
}

void profile_write_guess(const struct profile *profile, FILE *reply)
{
    g_autoptr(GPtrArray) names = unanswered_names(profile);
    g_autoptr(GString) test = g_string_new("#if 1");
    g_autoptr(GString) guess = g_string_new(nullptr);
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (name[0] == '_' || g_str_has_prefix(name, "cl_"))
            return;
        g_string_append_printf(test, " && !defined %s", name);
        g_string_append_printf(guess, "%s\n", name);
    }
    g_string_append(test, "\n#error " GUESS_IS_RIGHT "\n#else\n#error\n#endif\n");
    field_write_text(reply, "guess", guess->str);
    field_write_text(reply, "guess-test", test->str);
}

const char *profile_probe(const struct profile *profile)
{
    g_autoptr(GPtrArray) names = unanswered_names(profile);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_string_append_printf(text, "\"%s\"\n#ifdef %.*s\n", name, (int)name_length(name), name);
        if (strchr(name, '('))
            g_string_append_printf(text, "#if %s\n\"=(1)\"\n#endif\n", name);
        else
            g_string_append_printf(text, "\"=\" CT_EXPAND((%s))\n", name);
        g_string_append(text, "#endif\n\"\\n\"\n");
    }
    if (!text->len)
        return nullptr;
    return pool_format("#define CT_QUOTE(x) #x\n"
                       "#define CT_EXPAND(x) CT_QUOTE(x)\n"
                       "__constant char ct_text[] =\n%s;\n"
                       "__kernel void ct_probe(__global char *ct_out)\n"
                       "{\n"
                       "    for (int ct_i = 0; ct_i < (int)sizeof ct_text && ct_i < %d; ct_i++)\n"
                       "        ct_out[ct_i] = ct_text[ct_i];\n"
                       "}\n",
                       text->str, PROBE_OUTPUT_BYTES);
}

const char *profile_value(const struct profile *profile, const char *name)
{
    const char *value = g_hash_table_lookup(profile->answers, name);
    return value && strlen(value) >= 2 ? pool_text(value + 1, strlen(value) - 2) : nullptr;
}

const char *profile_prelude(const struct profile *profile)
{
    g_autoptr(GRegex) integer =
        g_regex_new("^([-+*/()<>|~ ]|(0[xX][0-9a-fA-F]++|[0-9]++)[uUlL]*+)*+$", 0, 0, nullptr);
    g_autoptr(GPtrArray) names = device_names(profile);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i], *value = profile_value(profile, name);
        const char *word = pool_text(name, name_length(name));
        g_string_append_printf(text, "#undef %s\n", word);
        if (strchr(name, '(')) {
            const char *argument = name + strlen(word) + 1;
            g_string_append_printf(text, "#define %s(x) ct%s_##x\n#define ct%s_%.*s %d\n", word,
                                   word, word, (int)name_length(argument), argument,
                                   value != nullptr);
        } else if (value) {
            /* Anything but an integer is left for the device's compiler to expand. */
            g_string_append_printf(text, "#define %s %s\n", name,
                                   g_regex_match(integer, value, 0, nullptr) ? value : name);
        }
    }
    return pool_text(text->str, text->len);
}
