#include "host/text/text.h"

#include <printf.h>
#include <string.h>
#include <unistd.h>

static bool steers_terminal(gunichar character)
{
    bool reorders_text = (character >= 0x202a && character <= 0x202e) ||
                         (character >= 0x2066 && character <= 0x2069);
    return reorders_text || g_unichar_iscntrl(character);
}

char *text_safe(const char *text)
{
    GString *safe = g_string_new(nullptr);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        bool valid = character < (gunichar)-2;
        const char *next = valid ? g_utf8_next_char(text) : text + 1;
        if (character == '\t')
            g_string_append_c(safe, ' ');
        else if (valid && !steers_terminal(character))
            g_string_append_len(safe, text, next - text);
        else
            for (; text < next; text++)
                g_string_append_printf(safe, "\\x%02x", (unsigned char)*text);
        text = next;
    }
    return g_string_free(safe, FALSE);
}

static void skip_argument(int type, va_list *arguments)
{
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in the type that they read
    if (type == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE))
        (void)va_arg(*arguments, long double);
    else if (type == PA_DOUBLE)
        (void)va_arg(*arguments, double);
    else if (type == PA_STRING || type == PA_POINTER)
        (void)va_arg(*arguments, void *);
    else if (type & (PA_FLAG_LONG | PA_FLAG_LONG_LONG))
        (void)va_arg(*arguments, long long);
    else
        (void)va_arg(*arguments, int);
    // NOLINTEND(bugprone-branch-clone)
}

/* Pads and cuts by characters, where printf would go by bytes. */
static void print_string(FILE *out, const char *conversion, va_list *arguments)
{
    const char *at = conversion + 1;
    bool left = *at == '-';
    at += left;
    long width = *at == '*' ? va_arg(*arguments, int) : strtol(at, nullptr, 10);
    at += strspn(at, "*0123456789");
    long precision = *at != '.'     ? -1
                     : at[1] == '*' ? va_arg(*arguments, int)
                                    : strtol(at + 1, nullptr, 10);
    const char *text = va_arg(*arguments, const char *);
    g_autofree char *cut = precision >= 0 ? g_strndup(text, (size_t)precision) : nullptr;
    const char *end;
    if (cut && strlen(text) > (size_t)precision && !g_utf8_validate(cut, -1, &end) &&
        g_utf8_get_char_validated(end, -1) == (gunichar)-2)
        cut[end - cut] = '\0';
    g_autofree char *safe = text_safe(cut ? cut : text);
    int padding = (int)MAX(labs(width) - g_utf8_strlen(safe, -1), 0);
    left |= width < 0;
    fprintf(out, "%*s%s%*s", left ? 0 : padding, "", safe, left ? padding : 0, "");
}

static void print_other(FILE *out, const char *conversion, va_list *arguments)
{
    va_list copy;
    va_copy(copy, *arguments);
    vfprintf(out, conversion, copy);
    va_end(copy);
    int types[3]; /* a width, a precision and the value */
    size_t count = parse_printf_format(conversion, G_N_ELEMENTS(types), types);
    for (size_t i = 0; i < MIN(count, G_N_ELEMENTS(types)); i++)
        skip_argument(types[i], arguments);
}

void text_print(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *percent; (percent = strchr(format, '%'));) {
        fwrite(format, 1, (size_t)(percent - format), out);
        format = percent + 2 + strspn(percent + 1, "-+ #'0123456789.*hlLzjt");
        g_autofree char *conversion = g_strndup(percent, (size_t)(format - percent));
        if (format[-1] == 's')
            print_string(out, conversion, &arguments);
        else
            print_other(out, conversion, &arguments);
    }
    fputs(format, out);
    va_end(arguments);
}

json_t *text_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

char *text_csv(const char *text)
{
    g_autofree char *safe = text_safe(text);
    GString *field = g_string_new(safe);
    if (*safe && strchr("=+-@", *safe))
        g_string_prepend_c(field, '\'');
    if (strpbrk(safe, ",\"")) {
        g_string_replace(field, "\"", "\"\"", 0);
        g_string_prepend_c(field, '"');
        g_string_append_c(field, '"');
    }
    return g_string_free(field, FALSE);
}

char *text_size(uint64_t bytes)
{
    if (bytes < 1024)
        return g_strdup_printf("%d B", (int)bytes);
    const char *prefix = "KMGTPE";
    double size = (double)bytes / 1024;
    while (size >= 1024) {
        size /= 1024;
        prefix++;
    }
    return g_strdup_printf("%.1f %ciB", size, *prefix);
}

bool text_colour(FILE *out)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(fileno(out)) && !(refusal && *refusal) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}
