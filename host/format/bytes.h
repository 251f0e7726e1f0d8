/* Varints and strings, appended to a growing buffer and read back with bounds checks. Failures are
 * sticky, so callers test `failed` once, at the end. */
#ifndef CLTRAIL_BYTES_H
#define CLTRAIL_BYTES_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define VARINT_MAX_BYTES 10

/* Starts zeroed; free `data` when done. */
struct bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline uint64_t zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* Returns the end of what it wrote. */
static inline uint8_t *varint_write(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Makes room for `more` bytes after `size`. */
static inline bool bytes_reserve(struct bytes *bytes, size_t more)
{
    if (bytes->data && more <= bytes->capacity - bytes->size)
        return true;
    size_t capacity = 2 * bytes->size + more + 256;
    uint8_t *data = more < SIZE_MAX / 4 ? realloc(bytes->data, capacity) : nullptr;
    if (!data) {
        bytes->failed = true;
        return false;
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

static inline void put_raw(struct bytes *out, const void *data, size_t size)
{
    if (size && bytes_reserve(out, size)) {
        memcpy(out->data + out->size, data, size);
        out->size += size;
    }
}

static inline void put_varint(struct bytes *out, uint64_t value)
{
    if (bytes_reserve(out, VARINT_MAX_BYTES))
        out->size = (size_t)(varint_write(out->data + out->size, value) - out->data);
}

static inline void put_u64(struct bytes *out, uint64_t value)
{
    put_raw(out, &value, sizeof value);
}

/* With its NUL. Null is written as "". */
static inline void put_text(struct bytes *out, const char *text)
{
    put_raw(out, text ? text : "", text ? strlen(text) + 1 : 1);
}

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){data, (const uint8_t *)data + size, false};
}

static inline size_t cursor_left(const struct cursor *in)
{
    return (size_t)(in->end - in->at);
}

static inline void cursor_fail(struct cursor *in)
{
    in->at = in->end;
    in->failed = true;
}

/* A view of the next bytes, or null. */
static inline const uint8_t *get_raw(struct cursor *in, uint64_t size)
{
    if (size > cursor_left(in)) {
        cursor_fail(in);
        return nullptr;
    }
    in->at += size;
    return in->at - size;
}

static inline uint64_t get_varint(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(in);
    return 0;
}

/* A varint that must not exceed `most`; 0 if it does. */
static inline uint64_t get_bounded(struct cursor *in, uint64_t most)
{
    uint64_t value = get_varint(in);
    if (value <= most)
        return value;
    cursor_fail(in);
    return 0;
}

static inline uint64_t get_u64(struct cursor *in)
{
    uint64_t value = 0;
    const uint8_t *data = get_raw(in, sizeof value);
    if (data)
        memcpy(&value, data, sizeof value);
    return value;
}

/* A view of the next string; "" on failure. */
static inline const char *get_text(struct cursor *in)
{
    const uint8_t *nul = in->at < in->end ? memchr(in->at, 0, cursor_left(in)) : nullptr;
    if (!nul) {
        cursor_fail(in);
        return "";
    }
    return (const char *)get_raw(in, (size_t)(nul - in->at) + 1);
}

#endif
