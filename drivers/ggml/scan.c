#include "drivers/ggml/scan.h"

#include "drivers/ggml/placement.h"

#include <math.h>
#include <stdio.h>

enum { FETCHED_BYTES_MAX = 1 << 30 };

enum element { ELEMENT_F32, ELEMENT_F16, ELEMENT_BF16, ELEMENT_I32, ELEMENT_I64, ELEMENT_OTHER };

typedef void (*dequantizer)(const void *blocks, float *values, int64_t count);

static const char *type_of(const struct library *library, const struct tensor *tensor)
{
    return library->call.type_name((int)read_u32(tensor, library->at.type));
}

static enum element element_of(const struct library *library, const struct tensor *tensor)
{
    static const char *const names[] = {"f32", "f16", "bf16", "i32", "i64"};
    const char *name = type_of(library, tensor);
    enum element element = 0;
    while (element < ELEMENT_OTHER && (!name || strcmp(name, names[element]) != 0))
        element++;
    return element;
}

bool scan_is_floating(const struct library *library, const struct tensor *tensor)
{
    return element_of(library, tensor) <= ELEMENT_BF16;
}

static float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float float_of_half(uint32_t half)
{
    uint32_t exponent = half >> 10 & 0x1f, fraction = half & 0x3ff;
    float size = !exponent
                     ? (float)fraction * 0x1p-24F
                     : float_of((exponent == 0x1f ? 0xff : exponent + 112) << 23 | fraction << 13);
    return half & 0x8000 ? -size : size;
}

static float value_at(const uint8_t *at, enum element element)
{
    uint16_t half;
    int64_t wide;
    switch (element) {
    case ELEMENT_F32:
        return float_of(read_u32(at, 0));
    case ELEMENT_I32:
        return (float)(int32_t)read_u32(at, 0);
    case ELEMENT_I64:
        memcpy(&wide, at, sizeof wide);
        return (float)wide;
    default:
        memcpy(&half, at, sizeof half);
        return element == ELEMENT_F16 ? float_of_half(half) : float_of((uint32_t)half << 16);
    }
}

static void count(struct scan *scan, float value)
{
    if (LIKELY(isfinite(value))) {
        scan->min = value < scan->min ? value : scan->min;
        scan->max = value > scan->max ? value : scan->max;
    } else {
        ++*(isnan(value) ? &scan->nans
            : value > 0  ? &scan->infinities
                         : &scan->negative_infinities);
    }
}

/* ggml has one such function for each quantised type. It takes rows whose blocks lie together. */
static dequantizer dequantizer_for(const struct library *library, const struct tensor *tensor)
{
    const struct functions *call = &library->call;
    const uint64_t *sizes = tensor_sizes(library, tensor);
    int type = (int)read_u32(tensor, library->at.type);
    const char *type_name = type_of(library, tensor);
    char name[64];
    if (!type_name || !call->type_size || !call->blck_size ||
        sizes[DIMENSIONS] != call->type_size(type) || call->blck_size(type) < 1 ||
        sizes[0] % (uint64_t)call->blck_size(type))
        return NULL;
    snprintf(name, sizeof name, "dequantize_row_%s", type_name);
    return (dequantizer)symbols_find(library->handle, name);
}

static const uint8_t *bytes_of(const struct library *library, const struct tensor *tensor,
                               bool from_device, struct scan_room *room)
{
    const struct functions *call = &library->call;
    const struct tensor *storage = read_pointer(tensor, library->at.storage);
    const uint8_t *data = read_pointer(tensor, library->at.data);
    if (!data || placement_is_host_memory(library, tensor))
        return data;
    /* Devices lay quantised weights out in their own ways, and give back only whole ones. */
    size_t bytes = call->nbytes(tensor);
    if (!from_device || placement_buffer_is_spread(library, tensor_buffer(library, tensor)) ||
        !call->backend_tensor_get || bytes > FETCHED_BYTES_MAX ||
        (storage && element_of(library, tensor) == ELEMENT_OTHER) ||
        !ARRAY_RESERVE(room->fetched, bytes))
        return NULL;
    call->backend_tensor_get(tensor, room->fetched.items, 0, bytes);
    return room->fetched.items;
}

struct scan scan_tensor(const struct library *library, const struct tensor *tensor,
                        bool from_device, struct scan_room *room)
{
    const uint64_t *sizes = tensor_sizes(library, tensor), *strides = sizes + DIMENSIONS;
    uint64_t rows = sizes[1] * sizes[2] * sizes[3];
    struct scan scan = {sizes[0] * rows, .min = INFINITY, .max = -INFINITY};
    if (!scan.elements)
        return scan;
    enum element element = element_of(library, tensor);
    dequantizer dequantize = element == ELEMENT_OTHER ? dequantizer_for(library, tensor) : NULL;
    bool can_read = element != ELEMENT_OTHER || (dequantize && ARRAY_RESERVE(room->row, sizes[0]));
    const uint8_t *data = can_read ? bytes_of(library, tensor, from_device, room) : NULL;
    if (!data)
        return (struct scan){ABSENT};

    for (uint64_t row = 0; row < rows; row++) {
        const uint8_t *at = data + row % sizes[1] * strides[1] +
                            row / sizes[1] % sizes[2] * strides[2] +
                            row / sizes[1] / sizes[2] * strides[3];
        if (dequantize)
            dequantize(at, room->row.items, (int64_t)sizes[0]);
        for (uint64_t i = 0; i < sizes[0]; i++)
            count(&scan, dequantize ? room->row.items[i] : value_at(at + i * strides[0], element));
    }
    return scan;
}
