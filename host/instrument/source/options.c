/* Splits a string of OpenCL build options. It is not a shell's syntax: only double quotes group,
 * and a backslash escapes only a quote or a space. */
#include "host/instrument/source/source.h"

#include <string.h>

#define SPACES " \t\r\n\f\v"

struct word {
    const char *raw, *unquoted;
};

static bool next_word(const char **cursor, struct word *word)
{
    const char *at = *cursor + strspn(*cursor, SPACES), *start = at;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (bool quoted = false; *at && (quoted || !strchr(SPACES, *at)); at++) {
        if (*at == '\\' && (at[1] == '"' || at[1] == ' '))
            g_string_append_c(text, *++at);
        else if (*at == '"')
            quoted = !quoted;
        else
            g_string_append_c(text, *at);
    }
    *word = (struct word){pool_text(start, (size_t)(at - start)), pool_text(text->str, text->len)};
    *cursor = at;
    return at > start;
}

struct build_options options_split(const char *options, bool keep_macro_quotes)
{
    struct build_options result = {.preprocessor = g_ptr_array_new(), .kept = g_string_new("-w")};
    for (struct word word; next_word(&options, &word);) {
        const char *flag = word.unquoted;
        bool includes = !strcmp(flag, "-include");
        if (includes || (flag[0] == '-' && flag[1] && strchr("DUI", flag[1]))) {
            struct word value = {word.raw + 2, flag + 2};
            if ((includes || !flag[2]) && !next_word(&options, &value))
                refuse("the build option %s lacks its value", flag);
            bool quoted = flag[1] == 'D' && strstr(value.raw, "=\"");
            result.has_quoted_macro |= quoted;
            g_ptr_array_add(result.preprocessor,
                            pool_format("%.*s%s", includes ? 8 : 2, flag,
                                        quoted && keep_macro_quotes ? value.raw : value.unquoted));
        } else if (strcmp(flag, "-w") != 0 && !g_str_has_prefix(flag, "-Werror")) {
            result.single_precision_constants |= !strcmp(flag, "-cl-single-precision-constant");
            g_string_append_printf(result.kept, " %s", word.raw);
        }
    }
    return result;
}
