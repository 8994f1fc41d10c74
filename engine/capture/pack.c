#include "engine/base/hash_table.h"
#include "engine/base/numbers.h"
#include "engine/capture/layout.h"
#include "engine/capture/packing.h"
#include "engine/capture/prediction.h"
#include "schemas/records.h"

enum {
    CODE_BYTES_MAX = 17,
    ENTRY_BYTES_MAX = 2 * WIRE_RECORD_MAX,
    ROOM_BYTES = 1 << 20,
    PATCHED_SHARE_DIVISOR = 12, /* With more changed bytes, predictions take less room. */
    PLACES = 2 * PACKED_CONTEXTS_MAX
};

struct bit_writer {
    uint8_t *at;
    uint64_t held;
    unsigned count; /* Of the bits that are held; below 8. */
};

struct packer {
    uint8_t *at;
    struct bit_writer bits;
    struct span last_fields; /* Of the last record that is stored as a difference. */
    uint64_t last_key, repeats;
    size_t context_count, prediction_count;
    uint16_t places[PLACES]; /* By key: a context's number plus one. */
};

/* One thread writes all captures, so they share these. Only the pages that are used take memory. */
static uint8_t entries[2 * ROOM_BYTES], codes[ROOM_BYTES];
static uint64_t keys[PACKED_CONTEXTS_MAX], numbers[WIRE_RECORD_MAX];
static struct packed_context contexts[PACKED_CONTEXTS_MAX];
static struct prediction predictions[PACKED_PREDICTIONS_MAX];

/* At most 56 bits, and the value has no others. */
static inline void put_bits(struct bit_writer *bits, uint64_t value, unsigned count)
{
    bits->held |= value << bits->count;
    bits->count += count;
    memcpy(bits->at, &bits->held, sizeof bits->held);
    bits->at += bits->count / 8;
    bits->held >>= bits->count & ~7U;
    bits->count %= 8;
}

static inline void put_many_bits(struct bit_writer *bits, uint64_t value, unsigned count)
{
    for (; count > 32; count -= 32, value >>= 32)
        put_bits(bits, value & UINT32_MAX, 32);
    put_bits(bits, value & ((1ULL << count) - 1), count);
}

static inline void put_number(struct bit_writer *bits, struct prediction *prediction,
                              uint64_t value)
{
    uint64_t distance = value - prediction->value,
             difference = distance << 1 ^ (0 - (distance >> 63));
    unsigned plain = prediction_plain_bits(prediction), zeros = bit_length(difference >> plain),
             rest = plain + zeros - (zeros > 0);
    if (__builtin_expect(zeros + rest < 56, 1)) {
        put_bits(bits, ((difference & ((1ULL << rest) - 1)) << 1 | 1) << zeros, zeros + 1 + rest);
    } else {
        put_many_bits(bits, 0, zeros);
        put_bits(bits, 1, 1);
        put_many_bits(bits, difference, rest);
    }
    prediction_learn(prediction, value, difference);
}

/* With a `stride` of 0, one prediction serves the whole column. */
static void put_column(struct bit_writer *shared, struct prediction *first, size_t stride,
                       size_t column, size_t columns, size_t count)
{
    struct bit_writer bits = *shared;
    size_t same = column;
    for (const struct prediction *prediction = first;
         same < count && numbers[same] == prediction->value; prediction += stride)
        same += columns;
    put_bits(&bits, same < count, 1);
    for (size_t i = column; same < count && i < count; i += columns, first += stride)
        put_number(&bits, first, numbers[i]);
    *shared = bits;
}

/* ABSENT if a number is not in its shortest form, which unpacking would not give back. */
static size_t read_numbers(struct span rows)
{
    size_t count = 0;
    for (; rows.size; count++) {
        const uint8_t *start = rows.data;
        if (!wire_get_uint(&rows, &numbers[count]) || rows.data == start ||
            (rows.data - start > 1 &&
             (!rows.data[-1] || (rows.data - start == WIRE_NUMBER_MAX && rows.data[-1] > 1))))
            return ABSENT;
    }
    return count;
}

/* NULL if the block has as many as it can have. */
static struct packed_context *context_for(struct packer *packer, uint64_t key)
{
    size_t place = key % PLACES;
    while (packer->places[place] && keys[packer->places[place] - 1] != key)
        place = (place + 1) % PLACES;
    if (!packer->places[place]) {
        if (packer->context_count == PACKED_CONTEXTS_MAX)
            return NULL;
        keys[packer->context_count] = key;
        contexts[packer->context_count] = (struct packed_context){0};
        packer->places[place] = (uint16_t)++packer->context_count;
    }
    return &contexts[packer->places[place] - 1];
}

/* Lists the bytes that differ from a field of the same size. NULL if they are too many. */
static uint8_t *put_patch(uint8_t *at, struct span rows, const uint8_t *last)
{
    size_t left = rows.size / PATCHED_SHARE_DIVISOR, after = 0;
    *at++ = PACKED_PATCH;
    for (size_t i = 0; i < rows.size; i += sizeof(uint64_t)) {
        uint64_t own = 0, other = 0;
        size_t size = least_of(sizeof own, rows.size - i);
        memcpy(&own, rows.data + i, size);
        memcpy(&other, last + i, size);
        for (uint64_t changes = own ^ other; changes;) {
            unsigned byte = (unsigned)__builtin_ctzll(changes) / 8;
            if (!left--)
                return NULL;
            changes &= ~(0xffULL << 8 * byte);
            at = wire_put_uint(at, i + byte + 1 - after);
            *at++ = rows.data[i + byte];
            after = i + byte + 1;
        }
    }
    *at++ = 0;
    return at;
}

static bool put_field(struct packer *packer, uint64_t key, struct span rows, size_t columns,
                      bool is_by_place)
{
    struct packed_context *context = context_for(packer, key);
    if (!context)
        return false;
    packer->at = wire_put_uint(packer->at, (uint64_t)(context - contexts));
    if (rows.size == context->last.size &&
        (!rows.size || memcmp(rows.data, context->last.data, rows.size) == 0)) {
        *packer->at++ = 0;
        return true;
    }
    uint8_t *end = is_by_place && rows.size == context->last.size
                       ? put_patch(packer->at, rows, context->last.data)
                       : NULL;
    if (end) {
        packer->at = end;
        context->last = rows;
        return true;
    }
    size_t count = read_numbers(rows), needed = is_by_place ? count : columns;
    if (count == ABSENT || count % columns ||
        packer->bits.at + (count + columns) * CODE_BYTES_MAX > codes + sizeof codes)
        return false;
    if (needed > context->count) {
        if (needed > PACKED_PREDICTIONS_MAX - packer->prediction_count)
            return false;
        *context = (struct packed_context){.first = packer->prediction_count, .count = needed};
        while (needed--)
            predictions[packer->prediction_count++] = PREDICTION_FIRST;
    }
    context->last = rows;
    packer->at = wire_put_uint(wire_put_uint(packer->at, columns), count / columns);
    for (size_t column = 0; count && column < columns; column++)
        put_column(&packer->bits, predictions + context->first + column, is_by_place ? columns : 0,
                   column, columns, count);
    return true;
}

/* Finds the rows, which follow the fields that are numbers. False for a record of another release.
 */
static bool divide(const struct record_traits *traits, struct span body, struct span *head,
                   struct span *fields, size_t *count)
{
    const uint8_t *start = body.data;
    const char *layout = traits->layout;
    for (uint64_t number; *layout == '0'; layout++)
        if (!wire_get_uint(&body, &number))
            return false;
    *head = span_between(start, body.data);
    for (*count = 0; layout[*count]; ++*count) {
        uint8_t length[WIRE_NUMBER_MAX];
        start = body.data;
        if (!wire_get_span(&body, &fields[*count]) ||
            wire_put_uint(length, fields[*count].size) - length != fields[*count].data - start)
            return false;
    }
    return !body.size;
}

/* A run's times can come in several records with one head, so those are counted. */
static bool put_rows(struct packer *packer, unsigned type, struct span head,
                     const struct span *fields, size_t count)
{
    const struct record_traits *traits = &record_traits[type];
    bool is_by_place = traits->packing == PACKING_BY_PLACE;
    uint64_t key = is_by_place ? XXH3_64bits_withSeed(head.data, head.size, type) : type;
    packer->repeats = is_by_place && key == packer->last_key ? packer->repeats + 1 : 0;
    packer->last_key = key;
    packer->at = mempcpy(packer->at,
                         (uint8_t[]){PACKED_TYPE, is_by_place ? PACKED_BY_PLACE : PACKED_BY_COLUMN,
                                     (uint8_t)type, (uint8_t)count},
                         4);
    packer->at = wire_put_span(packer->at, head);
    const char *columns = traits->layout + strlen(traits->layout) - count;
    for (size_t i = 0; i < count; i++)
        if (!put_field(packer, hash_step(hash_step(key, packer->repeats), i), fields[i],
                       (size_t)(columns[i] - '0'), is_by_place))
            return false;
    return true;
}

static bool put_record(struct packer *packer, unsigned type, struct span body)
{
    const struct record_traits *traits = &record_traits[type];
    struct span head, fields[RECORD_LAYOUT_MAX];
    size_t count;
    if (body.size > WIRE_RECORD_MAX || packer->at + ENTRY_BYTES_MAX > entries + ROOM_BYTES)
        return false;
    if (traits->packing >= PACKING_BY_PLACE && divide(traits, body, &head, fields, &count))
        return put_rows(packer, type, head, fields, count);
    bool is_difference = traits->packing == PACKING_DIFFERENCE;
    if (is_difference || type == PACKED_TYPE) {
        *packer->at++ = PACKED_TYPE;
        *packer->at++ = is_difference ? PACKED_DIFFERENCE : PACKED_VERBATIM;
    }
    packer->last_key = 0;
    packer->at = mempcpy(packer->at, body.data - WIRE_HEAD_BYTES, WIRE_HEAD_BYTES + body.size);
    if (is_difference) {
        combine_words(packer->at - body.size, body.size, packer->last_fields, false);
        packer->last_fields = body;
    }
    return true;
}

struct span pack_records(struct span records)
{
    uint8_t *first = entries + 2 * sizeof(uint32_t);
    struct packer packer = {.at = first, .bits.at = codes};
    wire_put_u32(entries, records.size);
    struct span body;
    for (unsigned type; wire_next_record(&records, &type, &body);)
        if (!put_record(&packer, type, body))
            return (struct span){0};
    if (records.size || (!packer.context_count && !packer.last_fields.size))
        return (struct span){0};
    wire_put_u32(entries + sizeof(uint32_t), (uint64_t)(packer.at - first));
    return span_between(
        entries,
        mempcpy(packer.at, codes, (size_t)(packer.bits.at - codes) + (packer.bits.count > 0)));
}
