/* Records encoded in private memory, to be published together. */
#pragma once

#include "lib/grow.h"
#include "schemas/records.h"

struct stage {
    ARRAY_OF(uint8_t) bytes;
    bool failed; /* a record is missing for lack of memory */
};

static inline void stage_clear(struct stage *stage)
{
    stage->bytes.count = 0;
    stage->failed = false;
}

static inline struct span stage_span(const struct stage *stage)
{
    return (struct span){stage->bytes.items, stage->bytes.count};
}

/* Appends record_NAME with the given designated fields. */
#define STAGE_RECORD(stage, name, ...)                                                            \
    do {                                                                                          \
        const struct record_##name staged = {__VA_ARGS__};                                        \
        if (ARRAY_RESERVE((stage)->bytes, (stage)->bytes.count + record_##name##_bound(&staged))) \
            (stage)->bytes.count =                                                                \
                (size_t)(record_##name##_put((stage)->bytes.items + (stage)->bytes.count,         \
                                             &staged) -                                           \
                         (stage)->bytes.items);                                                   \
        else                                                                                      \
            (stage)->failed = true;                                                               \
    } while (0)
