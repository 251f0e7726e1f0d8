/* Sites name lines as #line directives number them, so the text that a trace keeps is rearranged to
 * match: each line goes to the file and position that it claims. */
#include "host/instrument/source/source.h"

#include <string.h>

#define MAX_LISTED_LINE 2000000

struct listing {
    GPtrArray *names;
    GHashTable *lines; /* by name, an array of strings with gaps */
};

struct listing *listing_new(void)
{
    struct listing *listing = POOL_NEW(struct listing, 1);
    *listing = (struct listing){g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    return listing;
}

static void place_line(struct listing *listing, const char *name, uint32_t number, char *text)
{
    GPtrArray *lines = g_hash_table_lookup(listing->lines, name);
    if (!lines) {
        g_ptr_array_add(listing->names, (char *)name);
        g_hash_table_insert(listing->lines, (char *)name, lines = g_ptr_array_new());
    }
    if (number == 0 || number > MAX_LISTED_LINE)
        return;
    if (lines->len < number)
        g_ptr_array_set_size(lines, (int)number);
    const char *earlier = lines->pdata[number - 1];
    if (!earlier || *text)
        lines->pdata[number - 1] = text;
}

void listing_add(struct listing *listing, const char *name, const char *text, size_t size)
{
    char *rest = pool_text(text, size);
    rest += strspn(rest, "\xef\xbb\xbf") == 3 ? 3 : 0;
    for (uint32_t number = 1; *rest;) {
        char *line = rest;
        size_t length = strcspn(line, "\r\n");
        rest +=
            length + (line[length] != '\0') + (line[length] == '\r' && line[length + 1] == '\n');
        line[length] = '\0';
        if (!parse_line_directive(line + strspn(line, " \t"), &number, &name))
            place_line(listing, name, number++, line);
    }
}

void listing_write(const struct listing *listing, FILE *out)
{
    for (size_t i = 0; i < listing->names->len; i++) {
        const GPtrArray *lines = g_hash_table_lookup(listing->lines, listing->names->pdata[i]);
        g_autoptr(GString) text = g_string_new(nullptr);
        for (size_t n = 0; n < lines->len; n++)
            g_string_append_c(g_string_append(text, lines->pdata[n] ? lines->pdata[n] : ""), '\n');
        field_write_text(out, "name", listing->names->pdata[i]);
        field_write(out, "text", text->str, text->len);
    }
}
