#include "host/format/options.h"

#include <fnmatch.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MIN_BUFFER_BYTES = 4096 };

/* Each parser returns null, or what it expected. */

static bool skip(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

static bool read_whole(const char **text, uint64_t *value)
{
    const char *start = *text;
    uint64_t sum = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        if (ckd_mul(&sum, sum, 10) || __builtin_add_overflow(sum, **text - '0', &sum))
            return false;
    if (*text > start)
        *value = sum;
    return *text > start;
}

/* Not strtod, which follows the app's locale. */
static bool read_decimal(const char **text, double *value)
{
    uint64_t whole;
    if (!read_whole(text, &whole))
        return false;
    *value = (double)whole;
    if (!skip(text, "."))
        return true;
    for (double scale = 10; **text >= '0' && **text <= '9'; ++*text, scale *= 10)
        *value += (**text - '0') / scale;
    return true;
}

bool options_parse_size(const char *text, uint64_t *bytes)
{
    double value;
    if (!read_decimal(&text, &value))
        return false;
    static const char units[] = "KkMmGgTt";
    const char *unit = *text ? strchr(units, *text) : nullptr;
    if (unit) {
        value *= (double)((uint64_t)1024 << 10 * ((unit - units) / 2));
        text++;
    }
    if (*text && strcasecmp(text, "B") != 0 && (!unit || strcasecmp(text, "iB") != 0))
        return false;
    if (value >= 0x1p62)
        return false;
    *bytes = (uint64_t)value;
    return true;
}

static const char *parse_text(const char *text, const char **value)
{
    *value = text;
    return nullptr;
}

static const char *parse_switch(const char *text, bool *value)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (!strcasecmp(text, words[i])) {
            *value = i % 2;
            return nullptr;
        }
    }
    return "0 or 1";
}

static const char *parse_level(const char *text, bool *api_only)
{
    *api_only = !strcmp(text, "api");
    return *api_only || !strcmp(text, "all") ? nullptr : "all or api";
}

static const char *parse_buffer(const char *text, uint64_t *value)
{
    uint64_t bytes;
    if (!options_parse_size(text, &bytes) || bytes < MIN_BUFFER_BYTES)
        return "a size of at least 4K, such as 64M";
    *value = bytes;
    return nullptr;
}

static bool skip_key(const char **text, const char *key)
{
    const char *after = *text;
    if (!skip(&after, key) || !(skip(&after, "=") || skip(&after, ":")))
        return false;
    *text = after;
    return true;
}

static bool read_range(const char **text, struct sampling *sampling)
{
    if (!read_whole(text, &sampling->first_launch))
        return false;
    if (!skip(text, "-"))
        sampling->last_launch = sampling->first_launch;
    else if (**text && **text != ',' && !read_whole(text, &sampling->last_launch))
        return false;
    return sampling->first_launch <= sampling->last_launch;
}

static bool read_sampling_part(const char **text, struct sampling *sampling)
{
    if (skip(text, "auto"))
        return sampling->automatic = true;
    if (skip_key(text, "launches"))
        return read_range(text, sampling);
    if (skip_key(text, "every"))
        return read_whole(text, &sampling->every) && sampling->every > 0;
    if (!skip_key(text, "groups") || !read_decimal(text, &sampling->group_share))
        return false;
    if (skip(text, "%"))
        sampling->group_share /= 100;
    return sampling->group_share > 0 && sampling->group_share <= 1;
}

static const char *parse_sampling(const char *text, struct sampling *value)
{
    struct sampling sampling = *value;
    bool good;
    do
        good = read_sampling_part(&text, &sampling);
    while (good && skip(&text, ","));
    if (!good || *text)
        return "launches=A-B, every=N, groups=P% or auto, or several with commas between";
    *value = sampling;
    return nullptr;
}

#define OPTION_ENUM(member, flag, variable, value_name, help) OPTION_##member,
enum option { OPTIONS(OPTION_ENUM) };

#define OPTION_PARSER(member)                                                                      \
    _Generic(&options->member,                                                                     \
        const char **: parse_text,                                                                 \
        struct sampling *: parse_sampling,                                                         \
        uint64_t *: parse_buffer,                                                                  \
        bool *: OPTION_##member == OPTION_api_only ? parse_level : parse_switch)

static const char *variable_value(const char *variable)
{
    const char *text = getenv(variable);
    return text && *text ? text : nullptr;
}

bool options_from_environment(struct options *options, char *error, size_t error_size)
{
    *options = (struct options){
        .output = OPTIONS_DEFAULT_OUTPUT,
        .sample = {.last_launch = UINT64_MAX, .every = 1, .group_share = 1},
    };
    bool good = true;
    const char *text, *expected;
#define OPTION_READ(member, flag, variable, value_name, help)                                      \
    text = variable_value(variable);                                                               \
    expected = text ? OPTION_PARSER(member)(text, &options->member) : nullptr;                     \
    if (expected) {                                                                                \
        snprintf(error, error_size, "--%s (%s) takes %s, not \"%s\"", flag, variable, expected,    \
                 text);                                                                            \
        good = false;                                                                              \
    }
    OPTIONS(OPTION_READ)
    return good;
}

static void describe(char *text, size_t size, const char *flag, const char *value, bool is_switch)
{
    bool on = value != nullptr;
    if (value && is_switch)
        parse_switch(value, &on);
    size_t used = strlen(text);
    if (on)
        snprintf(text + used, size - used, "%s--%s%s%s", used ? " " : "", flag,
                 is_switch ? "" : "=", is_switch ? "" : value);
}

void options_describe_environment(char *text, size_t size)
{
    *text = '\0';
#define OPTION_DESCRIBE(member, flag, variable, value_name, help)                                  \
    if (OPTION_##member != OPTION_output)                                                          \
        describe(text, size, flag, variable_value(variable), !(const char *){value_name});
    OPTIONS(OPTION_DESCRIBE)
}

bool options_select_kernel(const struct options *options, const char *name)
{
    if (!options->kernel)
        return true;
    char *globs = strdup(options->kernel), *rest = globs;
    bool selected = !globs;
    for (const char *glob; !selected && (glob = strsep(&rest, ","));)
        selected = fnmatch(glob, name, 0) == 0;
    free(globs);
    return selected;
}
