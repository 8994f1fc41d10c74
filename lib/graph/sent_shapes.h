/* Remembers a hash of what the daemon last heard of each operand's sizes, so that a run sends only
 * those that differ. */
#pragma once

#include "lib/grow.h"

#include <stdint.h>

struct sent_shapes {
    ARRAY_OF(uint64_t) hashes; /* One for each operand; 0 if the daemon has not heard of it. */
};

static inline bool sent_shapes_has(const struct sent_shapes *sent, size_t operand, uint64_t hash)
{
    return sent->hashes.items[operand] == (hash | 1);
}

static inline void sent_shapes_note(struct sent_shapes *sent, size_t operand, uint64_t hash)
{
    sent->hashes.items[operand] = hash | 1;
}

/* For operands whose records were dropped, and for all in a new epoch. */
static inline void sent_shapes_forget(struct sent_shapes *sent, size_t first, size_t end)
{
    for (; first < end; first++)
        sent->hashes.items[first] = 0;
}
