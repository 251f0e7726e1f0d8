#include "tests/exact/runner/values.h"

#include "examples/app/app.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct type types[] = {
    {"char", 1, SIGNED},    {"uchar", 1, UNSIGNED},  {"short", 2, SIGNED}, {"ushort", 2, UNSIGNED},
    {"int", 4, SIGNED},     {"uint", 4, UNSIGNED},   {"long", 8, SIGNED},  {"ulong", 8, UNSIGNED},
    {"float", 4, FLOATING}, {"double", 8, FLOATING},
};

char *next_word(char **line)
{
    return strtok_r(*line, " \t", line);
}

char *required_word(char **line, const char *what)
{
    char *word = next_word(line);
    if (!word)
        app_fail("a directive lacks its %s", what);
    return word;
}

const struct type *type_named(const char *name)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (!strcmp(types[i].name, name))
            return &types[i];
    app_fail("no type is called %s", name);
}

/* A long double holds every value of every type exactly. Hosts are little-endian. */
static void store(const struct type *type, void *values, size_t index, long double value)
{
    if (type->kind != FLOATING) {
        uint64_t bits = value < 0 ? (uint64_t)(int64_t)floorl(value) : (uint64_t)value;
        memcpy((char *)values + index * type->size, &bits, type->size);
    } else if (type->size == sizeof(float)) {
        ((float *)values)[index] = (float)value;
    } else {
        ((double *)values)[index] = (double)value;
    }
}

static long double load(const struct type *type, const void *values, size_t index)
{
    if (type->kind == FLOATING)
        return type->size == sizeof(float) ? ((const float *)values)[index]
                                           : ((const double *)values)[index];
    uint64_t bits = 0;
    size_t spare_bits = 64 - 8 * type->size;
    memcpy(&bits, (const char *)values + index * type->size, type->size);
    if (type->kind == SIGNED)
        return (int64_t)(bits << spare_bits) >> spare_bits;
    return bits;
}

size_t values_parse(const struct type *type, const char *list, void *values, size_t capacity)
{
    for (size_t count = 0; count < capacity;) {
        char *end;
        store(type, values, count++, strtold(list, &end));
        if (end == list || (*end && *end != ','))
            app_fail("%s is not a list of numbers", list);
        if (!*end)
            return count;
        list = end + 1;
    }
    app_fail("too many values at %s", list);
}

unsigned parse_sizes(const char *text, size_t sizes[3])
{
    return (unsigned)values_parse(type_named("ulong"), text, sizes, 3);
}

static void fill_permutation(const struct type *type, uint64_t seed, void *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = app_random(&seed) % (i + 1);
        store(type, values, i, load(type, values, other));
        store(type, values, other, i);
    }
}

static void fill_random(const struct type *type, char *line, bool summed, uint64_t seed,
                        void *values, size_t count)
{
    long double low = strtold(required_word(&line, "lowest value"), nullptr);
    long double high = strtold(required_word(&line, "highest value"), nullptr);
    long double span = high - low + (type->kind != FLOATING);
    long double sum = 0;
    for (size_t i = 0; i < count; i++) {
        long double value = low + span * app_random_fraction(&seed);
        store(type, values, i, summed ? sum : value);
        sum += type->kind == FLOATING ? value : floorl(value);
    }
}

void values_fill(const struct type *type, char *line, uint64_t seed, void *values, size_t count)
{
    const char *how = next_word(&line);
    if (!how)
        return;
    if (!strcmp(how, "random") || !strcmp(how, "ascending")) {
        fill_random(type, line, !strcmp(how, "ascending"), seed, values, count);
    } else if (!strcmp(how, "permutation")) {
        fill_permutation(type, seed, values, count);
    } else if (!strcmp(how, "iota")) {
        for (size_t i = 0; i < count; i++)
            store(type, values, i, i);
    } else if (!strcmp(how, "bits")) {
        for (size_t i = 0; i < count; i++)
            store(type, values, i, app_random(&seed));
    } else {
        size_t given = values_parse(type, how, values, count);
        for (size_t i = given; i < count; i++)
            store(type, values, i, load(type, values, i - given));
    }
}

void values_print(const struct type *type, const void *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf(" %.20Lg", load(type, values, i));
}
