/* A preprocessed unit: its lines, and the little lexing that libclang's cursors leave to us. */
#include "host/instrument/source/source.h"

#include <stdlib.h>
#include <string.h>

#define MAX_EXCERPT 200

struct line {
    size_t offset;
    struct cltrail_place place;
};

const char *parse_line_directive(const char *line, uint32_t *number, const char **file)
{
    if (*line != '#')
        return nullptr;
    line += 1 + strspn(line + 1, " \t");
    line += g_str_has_prefix(line, "line") ? strlen("line") : 0;
    line += strspn(line, " \t");
    if (!g_ascii_isdigit(*line))
        return nullptr;
    char *rest;
    *number = (uint32_t)strtoul(line, &rest, 10);
    const char *open = rest + strspn(rest, " \t"), *close = open + 1;
    if (*open != '"')
        return rest;
    while (*close && *close != '"' && *close != '\n')
        close += close[0] == '\\' && close[1] ? 2 : 1;
    g_autofree char *name = g_strcompress(pool_text(open + 1, (size_t)(close - open - 1)));
    *file = pool_text(name, strlen(name));
    return close + (*close == '"');
}

struct unit *unit_read(struct field message)
{
    struct unit *unit = POOL_NEW(struct unit, 1);
    *unit = (struct unit){.text = field_text(message, "text"),
                          .clang_arguments = field_text(message, "clang-arguments"),
                          .shadow_options = field_text(message, "shadow-options"),
                          .sources = field_find(message, "sources", 0),
                          .lines = g_array_new(false, false, sizeof(struct line))};
    if (!unit->text || !unit->clang_arguments || !unit->shadow_options || !unit->sources.data)
        refuse("the request holds a damaged unit");
    unit->size = strlen(unit->text);
    unit->address_bits = strstr(unit->clang_arguments, "spir64") ? 64 : 32;
    struct line line = {.place = {"", 1}};
    for (; line.offset <= unit->size; line.offset += strcspn(unit->text + line.offset, "\n") + 1) {
        g_array_append_val(unit->lines, line);
        if (!parse_line_directive(unit->text + line.offset, &line.place.line, &line.place.file))
            line.place.line++;
    }
    return unit;
}

struct cltrail_place unit_place(const struct unit *unit, size_t offset)
{
    const struct line *lines = &g_array_index(unit->lines, struct line, 0);
    size_t low = 0, high = unit->lines->len;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(lines[middle].offset <= offset ? &low : &high) = middle;
    }
    return lines[low].place;
}

size_t unit_skip_space(const struct unit *unit, size_t offset)
{
    while (g_ascii_isspace(unit->text[offset]) || unit->text[offset] == '#')
        offset += unit->text[offset] == '#' ? strcspn(unit->text + offset, "\n") : 1;
    return offset;
}

static bool is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* A word, a literal, or else one character. */
size_t unit_token_end(const struct unit *unit, size_t offset)
{
    const char *text = unit->text;
    char first = text[offset];
    size_t end = offset + (first != '\0');
    if (first == '"' || first == '\'') {
        while (text[end] && text[end] != first)
            end += text[end] == '\\' && text[end + 1] ? 2 : 1;
        return end + (text[end] != '\0');
    }
    while (is_word(first) && is_word(text[end]))
        end++;
    return end;
}

size_t unit_find(const struct unit *unit, size_t offset, char wanted)
{
    for (long depth = 0;; offset = unit_token_end(unit, offset)) {
        offset = unit_skip_space(unit, offset);
        char c = unit->text[offset];
        if (!c || (c == wanted && depth == 0))
            return offset;
        depth += (strchr("([{", c) != nullptr) - (strchr(")]}", c) != nullptr);
    }
}

const char *unit_excerpt(const struct unit *unit, size_t start, size_t end)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    while (start < end && text->len < MAX_EXCERPT) {
        size_t token = unit_skip_space(unit, start);
        if (token > start && text->len)
            g_string_append_c(text, ' ');
        start = unit_token_end(unit, token);
        g_string_append_len(text, unit->text + token, (gssize)MIN(start - token, MAX_EXCERPT));
    }
    return pool_format("%s%s", text->str, start < end ? "..." : "");
}
