/* Tells the daemon which sizes, places and buffers of a family differ from what it last heard. */
#pragma once

#include "drivers/ggml/family.h"

struct seen_buffer {
    struct buffer *buffer;
    uintptr_t base;
    uint64_t bytes, key;
};

/* Scratch for one run. */
struct shapes {
    ARRAY_OF(struct seen_buffer) buffers; /* by slot */
    size_t last_slot;
    bool changed; /* something was sent */
    uint8_t rows[WIRE_RECORD_MAX - 64];
    uint8_t record[WIRE_RECORD_MAX];
};

/* False if not all of it found room. What did is not sent again. */
bool shapes_publish(struct shapes *shapes, struct family *family, const struct run *run);
