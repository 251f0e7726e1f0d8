/* Builds blocks of timeline records in memory. It runs inside every OpenCL call, so it only takes
 * differences; the file's compression removes what repeats. */
#ifndef CLTRAIL_TIMELINE_ENCODER_H
#define CLTRAIL_TIMELINE_ENCODER_H

#include "host/format/bytes.h"
#include "host/format/timeline/records.h"

enum { ENCODER_TYPE_LIMIT = 512 };

struct record_type {
    unsigned index; /* below ENCODER_TYPE_LIMIT; a fixed record's is its role */
    const char *schema;
};

struct timeline_block {
    struct timeline_block *next; /* for the owner's use */
    enum timeline_channel channel;
    uint64_t tag;   /* the time that orders its first record */
    uint64_t calls; /* OpenCL calls in it */
    size_t size;
    uint8_t data[];
};

/* Zero it, then set the first three members. */
struct encoder {
    enum timeline_channel channel;
    uint32_t thread;
    double weight;
    struct timeline_block *block;                /* null between blocks */
    uint8_t *values, *times;                     /* the ends of the two streams */
    const uint8_t *values_target, *times_target; /* where the block is full */
    uint64_t *field;                             /* the last value of the next field */
    uint64_t last_end, calls;
    unsigned type_count;
    uint8_t codes[ENCODER_TYPE_LIMIT]; /* by a type's index; 0 if this block lacks it */
    uint64_t previous[BLOCK_MAX_TYPES][RECORD_MAX_FIELDS];
};

/* For encoder_start: gives the block a type that it lacks, and opens a block if there is none. */
[[gnu::cold]] bool encoder_define(struct encoder *encoder, const struct record_type *type,
                                  uint64_t begin, uint64_t end);

/* Starts a record, whose fields must follow in the order of its schema. False if out of memory. */
static inline bool encoder_start(struct encoder *encoder, const struct record_type *type,
                                 uint64_t begin, uint64_t end)
{
    if (!encoder->codes[type->index] && !encoder_define(encoder, type, begin, end))
        return false;
    uint8_t code = encoder->codes[type->index], *values = encoder->values, *times = encoder->times;
    uint64_t gap = zigzag((int64_t)(begin - encoder->last_end));
    encoder->field = encoder->previous[code - 1];
    encoder->last_end = end;
    encoder->calls += type->index >= ROLE_CALL;
    encoder->times = varint_write(varint_write(times, gap), end - begin);
    *values = code;
    encoder->values = values + 1;
    return true;
}

bool encoder_start_fixed(struct encoder *encoder, enum record_role role, uint64_t begin,
                         uint64_t end);

[[gnu::always_inline]] static inline void encode_number(struct encoder *encoder, uint64_t value)
{
    uint64_t *previous = encoder->field, change = value - *previous;
    uint8_t *values = encoder->values;
    if (change) {
        values = varint_write(values, zigzag((int64_t)change));
        *previous = value;
    } else {
        *values++ = 0;
    }
    encoder->values = values;
    encoder->field = previous + 1;
}

void encode_time(struct encoder *encoder, uint64_t time);

/* These take null. Of `count` items or bytes, the first `kept` are stored, within the limits. */
void encode_any_bytes(struct encoder *encoder, const void *bytes, size_t count, size_t kept);
void encode_text(struct encoder *encoder, const char *text);
void encode_list(struct encoder *encoder, const void *items, size_t item_size, size_t count,
                 size_t kept);

/* The sizes of most kernel arguments take no call, and no more room than a number may. */
[[gnu::always_inline]] static inline void encode_bytes(struct encoder *encoder, const void *bytes,
                                                       size_t count, size_t kept)
{
    if (!bytes || kept < count || (count != sizeof(uint32_t) && count != sizeof(uint64_t))) {
        encode_any_bytes(encoder, bytes, count, kept);
        return;
    }
    uint8_t *values = encoder->values, *end = values + 2 + count;
    values[0] = (uint8_t)(count + 1);
    values[1] = (uint8_t)count;
    memcpy(values + 2, bytes, sizeof(uint32_t));
    memcpy(end - sizeof(uint32_t), (const char *)bytes + count - sizeof(uint32_t),
           sizeof(uint32_t));
    encoder->values = end;
    encoder->field++;
}

/* Check after each record: a full block must be sealed before the next. */
static inline bool encoder_is_full(const struct encoder *encoder)
{
    return encoder->values >= encoder->values_target || encoder->times >= encoder->times_target;
}

/* The block so far, for the caller to free; null if there is none. */
struct timeline_block *encoder_seal(struct encoder *encoder);

#endif
