/* Numbers hashes in the order in which they first come, so that a capture says which sources are
 * equal and nothing more. */
#pragma once

#include "lib/device/handles.h"

/* It starts as all zeroes. */
struct numbering {
    struct handle_table table;
    uint64_t count;
};

/* ABSENT if there are too many, or memory is short. */
uint64_t numbering_of(struct numbering *numbering, uint64_t hash);
