/* The encoding of records, on which the generated code rests.
 *
 * A record is a type byte, a 16-bit little-endian length and that many bytes of fields. Numbers
 * are LEB128, except those of fixed width, which cost the host less. A reader ignores bytes after
 * the fields it knows, and reads missing ones as zero. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A number that was not measured. A `maybe` is stored plus one, so this becomes zero. */
#define ABSENT UINT64_MAX

enum {
    WIRE_NUMBER_MAX = 10,
    WIRE_HEAD_BYTES = 3,
    WIRE_RECORD_MAX = 8192, /* with its head; longer data goes in pieces */
};

/* The tags in an OpenCL command's `arguments`. Those from 1 to 8 are the size of a value. */
enum {
    ARGUMENT_UNSEEN = 0,
    ARGUMENT_LONG = 9,
    ARGUMENT_SIZE_ONLY,
    ARGUMENT_SVM,
    ARGUMENT_WITHHELD
};
enum { ARGUMENT_BYTES = 9 };

/* Bytes that someone else owns. */
struct span {
    const uint8_t *data;
    size_t size;
};

static inline struct span span_between(const uint8_t *begin, const uint8_t *end)
{
    return (struct span){begin, (size_t)(end - begin)};
}

/* The first `limit` bytes of a string. NULL gives an empty span. */
static inline struct span span_of_text(const char *text, size_t limit)
{
    size_t size = 0;
    while (text && size < limit && text[size])
        size++;
    return (struct span){(const uint8_t *)text, size};
}

static inline void span_skip(struct span *span, size_t bytes)
{
    span->data += bytes;
    span->size -= bytes;
}

static inline uint8_t *wire_put_uint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline uint8_t *wire_put_u32(uint8_t *at, uint64_t value)
{
    memcpy(at, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
    return at + sizeof(uint32_t);
}

static inline uint8_t *wire_put_u64(uint8_t *at, uint64_t value)
{
    memcpy(at, &value, sizeof value);
    return at + sizeof value;
}

static inline uint8_t *wire_put_maybe(uint8_t *at, uint64_t value)
{
    return wire_put_uint(at, value + 1);
}

static inline uint8_t *wire_put_sint(uint8_t *at, int64_t value)
{
    return wire_put_uint(at, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

static inline uint8_t *wire_put_span(uint8_t *at, struct span value)
{
    at = wire_put_uint(at, value.size);
    if (value.size)
        memcpy(at, value.data, value.size);
    return at + value.size;
}

/* Fills in the head of the record that starts at `head` and ends at `end`. */
static inline uint8_t *wire_close_record(uint8_t *head, unsigned type, uint8_t *end)
{
    size_t size = (size_t)(end - head) - WIRE_HEAD_BYTES;
    head[0] = (uint8_t)type;
    head[1] = (uint8_t)size;
    head[2] = (uint8_t)(size >> 8);
    return end;
}

/* Each wire_get function consumes a value from `in`, and returns false if it is malformed. */
static inline __attribute__((always_inline)) bool wire_get_uint(struct span *in, uint64_t *value)
{
    if (__builtin_expect(in->size && in->data[0] < 0x80, 1)) {
        *value = in->data[0];
        span_skip(in, 1);
        return true;
    }
    if (in->size >= 2 && in->data[1] < 0x80) {
        *value = (in->data[0] & 0x7fU) | (uint64_t)in->data[1] << 7;
        span_skip(in, 2);
        return true;
    }
    *value = 0;
    for (size_t i = 0; i < in->size && i < WIRE_NUMBER_MAX; i++) {
        *value |= (uint64_t)(in->data[i] & 0x7f) << (7 * i);
        if (in->data[i] < 0x80) {
            span_skip(in, i + 1);
            return true;
        }
    }
    return in->size == 0;
}

static inline __attribute__((always_inline)) bool wire_get_fixed(struct span *in, uint64_t *value,
                                                                 size_t bytes)
{
    *value = 0;
    if (in->size < bytes)
        return in->size == 0;
    memcpy(value, in->data, bytes);
    span_skip(in, bytes);
    return true;
}

static inline bool wire_get_u32(struct span *in, uint64_t *value)
{
    return wire_get_fixed(in, value, sizeof(uint32_t));
}

static inline bool wire_get_u64(struct span *in, uint64_t *value)
{
    return wire_get_fixed(in, value, sizeof(uint64_t));
}

static inline bool wire_get_maybe(struct span *in, uint64_t *value)
{
    bool valid = wire_get_uint(in, value);
    *value -= 1;
    return valid;
}

static inline bool wire_get_sint(struct span *in, int64_t *value)
{
    uint64_t raw;
    bool valid = wire_get_uint(in, &raw);
    *value = (int64_t)((raw >> 1) ^ (0 - (raw & 1)));
    return valid;
}

/* A word from a newer version reads as the first word, so it is always safe as an index. */
static inline bool wire_get_word(struct span *in, unsigned *value, unsigned count)
{
    uint64_t raw;
    bool valid = wire_get_uint(in, &raw);
    *value = raw < count ? (unsigned)raw : 0;
    return valid;
}

static inline bool wire_get_span(struct span *in, struct span *value)
{
    uint64_t size;
    if (!wire_get_uint(in, &size) || size > in->size)
        return false;
    *value = (struct span){in->data, size};
    span_skip(in, size);
    return true;
}

/* How many numbers end within `rows`. */
static inline size_t wire_count_numbers(struct span rows)
{
    const uint64_t low_bits = 0x0101010101010101U;
    size_t count = 0, i = 0;
    for (uint64_t word; i + sizeof word <= rows.size; i += sizeof word) {
        memcpy(&word, rows.data + i, sizeof word);
        count += (size_t)((~word >> 7 & low_bits) * low_bits >> 56);
    }
    for (; i < rows.size; i++)
        count += rows.data[i] < 0x80;
    return count;
}

static inline bool wire_get_rows(struct span *in, struct span *rows, unsigned columns)
{
    if (!wire_get_span(in, rows))
        return false;
    return rows->size == 0 ||
           (rows->data[rows->size - 1] < 0x80 && wire_count_numbers(*rows) % columns == 0);
}

/* Takes the next record off `stream`. False at the end, or if what is left is no whole record. */
static inline bool wire_next_record(struct span *stream, unsigned *type, struct span *body)
{
    if (stream->size < WIRE_HEAD_BYTES)
        return false;
    size_t size = stream->data[1] | (size_t)stream->data[2] << 8;
    if (size > stream->size - WIRE_HEAD_BYTES)
        return false;
    *type = stream->data[0];
    *body = (struct span){stream->data + WIRE_HEAD_BYTES, size};
    span_skip(stream, WIRE_HEAD_BYTES + size);
    return true;
}
