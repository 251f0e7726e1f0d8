/* A row is made of texts prepared once for a launch, a work-item or a site, with numbers between:
 *
 *     launch | item | before | offset | after | value | end | time */
#include "host/cli/inspect/rows.h"

#include <inttypes.h>

enum {
    BUFFER_BYTES = 1 << 16,
    NUMBER_BYTES = 24,
    NUMBERS_PER_ROW = 6,
    COPY_STEP = 32, /* texts are copied in such steps, so they and the buffer have that to spare */
    MAX_NAME_BYTES = 4096,
};

struct piece {
    char *text;
    size_t size;
};

struct site_texts {
    uint32_t object; /* that `before` names */
    struct piece before, after, end;
};

struct item_text {
    char text[NUMBER_BYTES - 1];
    uint8_t size; /* 0 until it is needed */
};

struct rows {
    bool csv;
    uint64_t only_site, batches;
    const struct cltrail_launch *launch;
    const struct cltrail_kernel *kernel; /* that `sites` describes */
    struct piece launch_text;
    struct site_texts *sites;
    uint64_t group;
    struct item_text *items;
    char *buffer;
    size_t used, capacity;
};

static struct piece G_GNUC_PRINTF(1, 2) make_piece(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    size_t size = strlen(text);
    return (struct piece){g_realloc(text, size + COPY_STEP), size};
}

static char *put_piece(char *at, struct piece piece)
{
    for (size_t done = 0; done < piece.size; done += COPY_STEP)
        memcpy(at + done, piece.text + done, COPY_STEP);
    return at + piece.size;
}

static char *put_number(char *at, int64_t value)
{
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    *at = '-';
    at += value < 0;
    char digits[2 * NUMBER_BYTES], *end = digits + NUMBER_BYTES, *first = end;
    do
        *--first = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    memcpy(at, first, NUMBER_BYTES);
    return at + (end - first);
}

static char *put_coordinate(char *at, int64_t value, bool is_float)
{
    if (!is_float)
        return put_number(at, value);
    float real;
    memcpy(&real, &(uint32_t){(uint32_t)value}, sizeof real);
    return at + snprintf(at, NUMBER_BYTES, "%.9g", real);
}

static char *field(const struct rows *rows, const char *text)
{
    g_autofree char *cut = g_strndup(text, strnlen(text, MAX_NAME_BYTES));
    return rows->csv ? text_csv(cut) : text_safe(cut);
}

static void forget_site(struct site_texts *texts)
{
    g_free(texts->before.text);
    g_free(texts->after.text);
    g_free(texts->end.text);
    *texts = (struct site_texts){};
}

static void forget_sites(struct rows *rows)
{
    for (uint32_t i = 0; rows->kernel && i < rows->kernel->site_count; i++)
        forget_site(&rows->sites[i]);
    g_free(rows->sites);
}

static bool is_access(const struct cltrail_site *site)
{
    return site->kind == CLTRAIL_KIND_LOAD || site->kind == CLTRAIL_KIND_STORE ||
           site->kind == CLTRAIL_KIND_ATOMIC;
}

static bool has_offset(const struct cltrail_site *site)
{
    return is_access(site) && site->space != CLTRAIL_SPACE_IMAGE;
}

struct access {
    const char *space;
    char *object, size[NUMBER_BYTES];
};

static struct access describe_access(const struct rows *rows, const struct cltrail_site *site,
                                     uint32_t index)
{
    if (!is_access(site))
        return (struct access){.space = "", .object = g_strdup("")};
    const struct cltrail_kernel *kernel = rows->kernel;
    const struct cltrail_object *object =
        index < kernel->object_count ? &kernel->objects[index] : nullptr;
    enum cltrail_space space = object                                 ? object->space
                               : site->space == CLTRAIL_SPACE_GENERIC ? CLTRAIL_SPACE_GLOBAL
                                                                      : site->space;
    struct access access = {.space = cltrail_space_name(space)};
    if (object)
        access.object = field(rows, object->name);
    else if (index == CLTRAIL_NO_OBJECT)
        access.object = g_strdup("(none)");
    else
        access.object = g_strdup_printf("(allocation %" PRIu32 ")", index - kernel->object_count);

    uint32_t size = site->size;
    if (site->space == CLTRAIL_SPACE_IMAGE)
        size = object && (uint32_t)object->parameter < rows->launch->argument_count
                   ? rows->launch->arguments[object->parameter].pixel_bytes
                   : 0;
    if (size)
        snprintf(access.size, sizeof access.size, "%" PRIu32, size);
    return access;
}

static void prepare_site(struct rows *rows, uint32_t index, uint32_t object)
{
    const struct cltrail_site *site = &rows->kernel->sites[index];
    struct site_texts *texts = &rows->sites[index];
    forget_site(texts);
    texts->object = object;
    struct access access = describe_access(rows, site, object);
    const char *kind = cltrail_kind_name(site->kind);
    const char *label = site->kind == CLTRAIL_KIND_CALL || site->kind == CLTRAIL_KIND_MARK
                            ? site->text
                        : site->kind == CLTRAIL_KIND_RETURN ? site->function
                                                            : "";
    g_autofree char *file = field(rows, site->place.file);
    g_autofree char *name = field(rows, label);
    if (rows->csv) {
        texts->before =
            make_piece(",%" PRIu32 ",%s,%s,%s,", index, kind, access.space, access.object);
        texts->after = make_piece(",%s,%s,%" PRIu32 ",", access.size, file, site->place.line);
        texts->end = make_piece(",%s,", name);
    } else {
        g_autofree char *place = g_strdup_printf("%s:%" PRIu32, file, site->place.line);
        const char *detail = is_access(site) ? access.space
                             : *name         ? name
                                             : cltrail_form_name(site->form);
        texts->before = make_piece("  %-24s %4" PRIu32 "  %-*s%s%s%s%s", place, index,
                                   *detail ? 8 : 0, kind, detail, *access.object ? " " : "",
                                   access.object, has_offset(site) ? " + " : "");
        texts->after =
            has_offset(site) ? make_piece(", %s bytes", access.size) : make_piece("%s", "");
        texts->end = make_piece("%s", "");
    }
    g_free(access.object);
}

struct rows *rows_new(bool csv, uint64_t site)
{
    struct rows *rows = g_new0(struct rows, 1);
    rows->csv = csv;
    rows->only_site = site;
    if (csv)
        puts("launch,kernel,item,site,kind,space,object,offset,size,file,line,value,name,time");
    return rows;
}

void rows_flush(struct rows *rows)
{
    if (rows->used)
        fwrite(rows->buffer, 1, rows->used, stdout);
    rows->used = 0;
}

void rows_free(struct rows *rows)
{
    rows_flush(rows);
    forget_sites(rows);
    g_free(rows->launch_text.text);
    g_free(rows->items);
    g_free(rows->buffer);
    g_free(rows);
}

void rows_start_launch(struct rows *rows, const struct cltrail_launch *launch)
{
    bool has_images = false; /* whose pixel size is in the sites' texts */
    for (uint32_t i = 0; i < launch->argument_count; i++)
        has_images |= launch->arguments[i].kind == CLTRAIL_ARGUMENT_IMAGE;
    if (launch->kernel != rows->kernel || has_images) {
        forget_sites(rows);
        rows->kernel = launch->kernel;
        rows->sites = g_new0(struct site_texts, launch->kernel->site_count);
    }
    rows->launch = launch;
    rows->items = g_renew(struct item_text, rows->items, launch->group_items);
    g_free(rows->launch_text.text);
    g_autofree char *name = field(rows, launch->name);
    rows->launch_text =
        rows->csv ? make_piece("%" PRIu64 ",%s,", launch->number, name) : make_piece("  item ");
}

void rows_start_group(struct rows *rows, uint64_t group)
{
    rows->group = group;
    for (uint32_t lane = 0; lane < rows->launch->group_items; lane++)
        rows->items[lane].size = 0;
}

static char *put_item(struct rows *rows, char *at, uint32_t lane)
{
    struct item_text *item = &rows->items[lane];
    if (item->size) {
        memcpy(at, item, sizeof *item);
        return at + item->size;
    }
    char *end = put_number(at, (int64_t)cltrail_item(rows->launch, rows->group, lane));
    while (!rows->csv && end - at < 8)
        *end++ = ' ';
    memcpy(item->text, at, sizeof item->text);
    item->size = (uint8_t)(end - at);
    return end;
}

static char *put_values(char *at, const struct cltrail_batch *batch, uint32_t index, bool floats)
{
    const int64_t *const columns[] = {batch->values, batch->y, batch->z};
    for (size_t i = 0; i < G_N_ELEMENTS(columns) && columns[i]; i++) {
        if (i)
            *at++ = ' ';
        at = put_coordinate(at, columns[i][index], floats);
    }
    return at;
}

static char *make_room(struct rows *rows, size_t row_bytes)
{
    if (rows->used + row_bytes > rows->capacity) {
        rows_flush(rows);
        if (row_bytes > rows->capacity) {
            rows->capacity = row_bytes + BUFFER_BYTES;
            rows->buffer = g_realloc(rows->buffer, rows->capacity);
        }
    }
    return rows->buffer + rows->used;
}

bool rows_print_batch(void *context, const struct cltrail_batch *batch)
{
    struct rows *rows = context;
    rows->batches++;
    if (rows->only_site != ROWS_ALL_SITES && rows->only_site != batch->site)
        return true;
    const struct cltrail_site *site = &rows->kernel->sites[batch->site];
    const struct site_texts *texts = &rows->sites[batch->site];
    if (!texts->before.text || texts->object != batch->object)
        prepare_site(rows, batch->site, batch->object);
    size_t row_bytes = rows->launch_text.size + texts->before.size + texts->after.size +
                       texts->end.size + NUMBERS_PER_ROW * NUMBER_BYTES + 2 * COPY_STEP;
    bool offsets = batch->values && has_offset(site), values = batch->values && !offsets;

    for (uint32_t i = 0; i < batch->count; i++) {
        char *at = put_piece(make_room(rows, row_bytes), rows->launch_text);
        at = put_piece(put_item(rows, at, batch->lanes[i]), texts->before);
        if (offsets)
            at = put_number(at, batch->values[i]);
        at = put_piece(at, texts->after);
        if (values && !rows->csv)
            *at++ = ' ';
        if (values)
            at = put_values(at, batch, i, site->form == CLTRAIL_FORM_FLOAT_COORDINATES);
        at = put_piece(at, texts->end);
        if (batch->times)
            at = put_number(rows->csv ? at : stpcpy(at, " at "), batch->times[i]);
        *at++ = '\n';
        rows->used = (size_t)(at - rows->buffer);
    }
    return !ferror_unlocked(stdout);
}

uint64_t rows_batches_seen(const struct rows *rows)
{
    return rows->batches;
}
