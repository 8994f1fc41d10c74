/* Records encoded in private memory, to be published together. */
#pragma once

#include "lib/grow.h"
#include "schemas/records.h"

struct stage {
    ARRAY_OF(uint8_t) bytes;
    ARRAY_OF(uint8_t) rows; /* Scratch, so that no hook keeps long rows on the stack. */
    bool failed;            /* a record is missing for lack of memory */
};

static inline void stage_clear(struct stage *stage)
{
    stage->bytes.count = 0;
    stage->failed = false;
}

/* Room for the rows of the next record; NULL if memory is short. `bytes` is not 0. */
static inline uint8_t *stage_rows(struct stage *stage, size_t bytes)
{
    bool has_room = ARRAY_RESERVE(stage->rows, bytes);
    stage->failed |= !has_room;
    return has_room ? stage->rows.items : NULL;
}

static inline void stage_fini(struct stage *stage)
{
    free(stage->bytes.items);
    free(stage->rows.items);
}

static inline struct span stage_span(const struct stage *stage)
{
    return (struct span){stage->bytes.items, stage->bytes.count};
}

static inline void stage_append(struct stage *stage, struct span records)
{
    if (!records.size)
        return;
    if (!ARRAY_RESERVE(stage->bytes, stage->bytes.count + records.size)) {
        stage->failed = true;
        return;
    }
    memcpy(stage->bytes.items + stage->bytes.count, records.data, records.size);
    stage->bytes.count += records.size;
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
