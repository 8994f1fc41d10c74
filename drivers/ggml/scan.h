/* Reads a tensor's values, and sums them up. */
#pragma once

#include "drivers/ggml/library.h"
#include "lib/grow.h"

struct scan {
    uint64_t elements; /* ABSENT if the tensor could not be read */
    uint64_t nans, infinities, negative_infinities;
    float min, max; /* of the finite ones; the first is greater if there are none */
};

/* Memory that is used again for each tensor. */
struct scan_room {
    ARRAY_OF(uint8_t) fetched;
    ARRAY_OF(float) row;
};

/* `from_device` allows a copy out of a buffer that is not the host's. The CPU's own such buffers
 * hold repacked weights, and ggml aborts when it is asked for those. */
struct scan scan_tensor(const struct library *library, const struct tensor *tensor,
                        bool from_device, struct scan_room *room);

/* Whether a value of this tensor's type can be a NaN by itself. */
bool scan_is_floating(const struct library *library, const struct tensor *tensor);
