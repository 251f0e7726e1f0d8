/* Numbers, places and sites as people read them. */
#ifndef CLTRAIL_REPORT_WORDS_H
#define CLTRAIL_REPORT_WORDS_H

#include "host/analysis/profile.h"
#include "host/text/text.h"

/* Returned by value, so that `words_count(n).text` can be an argument of printf. */
struct words {
    char text[96];
};

struct words words_count(double count);   /* 812, 4,096, 6.3 M */
struct words words_decimal(double value); /* 4, 2.1, 17, 0.25 */
struct words words_bytes(double bytes);
struct words words_percent(double share); /* never rounded to 0% or 100% */
struct words words_time(double nanoseconds);
struct words words_sizes(const uint64_t sizes[3], uint32_t dimensions); /* 16x16 */

/* "1 launch", "2 launches". */
struct words words_of(double count, const char *one, const char *many);

/* The file's last component, cut if it is long, and the line. */
struct words words_place(struct cltrail_place place);

/* A site for a table, with its expression, cut or padded to fit: "load in[i - 1]". */
enum { CELL_COLUMNS = 30 };
struct words words_cell(const struct cltrail_kernel *kernel, uint32_t site, uint32_t object);

/* The rest are for g_free, and hold text from the trace as it is. */

/* Without its indentation, and cut if it is very long. */
char *words_source_line(const struct cltrail_kernel *kernel, struct cltrail_place place);

/* "store to `out`", "loop `i < n`". */
char *words_site(const struct cltrail_kernel *kernel, uint32_t site, uint32_t object);

/* What its work-items did, without verdict: "consecutive", "taken 40%". */
char *words_pattern(const struct model *model, const struct cltrail_kernel *kernel,
                    const struct tally *tally);

/* "`cltrail ARGUMENTS TRACE`" without the quotes, fit to paste into a shell. */
char *words_command(const char *trace_path, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *words_shell(const char *word);

/* How much of a kernel the figures rest on, or null if on all of it. */
char *words_coverage(const struct kernel_profile *kernel);

/* "scaled up from 10% of the work, error 2% at 95% confidence". The error may be NAN. */
struct words words_scaled(double coverage, double error);

/* Lists the first few kernels that have no events, with their reasons. */
void print_untraced(FILE *out, const char *heading, const struct workload *workload);

/* Escape sequences, which are empty unless the stream wants colour. */
enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_BAD, STYLE_GOOD };
void print_style(FILE *out, enum style style);

/* Prints safely, after `indent` spaces and `label`, breaking lines between words. */
void print_wrapped(FILE *out, int indent, const char *label, const char *text);

#endif
