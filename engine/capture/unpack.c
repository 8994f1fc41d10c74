#include "engine/base/heap.h"
#include "engine/capture/layout.h"
#include "engine/capture/packing.h"
#include "engine/capture/prediction.h"

enum { FIELD_BYTES_MAX = WIRE_RECORD_MAX * WIRE_NUMBER_MAX };

/* Past its end it reads zeros, which are no valid code. */
struct bit_reader {
    struct span bytes;
    size_t place;
};

struct unpacker {
    LIST_OF(uint8_t) records;
    LIST_OF(struct packed_context) contexts;
    LIST_OF(struct prediction) predictions;
    struct span entries;
    struct bit_reader bits;
    struct span last_fields; /* Of the last record that was stored as a difference. */
    uint8_t *at, *end;
    uint64_t numbers[WIRE_RECORD_MAX];
    uint8_t field[FIELD_BYTES_MAX];
};

struct unpacker *unpacker_new(void)
{
    return heap_new(1, sizeof(struct unpacker));
}

void unpacker_free(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    free(unpacker->records.items);
    free(unpacker->contexts.items);
    free(unpacker->predictions.items);
    free(unpacker);
}

/* The next 56 bits or more. */
static inline uint64_t peek(const struct bit_reader *bits)
{
    uint64_t window = 0;
    size_t first = bits->place / 8;
    if (__builtin_expect(first + sizeof window <= bits->bytes.size, 1)) {
        memcpy(&window, bits->bytes.data + first, sizeof window);
        return window >> bits->place % 8;
    }
    for (size_t i = first; i < bits->bytes.size; i++)
        window |= (uint64_t)bits->bytes.data[i] << 8 * (i - first);
    return window >> bits->place % 8;
}

static inline uint64_t take_bit(struct bit_reader *bits)
{
    uint64_t bit = peek(bits) & 1;
    bits->place++;
    return bit;
}

static inline bool take_difference(struct bit_reader *bits, unsigned plain, uint64_t *difference)
{
    uint64_t window = peek(bits);
    unsigned zeros = (unsigned)__builtin_ctzll(window | 1ULL << 56), has_top = zeros > 0,
             rest = plain + zeros - has_top;
    if (__builtin_expect(zeros + rest < 56, 1)) {
        *difference = (window >> zeros >> 1 & ((1ULL << rest) - 1)) | (uint64_t)has_top << rest;
        bits->place += zeros + 1 + rest;
        return true;
    }
    for (zeros = 0; zeros + plain <= 64 && !take_bit(bits);)
        zeros++;
    if (zeros + plain > 64)
        return false;
    rest = plain + zeros - has_top;
    *difference = has_top ? 1ULL << rest : 0;
    for (unsigned i = 0; i < rest; i++)
        *difference |= take_bit(bits) << i;
    return true;
}

/* With a `stride` of 0, one prediction serves the whole column. */
static bool take_column(struct unpacker *unpacker, struct prediction *prediction, size_t stride,
                        size_t column, size_t columns, size_t count)
{
    struct bit_reader bits = unpacker->bits;
    uint64_t *number = unpacker->numbers + column, *end = unpacker->numbers + count;
    size_t rows = (size_t)(end - number + (ptrdiff_t)columns - 1) / columns;
    bool is_coded = take_bit(&bits);
    for (size_t row = 0; !is_coded && row < rows; row++)
        number[row * columns] = prediction[row * stride].value;
    for (size_t row = 0; is_coded && row < rows; row++) {
        struct prediction own = prediction[row * stride];
        uint64_t difference;
        if (!take_difference(&bits, prediction_plain_bits(&own), &difference))
            return false;
        uint64_t value = number[row * columns] =
            own.value + (difference >> 1 ^ (0 - (difference & 1)));
        prediction_learn(&own, value, difference);
        prediction[row * stride] = own;
    }
    unpacker->bits = bits;
    return bits.place <= 8 * bits.bytes.size;
}

static bool take_rows(struct unpacker *unpacker, struct packed_context *context, size_t columns,
                      bool is_by_place, struct span *field)
{
    uint64_t rows;
    if (!wire_get_uint(&unpacker->entries, &rows) || rows > WIRE_RECORD_MAX ||
        columns > WIRE_RECORD_MAX || rows * columns > WIRE_RECORD_MAX)
        return false;
    size_t count = rows * columns, needed = is_by_place ? count : columns;
    if (needed > context->count) {
        if (needed > PACKED_PREDICTIONS_MAX - unpacker->predictions.count)
            return false;
        *context = (struct packed_context){.first = unpacker->predictions.count, .count = needed};
        while (needed--)
            LIST_APPEND(unpacker->predictions, PREDICTION_FIRST);
    }
    for (size_t column = 0; count && column < columns; column++)
        if (!take_column(unpacker, unpacker->predictions.items + context->first + column,
                         is_by_place ? columns : 0, column, columns, count))
            return false;
    uint8_t *end = unpacker->field;
    for (size_t i = 0; i < count; i++)
        end = wire_put_uint(end, unpacker->numbers[i]);
    *field = span_between(unpacker->field, end);
    return true;
}

static bool append(struct unpacker *unpacker, struct span bytes)
{
    if (bytes.size > (size_t)(unpacker->end - unpacker->at))
        return false;
    unpacker->at = bytes.size ? mempcpy(unpacker->at, bytes.data, bytes.size) : unpacker->at;
    return true;
}

/* Changes bytes of the field that was appended last. */
static bool take_patch(struct unpacker *unpacker, size_t size)
{
    uint8_t *after = unpacker->at - size;
    for (uint64_t step; wire_get_uint(&unpacker->entries, &step);
         span_skip(&unpacker->entries, 1)) {
        if (!step)
            return true;
        if (step > (size_t)(unpacker->at - after) || !unpacker->entries.size)
            return false;
        after += step;
        after[-1] = unpacker->entries.data[0];
    }
    return false;
}

static bool take_field(struct unpacker *unpacker, bool is_by_place)
{
    uint64_t number, columns;
    if (!wire_get_uint(&unpacker->entries, &number) || number > unpacker->contexts.count ||
        number >= PACKED_CONTEXTS_MAX || !wire_get_uint(&unpacker->entries, &columns))
        return false;
    if (number == unpacker->contexts.count)
        LIST_APPEND(unpacker->contexts, (struct packed_context){0});
    struct packed_context *context = &unpacker->contexts.items[number];
    struct span field = context->last;
    uint8_t length[WIRE_NUMBER_MAX];
    bool is_patch = columns == PACKED_PATCH;
    if ((columns && !is_patch && !take_rows(unpacker, context, columns, is_by_place, &field)) ||
        !append(unpacker, span_between(length, wire_put_uint(length, field.size))))
        return false;
    context->last = (struct span){unpacker->at, field.size};
    return append(unpacker, field) && (!is_patch || take_patch(unpacker, field.size));
}

static bool take_record_with_rows(struct unpacker *unpacker, bool is_by_place)
{
    struct span *entries = &unpacker->entries, head;
    uint8_t *start = unpacker->at;
    if (entries->size < 2)
        return false;
    unsigned type = entries->data[0], fields = entries->data[1];
    span_skip(entries, 2);
    bool is_whole =
        wire_get_span(entries, &head) &&
        append(unpacker, (struct span){(uint8_t[WIRE_HEAD_BYTES]){0}, WIRE_HEAD_BYTES}) &&
        append(unpacker, head);
    while (is_whole && fields--)
        is_whole = take_field(unpacker, is_by_place);
    if (!is_whole || unpacker->at - start > UINT16_MAX)
        return false;
    wire_close_record(start, type, unpacker->at);
    return true;
}

static bool take_entry(struct unpacker *unpacker)
{
    struct span *entries = &unpacker->entries, body;
    unsigned method = PACKED_VERBATIM, type;
    if (entries->size > 1 && entries->data[0] == PACKED_TYPE) {
        method = entries->data[1];
        span_skip(entries, 2);
    }
    if (method > PACKED_DIFFERENCE)
        return method <= PACKED_BY_COLUMN &&
               take_record_with_rows(unpacker, method == PACKED_BY_PLACE);
    if (!wire_next_record(entries, &type, &body) ||
        !append(unpacker, (struct span){body.data - WIRE_HEAD_BYTES, WIRE_HEAD_BYTES + body.size}))
        return false;
    if (method == PACKED_DIFFERENCE) {
        combine_words(unpacker->at - body.size, body.size, unpacker->last_fields, true);
        unpacker->last_fields = (struct span){unpacker->at - body.size, body.size};
    }
    return true;
}

bool unpack_records(struct unpacker *unpacker, struct span packed, struct span *records)
{
    uint64_t size, entry_bytes;
    if (!wire_get_u32(&packed, &size) || !wire_get_u32(&packed, &entry_bytes) || !size ||
        size > BLOCK_BYTES_MAX || entry_bytes > packed.size)
        return false;
    LIST_RESERVE(unpacker->records, size);
    unpacker->contexts.count = unpacker->predictions.count = unpacker->last_fields.size = 0;
    unpacker->entries = (struct span){packed.data, entry_bytes};
    unpacker->bits =
        (struct bit_reader){.bytes = {packed.data + entry_bytes, packed.size - entry_bytes}};
    unpacker->at = unpacker->records.items;
    unpacker->end = unpacker->at + size;
    while (unpacker->entries.size)
        if (!take_entry(unpacker))
            return false;
    *records = (struct span){unpacker->records.items, size};
    return unpacker->at == unpacker->end;
}
