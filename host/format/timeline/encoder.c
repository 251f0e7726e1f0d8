#include "host/format/timeline/encoder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A block is full when a stream passes its target. The slack holds the record that does so: lists
 * and bytes stop short of the reserve, which is for the record's other fields. */
enum {
    VALUES_TARGET = 64 << 10,
    VALUES_ROOM = VALUES_TARGET + (32 << 10),
    TIMES_TARGET = 24 << 10,
    RESERVE = RECORD_MAX_FIELDS * 2 * VARINT_MAX_BYTES,
    VALUES_START = sizeof(struct timeline_block_header),
    TIMES_START = VALUES_START + VALUES_ROOM + RESERVE,
    BLOCK_ROOM = TIMES_START + TIMES_TARGET + RESERVE,
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t value_bytes(const struct encoder *encoder)
{
    return (size_t)(encoder->values - encoder->block->data) - VALUES_START;
}

static size_t time_bytes(const struct encoder *encoder)
{
    return (size_t)(encoder->times - encoder->block->data) - TIMES_START;
}

static size_t room(const struct encoder *encoder)
{
    return VALUES_ROOM - least(VALUES_ROOM, value_bytes(encoder));
}

static bool open_block(struct encoder *encoder, uint64_t tag)
{
    int error = errno;
    struct timeline_block *block = malloc(sizeof *block + BLOCK_ROOM);
    errno = error;
    if (!block)
        return false;
    *block = (struct timeline_block){.channel = encoder->channel, .tag = tag};
    encoder->block = block;
    encoder->values = block->data + VALUES_START;
    encoder->times = block->data + TIMES_START;
    encoder->values_target = encoder->values + VALUES_TARGET;
    encoder->times_target = encoder->times + TIMES_TARGET;
    encoder->last_end = 0;
    encoder->type_count = 0;
    encoder->calls = 0;
    return true;
}

bool encoder_define(struct encoder *encoder, const struct record_type *type, uint64_t begin,
                    uint64_t end)
{
    if (!encoder->block && !open_block(encoder, encoder->channel == CHANNEL_COMMANDS ? begin : end))
        return false;
    size_t size = strlen(type->schema);
    *encoder->values++ = 0;
    encoder->values = mempcpy(varint_write(encoder->values, size), type->schema, size);
    memset(encoder->previous[encoder->type_count], 0, sizeof encoder->previous[0]);
    encoder->codes[type->index] = ++encoder->type_count;
    if (encoder->type_count == BLOCK_MAX_TYPES)
        encoder->values_target = encoder->values;
    return true;
}

bool encoder_start_fixed(struct encoder *encoder, enum record_role role, uint64_t begin,
                         uint64_t end)
{
    return encoder_start(encoder, &(struct record_type){role, fixed_schemas[role]}, begin, end);
}

void encode_time(struct encoder *encoder, uint64_t time)
{
    uint64_t *previous = encoder->field++;
    encoder->times = varint_write(encoder->times, zigzag((int64_t)(time - *previous)));
    *previous = time;
}

/* Returns how many items must follow. */
static size_t encode_length(struct encoder *encoder, const void *items, size_t count, size_t kept)
{
    if (!items) {
        *encoder->values++ = 0;
        return 0;
    }
    count = least(count, SIZE_MAX - 1);
    kept = least(kept, count);
    encoder->values = varint_write(varint_write(encoder->values, count + 1), kept);
    return kept;
}

void encode_any_bytes(struct encoder *encoder, const void *bytes, size_t count, size_t kept)
{
    encoder->field++;
    kept = encode_length(encoder, bytes, count, least(kept, least(FIELD_MAX_BYTES, room(encoder))));
    if (kept)
        encoder->values = mempcpy(encoder->values, bytes, kept);
}

void encode_text(struct encoder *encoder, const char *text)
{
    encode_any_bytes(encoder, text, text ? strlen(text) : 0, SIZE_MAX);
}

static uint64_t item_at(const char *items, size_t item_size, size_t index)
{
    uint32_t narrow;
    uint64_t wide;
    if (item_size == sizeof narrow) {
        memcpy(&narrow, items + index * item_size, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, items + index * item_size, sizeof wide);
    return wide;
}

void encode_list(struct encoder *encoder, const void *items, size_t item_size, size_t count,
                 size_t kept)
{
    size_t limit = least(FIELD_MAX_ITEMS, room(encoder) / VARINT_MAX_BYTES);
    kept = encode_length(encoder, items, count, least(kept, limit));
    uint64_t *previous = encoder->field++;
    for (size_t i = 0; i < kept; i++) {
        uint64_t value = item_at(items, item_size, i);
        encoder->values = varint_write(encoder->values, zigzag((int64_t)(value - *previous)));
        *previous = value;
    }
}

struct timeline_block *encoder_seal(struct encoder *encoder)
{
    struct timeline_block *block = encoder->block;
    if (!block)
        return nullptr;
    struct timeline_block_header header = {encoder->thread, value_bytes(encoder), encoder->weight};
    memcpy(block->data, &header, sizeof header);
    memmove(encoder->values, block->data + TIMES_START, time_bytes(encoder));
    block->size = sizeof header + header.value_bytes + time_bytes(encoder);
    block->calls = encoder->calls;
    encoder->block = nullptr;
    memset(encoder->codes, 0, sizeof encoder->codes);
    return block;
}
