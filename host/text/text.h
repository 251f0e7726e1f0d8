/* Text from a trace, made fit for a terminal, JSON or CSV. */
#ifndef CLTRAIL_TEXT_H
#define CLTRAIL_TEXT_H

#include <glib.h>
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A copy, for g_free, that is valid UTF-8 and cannot steer a terminal: tabs become spaces, and
 * other controls (newlines too) and stray bytes become \xNN. */
char *text_safe(const char *text);

/* printf with every %s argument made safe; the format's own newlines and escapes stay. */
void text_print(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A JSON string from any bytes. */
json_t *text_json(const char *text);

/* A safe CSV field, for g_free: quoted if need be, and never a formula to a spreadsheet. */
char *text_csv(const char *text);

/* "12 B" or "3.4 MiB", for g_free. */
char *text_size(uint64_t bytes);

/* Whether `out` is a terminal that wants colour. */
bool text_colour(FILE *out);

#endif
