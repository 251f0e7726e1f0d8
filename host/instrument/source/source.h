/* From the app's source and options to a unit: preprocessed text in which only the device
 * compiler's own macros are left. */
#ifndef CLTRAIL_INSTRUMENT_SOURCE_H
#define CLTRAIL_INSTRUMENT_SOURCE_H

#include "cltrail/events.h"
#include "host/instrument/job.h"

/* options.c */
struct build_options {
    GPtrArray *preprocessor; /* -D, -U and -I, each in one piece */
    GString *kept;           /* the rest, for the shadow build */
    bool has_quoted_macro;
    bool single_precision_constants;
};

/* Vendors differ on whether the quotes of -DNAME="..." belong to the value. */
struct build_options options_split(const char *options, bool keep_macro_quotes);

/* profile.c: the macros that a source tests, and what the device's compiler makes of them. */
struct profile *profile_new(const char *probe_output);
void profile_scan(struct profile *profile, const char *text, size_t size);
void profile_note_option(struct profile *profile, const char *option);
const char *profile_probe(const struct profile *profile); /* null if nothing is missing */
/* If the missing names look like the app's own, guesses that the device defines none of them. */
void profile_write_guess(const struct profile *profile, FILE *reply);
const char *profile_prelude(const struct profile *profile);
const char *profile_value(const struct profile *profile, const char *name); /* null if undefined */

/* preprocess.c */
struct preprocessed {
    GString *text;
    GPtrArray *files;  /* the paths that were included */
    GPtrArray *names;  /* as #include spelt them */
    const char *error; /* clang's first, or null */
};

struct preprocessed preprocess(const char *input, GPtrArray *arguments, const char *directory);

/* prepare.c: answers `prepare`. */
void prepare(struct field request, FILE *reply);

/* unit.c */
struct unit {
    const char *text;
    size_t size;
    const char *clang_arguments; /* one per line */
    const char *shadow_options;
    unsigned address_bits;
    struct field sources;
    GArray *lines;
};

struct unit *unit_read(struct field message);
struct cltrail_place unit_place(const struct unit *unit, size_t offset);

/* Skips white space and directives. */
size_t unit_skip_space(const struct unit *unit, size_t offset);
size_t unit_token_end(const struct unit *unit, size_t offset);

/* The offset of the first `wanted` from here on that is outside brackets and literals. */
size_t unit_find(const struct unit *unit, size_t offset, char wanted);

/* Text for people, on one line and of bounded length. */
const char *unit_excerpt(const struct unit *unit, size_t start, size_t end);

/* Parses `#line N "FILE"` or `# N "FILE"`; *file stays if it names none. Returns the rest of the
 * line, or null if it is no such directive. */
const char *parse_line_directive(const char *line, uint32_t *number, const char **file);

/* listing.c: the user's text, laid out by the files and lines that sites name. */
struct listing *listing_new(void);
void listing_add(struct listing *listing, const char *name, const char *text, size_t size);
void listing_write(const struct listing *listing, FILE *out);

#endif
