/* Shows the summary's lists as tables, in text and in HTML. */
#ifndef CLTRAIL_TIMELINE_TABLES_H
#define CLTRAIL_TIMELINE_TABLES_H

#include <jansson.h>
#include <stdio.h>

enum { TABLE_COLUMNS = 10 };

/* For g_free. The value is never JSON's null. */
typedef char *cell_format(const json_t *value);

struct column {
    const char *key, *heading;
    cell_format *format;
};

/* A column with nothing in it is left out, and so is a table with no rows. */
struct table {
    const char *key, *title;
    size_t rows_in_text;
    struct column columns[TABLE_COLUMNS];
};

extern const struct table timeline_tables[]; /* ends with a null key */
extern const struct table phase_table;

void table_print(const struct table *table, const json_t *rows, bool several_processes, FILE *out);
void table_write_html(const struct table *table, const json_t *rows, bool several_processes,
                      FILE *out);

/* "1.25 ms", for g_free. */
char *duration_text(double ns);

#endif
