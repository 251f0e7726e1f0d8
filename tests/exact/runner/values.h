/* The words of a directive, and the typed values that they describe. */
#ifndef RUNNER_VALUES_H
#define RUNNER_VALUES_H

#include <stddef.h>
#include <stdint.h>

struct type {
    const char *name;
    size_t size;
    enum { SIGNED, UNSIGNED, FLOATING } kind;
};

/* Takes the next word from `*line`, or returns null at its end. */
char *next_word(char **line);
/* The same, but a missing word is an error that names `what`. */
char *required_word(char **line, const char *what);

/* Reads up to three comma-separated sizes, and returns how many there were. */
unsigned parse_sizes(const char *text, size_t sizes[3]);

const struct type *type_named(const char *name);
/* Stores comma-separated values one after the other, and returns how many there were. */
size_t values_parse(const struct type *type, const char *list, void *values, size_t capacity);
/* Fills `values` as the rest of the line says; see main.c. */
void values_fill(const struct type *type, char *line, uint64_t seed, void *values, size_t count);
void values_print(const struct type *type, const void *values, size_t count);

#endif
