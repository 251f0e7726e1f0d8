#include "host/report/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LINE_COLUMNS = 100, SOURCE_BYTES = 160, EXPRESSION_BYTES = 48, FILE_BYTES = 40 };
enum { UNTRACED_SHOWN = 4 };

G_GNUC_PRINTF(1, 2) static struct words words(const char *format, ...)
{
    struct words result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct words words_decimal(double value)
{
    double scale = fabs(value) >= 10 ? 1 : fabs(value) >= 1 ? 10 : 100;
    return words("%.12g", round(value * scale) / scale);
}

static struct words with_unit(double value, double base, const char *const *units)
{
    for (; value >= base - 0.5 && units[1]; units++)
        value /= base;
    return words("%s %s", words_decimal(value).text, *units);
}

struct words words_count(double count)
{
    count = round(count);
    if (count < 1000)
        return words("%.0f", count);
    if (count < 1e6)
        return words("%.0f,%03.0f", floor(count / 1000), fmod(count, 1000));
    return with_unit(count / 1e6, 1000, (const char *[]){"M", "G", "T", "P", nullptr});
}

struct words words_bytes(double bytes)
{
    return with_unit(bytes, 1024,
                     (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", nullptr});
}

struct words words_time(double nanoseconds)
{
    return with_unit(nanoseconds, 1000, (const char *[]){"ns", "us", "ms", "s", nullptr});
}

struct words words_percent(double share)
{
    if (share > 0 && share < 0.001)
        return words("<0.1%%");
    if (share > 0.995 && share < 1)
        return words(">99%%");
    return words("%s%%", words_decimal(round(share * 1000) / 10).text);
}

struct words words_sizes(const uint64_t sizes[3], uint32_t dimensions)
{
    struct words result = words("%" PRIu64, sizes[0]);
    for (uint32_t axis = 1; axis < MIN(dimensions, 3); axis++)
        result = words("%sx%" PRIu64, result.text, sizes[axis]);
    return result;
}

struct words words_of(double count, const char *one, const char *many)
{
    return words("%s %s", words_count(count).text, round(count) == 1 ? one : many);
}

static char *shortened(const char *text, size_t bytes)
{
    if (strnlen(text, bytes + 1) <= bytes)
        return g_strdup(text);
    size_t kept = bytes - 3;
    while (kept > 0 && (text[kept] & 0xc0) == 0x80)
        kept--;
    return g_strdup_printf("%.*s...", (int)kept, text);
}

struct words words_place(struct cltrail_place place)
{
    const char *slash = strrchr(place.file, '/');
    g_autofree char *file = shortened(slash ? slash + 1 : place.file, FILE_BYTES);
    return words("%s:%u", file, place.line);
}

char *words_source_line(const struct cltrail_kernel *kernel, struct cltrail_place place)
{
    const char *line = cltrail_source_line(kernel, place);
    return g_strchomp(shortened(line + strspn(line, " \t"), SOURCE_BYTES));
}

char *words_site(const struct cltrail_kernel *kernel, uint32_t site, uint32_t object)
{
    const struct cltrail_site *place = &kernel->sites[site];
    g_autofree char *text = shortened(place->text, EXPRESSION_BYTES);
    switch (place->kind) {
    case CLTRAIL_KIND_LOAD:
        return g_strdup_printf("load from `%s`", object_name(kernel, object));
    case CLTRAIL_KIND_STORE:
        return g_strdup_printf("store to `%s`", object_name(kernel, object));
    case CLTRAIL_KIND_ATOMIC:
        return g_strdup_printf("atomic on `%s`", object_name(kernel, object));
    case CLTRAIL_KIND_BRANCH:
        return g_strdup_printf("%s `%s`", cltrail_form_name(place->form), text);
    case CLTRAIL_KIND_BARRIER:
        return g_strdup("barrier");
    default:
        return g_strdup_printf("%s `%s`", cltrail_kind_name(place->kind), text);
    }
}

struct words words_cell(const struct cltrail_kernel *kernel, uint32_t site, uint32_t object)
{
    const struct cltrail_site *place = &kernel->sites[site];
    const char *name = site_is_access(place) ? object_name(kernel, object) : "";
    const char *kind = place->kind == CLTRAIL_KIND_BRANCH ? cltrail_form_name(place->form)
                                                          : cltrail_kind_name(place->kind);
    g_autofree char *expression =
        shortened(place->kind == CLTRAIL_KIND_BARRIER ? "" : place->text, SOURCE_BYTES);
    g_autofree char *whole = place->space == CLTRAIL_SPACE_IMAGE ? g_strdup(expression)
                             : strstr(expression, name)
                                 ? g_strdup_printf("%s %s", kind, expression)
                                 : g_strdup_printf("%s %s: %s", kind, name, expression);
    g_autofree char *safe = text_safe(whole), *cut = shortened(safe, CELL_COLUMNS);
    return words("%s%*s", cut, CELL_COLUMNS - (int)g_utf8_strlen(cut, -1), "");
}

static char *access_pattern(const struct tally *tally)
{
    int64_t size = llround(ratio(tally->bytes, tally->count));
    int64_t stride = tally->lane_stride.bytes;
    if (stride_known(&tally->lane_stride)) {
        if (stride == 0)
            return g_strdup("neighbours share one address");
        if (stride == size || stride == -size)
            return g_strdup(stride > 0 ? "consecutive" : "consecutive, descending");
    }
    bool walks = stride_known(&tally->loop_stride) && tally->loop_stride.bytes == size;
    if (stride_known(&tally->lane_stride))
        return g_strdup_printf("neighbours %.0f bytes apart", fabs((double)stride));
    if (walks)
        return g_strdup("each work-item walks its own run");
    if (2 * tally->affine_count > tally->count)
        return g_strdup("strided, by a distance that varies");
    return g_strdup(tally->count > tally->requests ? "irregular" : "one lane at a time");
}

char *words_pattern(const struct model *model, const struct cltrail_kernel *kernel,
                    const struct tally *tally)
{
    const struct cltrail_site *site = tally_site(kernel, tally);
    struct words divergent = words_percent(ratio(tally->divergent_requests, tally->requests));
    const struct trips *trips = tally->trips;
    if (site_is_access(site))
        return access_pattern(tally);
    if (trips && trips->least == trips->most)
        return g_strdup(words_of((double)trips->most, "trip", "trips").text);
    if (trips)
        return g_strdup_printf("%s to %s trips, %s on average",
                               words_count((double)trips->least).text,
                               words_count((double)trips->most).text,
                               words_decimal(ratio(trips->sum, trips->loops)).text);
    if (tally->cases)
        return g_strdup_printf("splits %s of %ss", divergent.text, model->warp);
    if (site->kind == CLTRAIL_KIND_BRANCH && !tally->divergent_requests)
        return g_strdup_printf("true for %s",
                               words_percent(ratio(tally->taken, tally->count)).text);
    if (site->kind == CLTRAIL_KIND_BRANCH)
        return g_strdup_printf("true for %s, splits %s of %ss",
                               words_percent(ratio(tally->taken, tally->count)).text,
                               divergent.text, model->warp);
    if (site->kind == CLTRAIL_KIND_BARRIER && tally->waiting_steps)
        return g_strdup_printf("%ss wait %s of the way here", model->warp,
                               words_percent(ratio(tally->waiting_steps, tally->phase_steps)).text);
    return g_strdup("");
}

char *words_shell(const char *word)
{
    bool plain = *word;
    for (const char *at = word; *at; at++)
        plain &= g_ascii_isalnum(*at) || strchr("_-+./:,@", *at);
    return plain ? g_strdup(word) : g_shell_quote(word);
}

char *words_command(const char *trace_path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *middle = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = words_shell(trace_path);
    return g_strdup_printf("cltrail %s %s%s", middle, *trace_path == '-' ? "./" : "", path);
}

struct words words_scaled(double coverage, double error)
{
    if (isnan(error))
        return words("scaled up from %s of the work, with an unknown error",
                     words_percent(coverage).text);
    return words("scaled up from %s of the work, error %s at 95%% confidence",
                 words_percent(coverage).text, words_percent(error).text);
}

char *words_coverage(const struct kernel_profile *kernel)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    double error = kernel_error(kernel, &kernel->tallies->total);
    struct words coverage = words_percent(kernel_coverage(kernel));
    if (kernel->cut_short)
        g_ptr_array_add(parts, g_strdup_printf("from %s of the work-groups, some of them not "
                                               "replayed to their end: totals are lower bounds",
                                               coverage.text));
    else if (kernel->estimated)
        g_ptr_array_add(parts, g_strdup(words_scaled(kernel_coverage(kernel), error).text));
    if (kernel->untraced_launches)
        g_ptr_array_add(
            parts,
            g_strdup_printf(
                "without %s",
                words_of(kernel->untraced_launches, "untraced launch", "untraced launches").text));
    g_ptr_array_add(parts, nullptr);
    char *text = parts->len > 1 ? g_strjoinv("; ", (char **)parts->pdata) : nullptr;
    g_ptr_array_unref(parts);
    return text;
}

void print_untraced(FILE *out, const char *heading, const struct workload *workload)
{
    const GPtrArray *all = workload->untraced;
    for (guint i = 0; i < MIN(all->len, UNTRACED_SHOWN); i++) {
        const struct untraced_launches *untraced = all->pdata[i];
        text_print(out, "%s: %s of %s (%.200s)\n", heading,
                   words_of(untraced->launches, "launch", "launches").text, untraced->name,
                   untraced->reason);
    }
    if (all->len > UNTRACED_SHOWN)
        text_print(out, "%s: %u more kernels, which `cltrail info` lists\n", heading,
                   all->len - UNTRACED_SHOWN);
}

void print_style(FILE *out, enum style style)
{
    static const char *const codes[] = {"0", "1", "2", "1;31", "32"};
    if (text_colour(out))
        fprintf(out, "\033[%sm", codes[style]);
}

void print_wrapped(FILE *out, int indent, const char *label, const char *text)
{
    g_autofree char *safe = text_safe(text);
    long start = indent + (long)strlen(label), column = start;
    fprintf(out, "%*s%s", indent, "", label);
    for (const char *word = safe; *word;) {
        size_t bytes = strcspn(word, " ");
        long width = g_utf8_strlen(word, (gssize)bytes);
        if (column > start && column + 1 + width > LINE_COLUMNS) {
            fprintf(out, "\n%*s", (int)start, "");
            column = start;
        }
        fprintf(out, "%s%.*s", column > start ? " " : "", (int)bytes, word);
        column += width + (column > start);
        word += bytes + strspn(word + bytes, " ");
    }
    fputc('\n', out);
}
