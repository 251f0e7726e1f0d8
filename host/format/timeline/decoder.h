/* Reads one block of timeline records. No input is trusted. */
#ifndef CLTRAIL_TIMELINE_DECODER_H
#define CLTRAIL_TIMELINE_DECODER_H

#include "host/format/timeline/encoder.h"

struct schema_field {
    const char *name;
    enum field_kind kind;
    enum field_effect effect;
    bool is_list;
};

/* Its names hold only letters, digits and underscores. */
struct schema {
    const char *name;
    enum record_role role;
    unsigned field_count;
    struct schema_field fields[RECORD_MAX_FIELDS];
    const char *text; /* as it was defined */
    void *memo;       /* null at first; a reader may keep here what it worked out from the type */
};

struct record_value {
    uint64_t number;   /* or the true length of a list, text or bytes */
    size_t kept;       /* how much of that is stored */
    const char *bytes; /* NUL-terminated; null for a null pointer */
    const uint64_t *items;
};

/* Large: keep one, and decode into it again and again. Its schema lasts as long as the decoder. */
struct record {
    struct schema *schema;
    uint64_t begin, end;
    uint32_t thread;
    double weight;
    struct record_value values[RECORD_MAX_FIELDS];
    union {
        uint64_t items[FIELD_MAX_ITEMS + 1];
        char bytes[FIELD_MAX_BYTES + 1];
    } storage[RECORD_MAX_FIELDS];
};

/* Borrows the block. Null if its header makes no sense, or there is no memory. */
struct decoder *decoder_new(const void *block, size_t size);
void decoder_free(struct decoder *decoder);

/* The span of the next record; false at the end of the block. */
bool decoder_peek(const struct decoder *decoder, uint64_t *begin, uint64_t *end);

/* False if the block is malformed from here on. */
bool decoder_next(struct decoder *decoder, struct record *record);

/* The inverse: appends the record's fields to one that the encoder has started. */
void record_encode_fields(const struct record *record, struct encoder *encoder);

/* The field of that name, or null. */
const struct record_value *record_field(const struct record *record, const char *name);

#endif
