#include "host/format/timeline/decoder.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Far beyond any real clock, and low enough that readers can add times without overflow. */
#define TIME_LIMIT (UINT64_C(1) << 61)
#define WEIGHT_LIMIT 1e12

struct block_type {
    struct schema schema;
    uint64_t previous[RECORD_MAX_FIELDS];
    char text[]; /* the definition twice: whole, then cut into the schema's names */
};

struct decoder {
    struct timeline_block_header header;
    struct cursor values, times;
    uint64_t last_end;
    unsigned type_count;
    struct block_type *types[BLOCK_MAX_TYPES];
};

struct decoder *decoder_new(const void *block, size_t size)
{
    struct timeline_block_header header;
    if (size < sizeof header)
        return nullptr;
    memcpy(&header, block, sizeof header);
    size -= sizeof header;
    if (header.value_bytes > size || !(header.weight > 0 && header.weight <= WEIGHT_LIMIT))
        return nullptr;
    struct decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return nullptr;
    decoder->header = header;
    decoder->values = cursor_over((const char *)block + sizeof header, header.value_bytes);
    decoder->times = cursor_over(decoder->values.end, size - header.value_bytes);
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    for (unsigned i = 0; decoder && i < decoder->type_count; i++)
        free(decoder->types[i]);
    free(decoder);
}

static bool is_name(const char *word)
{
    return word && *word && !word[strspn(word, NAME_CHARACTERS)];
}

/* field = name ":" [effect] kind ["[]"] */
static bool parse_field(char *word, struct schema_field *field)
{
    field->name = strsep(&word, ":");
    if (!word || !is_name(field->name))
        return false;
    if (*word == EFFECT_CREATE || *word == EFFECT_RETAIN || *word == EFFECT_RELEASE)
        field->effect = (unsigned char)*word++;
    const char *kind = strsep(&word, "[");
    field->is_list = word != nullptr;
    while (field->kind < FIELD_KIND_COUNT && strcmp(kind, field_kind_name(field->kind)) != 0)
        field->kind++;
    bool listable = field->kind < FIELD_TIME || field->kind > FIELD_BYTES;
    return field->kind < FIELD_KIND_COUNT && (!word || (listable && strcmp(word, "]") == 0));
}

/* Later versions may add fields to a fixed record, and roles. */
static enum record_role find_role(const struct schema *schema, const char *word)
{
    for (enum record_role role = 0; role < ROLE_CALL; role++) {
        size_t size = strlen(fixed_schemas[role]);
        if (strncmp(schema->text, fixed_schemas[role], size) == 0 &&
            (!schema->text[size] || schema->text[size] == ' '))
            return role;
    }
    if (!schema->field_count || schema->fields[0].kind != FIELD_STATUS)
        return ROLE_UNKNOWN;
#define MATCH_ROLE(id, name)                                                                       \
    if (strcmp(word, name) == 0)                                                                   \
        return ROLE_##id;
    CALL_ROLES(MATCH_ROLE)
    return ROLE_UNKNOWN;
}

/* schema = name " " role {" " field} */
static bool parse_schema(char *words, struct schema *schema)
{
    schema->name = strsep(&words, " ");
    const char *role = strsep(&words, " ");
    if (!is_name(schema->name) || !is_name(role))
        return false;
    for (; words; schema->field_count++)
        if (schema->field_count == RECORD_MAX_FIELDS ||
            !parse_field(strsep(&words, " "), &schema->fields[schema->field_count]))
            return false;
    schema->role = find_role(schema, role);
    return true;
}

static struct block_type *read_definition(struct decoder *decoder)
{
    size_t size = get_bounded(&decoder->values, SCHEMA_MAX_BYTES);
    const uint8_t *text = get_raw(&decoder->values, size);
    if (decoder->values.failed || decoder->type_count == BLOCK_MAX_TYPES)
        return nullptr;
    struct block_type *type = calloc(1, sizeof *type + 2 * (size + 1));
    if (!type)
        return nullptr;
    decoder->types[decoder->type_count++] = type;
    type->schema.text = memcpy(type->text, text, size);
    return parse_schema(memcpy(type->text + size + 1, text, size), &type->schema) ? type : nullptr;
}

static void read_span(struct cursor *times, uint64_t last_end, uint64_t *begin, uint64_t *end)
{
    *begin = last_end + (uint64_t)unzigzag(get_varint(times));
    *end = *begin + get_bounded(times, TIME_LIMIT);
    if (*begin > TIME_LIMIT || *end > TIME_LIMIT)
        cursor_fail(times);
}

bool decoder_peek(const struct decoder *decoder, uint64_t *begin, uint64_t *end)
{
    struct cursor times = decoder->times;
    read_span(&times, decoder->last_end, begin, end);
    return cursor_left(&decoder->values) > 0;
}

static uint64_t read_difference(struct cursor *in, uint64_t *previous)
{
    return *previous += (uint64_t)unzigzag(get_varint(in));
}

static void read_sequence(struct cursor *in, bool is_list, uint64_t *previous,
                          struct record *record, unsigned index)
{
    struct record_value *value = &record->values[index];
    uint64_t length = get_varint(in);
    if (!length)
        return;
    value->number = length - 1;
    value->kept = get_bounded(in, is_list ? FIELD_MAX_ITEMS : FIELD_MAX_BYTES);
    if (value->kept > value->number)
        cursor_fail(in);
    if (is_list) {
        value->items = record->storage[index].items;
        for (size_t i = 0; i < value->kept && !in->failed; i++)
            record->storage[index].items[i] = read_difference(in, previous);
        return;
    }
    const uint8_t *bytes = get_raw(in, value->kept);
    if (bytes) {
        value->bytes = memcpy(record->storage[index].bytes, bytes, value->kept);
        record->storage[index].bytes[value->kept] = 0;
    }
}

static bool is_bytes(const struct schema_field *field)
{
    return field->kind == FIELD_TEXT || field->kind == FIELD_BYTES;
}

bool decoder_next(struct decoder *decoder, struct record *record)
{
    uint64_t code = get_bounded(&decoder->values, decoder->type_count);
    if (!code && read_definition(decoder))
        code = get_bounded(&decoder->values, decoder->type_count);
    if (!code)
        return false;
    struct block_type *type = decoder->types[code - 1];
    record->schema = &type->schema;
    record->thread = decoder->header.thread;
    record->weight = decoder->header.weight;
    read_span(&decoder->times, decoder->last_end, &record->begin, &record->end);
    decoder->last_end = record->end;
    for (unsigned i = 0; i < type->schema.field_count; i++) {
        const struct schema_field *field = &type->schema.fields[i];
        record->values[i] = (struct record_value){};
        if (field->is_list || is_bytes(field))
            read_sequence(&decoder->values, field->is_list, &type->previous[i], record, i);
        else if (field->kind != FIELD_TIME)
            record->values[i].number = read_difference(&decoder->values, &type->previous[i]);
        else if ((record->values[i].number = read_difference(&decoder->times, &type->previous[i])) >
                 TIME_LIMIT)
            return false;
    }
    return !decoder->values.failed && !decoder->times.failed;
}

void record_encode_fields(const struct record *record, struct encoder *encoder)
{
    for (unsigned i = 0; i < record->schema->field_count; i++) {
        const struct schema_field *field = &record->schema->fields[i];
        const struct record_value *value = &record->values[i];
        if (field->is_list)
            encode_list(encoder, value->items, sizeof *value->items, value->number, value->kept);
        else if (is_bytes(field))
            encode_bytes(encoder, value->bytes, value->number, value->kept);
        else if (field->kind == FIELD_TIME)
            encode_time(encoder, value->number);
        else
            encode_number(encoder, value->number);
    }
}

const struct record_value *record_field(const struct record *record, const char *name)
{
    for (unsigned i = 0; i < record->schema->field_count; i++)
        if (strcmp(record->schema->fields[i].name, name) == 0)
            return &record->values[i];
    return nullptr;
}
