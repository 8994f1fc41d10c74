/* Buffers, sub-buffers and images, each as a range of the allocation that holds it. */
#pragma once

#include "drivers/opencl/layer.h"

#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t buffer; /* counts allocations from 1; 0 means no memory */
    uint64_t buffer_bytes, offset, bytes;
};

/* For any eight bytes: the range if they are a live handle, else none. */
struct range memory_lookup(cl_mem handle);

/* For a handle that the runtime has just accepted, even one made by a call that is not hooked. */
struct range memory_range(cl_mem handle);

static inline struct range range_part(struct range whole, uint64_t offset, uint64_t bytes)
{
    return (struct range){whole.buffer, whole.buffer_bytes, whole.offset + offset, bytes};
}
