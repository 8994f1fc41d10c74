/* Codes a series of numbers in few bits, by how far each lies from a prediction. The packer and the
 * unpacker share it, and docs/capture-format.md describes it. */
#pragma once

#include "schemas/wire.h"

/* An entry of a packed block that starts with this type is no record, and has a method next. */
enum { PACKED_TYPE = 0 };
enum packed_method { PACKED_VERBATIM, PACKED_DIFFERENCE, PACKED_BY_PLACE, PACKED_BY_COLUMN };
enum { PACKED_PATCH = 127 }; /* It stands in place of a field's number of columns. */
enum { PACKED_CONTEXTS_MAX = 4096, PACKED_PREDICTIONS_MAX = 1 << 18 /* in one block */ };

struct prediction {
    uint64_t value;
    int level; /* Eight times the usual length of a difference in bits; negative at first. */
};

#define PREDICTION_FIRST ((struct prediction){.level = -1})

/* What is known of one field from the block's earlier records. */
struct packed_context {
    struct span last;    /* Its bytes. */
    size_t first, count; /* Its part of the block's predictions. */
};

/* Adds or subtracts the 8-byte words that two records' fields both have. */
static inline void combine_words(uint8_t *fields, size_t size, struct span last, bool adds)
{
    uint64_t own, other;
    for (size_t i = 0; i + sizeof own <= size && i + sizeof own <= last.size; i += sizeof own) {
        memcpy(&own, fields + i, sizeof own);
        memcpy(&other, last.data + i, sizeof other);
        wire_put_u64(fields + i, adds ? own + other : own - other);
    }
}

static inline unsigned bit_length(uint64_t value)
{
    return 64 - (unsigned)__builtin_clzll(value | 1) - !value;
}

/* How many bits of a difference are stored as they are. */
static inline unsigned prediction_plain_bits(const struct prediction *prediction)
{
    return (unsigned)(prediction->level / 8);
}

/* `difference` is in zigzag form. The prediction moves half of the way, and an outlier moves it
 * only a little. */
static inline void prediction_learn(struct prediction *prediction, uint64_t value,
                                    uint64_t difference)
{
    if (__builtin_expect(prediction->level < 0, 0)) {
        *prediction = (struct prediction){value, value < 16 ? 0 : 8 * ((int)bit_length(value) - 4)};
        return;
    }
    unsigned bits = prediction_plain_bits(prediction);
    uint64_t distance = difference / 2 + difference % 2, limit = 2ULL << (bits < 60 ? bits : 60);
    uint64_t step = ((distance < limit ? distance : limit) + 1) / 2, sign = 0 - difference % 2;
    prediction->value += (step ^ sign) - sign;
    prediction->level = (3 * prediction->level + 8 * (int)bit_length(difference | 1) - 4) / 4;
}
