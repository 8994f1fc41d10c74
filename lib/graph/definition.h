/* A graph's definition, and how much of it the daemon has. It is sent once in each epoch. What
 * finds no room in the rings is sent before the graph's next run. */
#pragma once

#include "lib/rings.h"
#include "lib/stage.h"

struct definition {
    struct stage records;
    uint32_t epoch; /* 0 until it is first sent. */
    size_t sent_bytes;
};

/* True if the epoch is new to it. The daemon then has nothing of the graph, not even its shapes. */
static inline bool definition_enter_epoch(struct definition *definition, uint32_t epoch)
{
    if (definition->epoch == epoch)
        return false;
    definition->epoch = epoch;
    definition->sent_bytes = 0;
    return true;
}

/* True once the daemon has all of it. */
static inline bool definition_publish(struct definition *definition)
{
    struct span rest = stage_span(&definition->records);
    span_skip(&rest, definition->sent_bytes);
    definition->sent_bytes += rings_publish(definition->epoch, rest);
    return definition->sent_bytes == definition->records.bytes.count;
}
