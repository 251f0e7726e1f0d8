/* Writes a trace's kernels in other tools' formats. Errors are left in the stream, for ferror. */
#ifndef CLTRAIL_EXPORT_H
#define CLTRAIL_EXPORT_H

#include "host/analysis/profile.h"

#include <stdio.h>

/* Where the other tool is to find the source files. `directory` may be null. */
struct source_paths *source_paths_new(const char *directory);
void source_paths_free(struct source_paths *paths);

/* A path that holds the traced text: the file's own if it still does, and otherwise that of a copy
 * made in the directory. With no directory, the name as it is. Never holds a line break.
 * It lasts as long as `paths`. */
const char *source_path(struct source_paths *paths, const struct cltrail_kernel *kernel,
                        const char *file);

/* The first failure to write a copy, or null. */
const char *source_paths_error(const struct source_paths *paths);

void export_callgrind(const struct profile *profile, struct source_paths *paths, FILE *out);
void export_lcov(const struct profile *profile, struct source_paths *paths, FILE *out);

/* Dinero's extended din: each access outside local memory, in the order that `cache` uses. */
void export_din(struct cltrail_trace *trace, const struct scope *scope, FILE *out);

#endif
