#include "host/timeline/call_text.h"

struct constant {
    int64_t value;
    const char *name;
};

static const struct constant constants[] = {
#include "host/timeline/constants.inc"
};

static const char digits[] = "0123456789abcdef";

static inline void append_digits(GString *text, uint64_t number, unsigned base, unsigned decimals)
{
    char buffer[48], *end = buffer + sizeof buffer, *at = end;
    for (unsigned place = 0; number || place <= decimals; place++, number /= base) {
        if (decimals && place == decimals)
            *--at = '.';
        *--at = digits[number % base];
    }
    g_string_append_len(text, at, end - at);
}

void append_fixed(GString *text, uint64_t number, unsigned decimals)
{
    append_digits(text, number, 10, decimals);
}

void append_decimal(GString *text, uint64_t number)
{
    append_digits(text, number, 10, 0);
}

static void append_signed(GString *text, int64_t number)
{
    if (number < 0)
        g_string_append_c(text, '-');
    append_decimal(text, number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

static int by_value(const void *a, const void *b)
{
    const struct constant *x = a, *y = b;
    return (x->value > y->value) - (x->value < y->value);
}

static bool append_name(GString *text, int64_t value)
{
    const struct constant *found = bsearch(&(struct constant){value, nullptr}, constants,
                                           G_N_ELEMENTS(constants), sizeof *constants, by_value);
    if (found)
        g_string_append(text, found->name);
    return found;
}

void append_status(GString *text, int32_t status)
{
    if (status > 0 || !append_name(text, status))
        append_signed(text, status);
}

static void append_scalar(GString *text, enum field_kind kind, uint64_t value)
{
    if (kind == FIELD_NUMBER || kind == FIELD_TIME) {
        append_decimal(text, value);
    } else if (kind == FIELD_SIGNED) {
        append_signed(text, (int64_t)value);
    } else if (kind == FIELD_STATUS) {
        append_status(text, (int32_t)value);
    } else if (!value) {
        g_string_append(text, kind >= FIELD_PLATFORM ? "NULL" : "0");
    } else if (kind != FIELD_CONSTANT || (int64_t)value < 0 || !append_name(text, (int64_t)value)) {
        g_string_append(text, "0x");
        append_digits(text, value, 16, 0);
    }
}

/* A value the size of a scalar or a handle reads best as one little-endian number. */
static void append_bytes(GString *text, const struct record_value *value)
{
    bool as_number = value->kept && value->kept == value->number && value->kept <= 8;
    g_string_append(text, as_number ? "0x" : "<");
    for (size_t i = 0; i < value->kept; i++) {
        uint8_t byte = value->bytes[as_number ? value->kept - 1 - i : i];
        g_string_append_c(text, digits[byte >> 4]);
        g_string_append_c(text, digits[byte & 15]);
    }
    if (!as_number)
        g_string_append(text, value->kept < value->number ? "...>" : ">");
}

static void append_list(GString *text, enum field_kind kind, const struct record_value *value)
{
    g_string_append_c(text, '[');
    for (size_t i = 0; i < value->kept; i++) {
        append_scalar(text, kind, value->items[i]);
        if (i + 1 < value->number)
            g_string_append_c(text, ' ');
    }
    g_string_append(text, value->kept < value->number ? "...]" : "]");
}

void append_field(GString *text, const struct record *record, unsigned index)
{
    const struct schema_field *field = &record->schema->fields[index];
    const struct record_value *value = &record->values[index];
    if (value->items) {
        append_list(text, field->kind, value);
    } else if (value->bytes && field->kind == FIELD_BYTES) {
        append_bytes(text, value);
    } else if (value->bytes) {
        g_string_append(text, value->bytes);
        g_string_append(text, value->kept < value->number ? "..." : "");
    } else if (field->is_list || field->kind == FIELD_TEXT || field->kind == FIELD_BYTES) {
        g_string_append(text, "NULL");
    } else {
        append_scalar(text, field->kind, value->number);
    }
}

void append_arguments(GString *text, const struct record *call)
{
    for (unsigned i = 1; i < call->schema->field_count; i++) {
        bool quoted = call->schema->fields[i].kind == FIELD_TEXT && call->values[i].bytes;
        g_string_append(text, i > 1 ? ", " : "");
        g_string_append(text, call->schema->fields[i].name);
        g_string_append(text, quoted ? "=\"" : "=");
        append_field(text, call, i);
        if (quoted)
            g_string_append_c(text, '"');
    }
}
