/* The bytes that are allocated on each device over time. A buffer that the program has released
 * lives until its last command ends, which is known only later; so changes wait here. */
#pragma once

#include "engine/import/opencl/command.h"

enum { COUNTED_DEVICES = 64 };

struct level_change {
    uint64_t at_ns, device, bytes;
    struct allocation *released; /* NULL for an addition. */
};

struct level_changes {
    struct level_change *items;
    size_t count, capacity, first;
};

/* It starts as all zeroes but for its import. */
struct memory_levels {
    struct import *import;
    struct level_changes waiting; /* In the order of their records. */
    struct level_changes ends;    /* Releases whose times are known, in the order of those. */
    uint64_t bytes[COUNTED_DEVICES];
};

/* The time can be ABSENT. */
void memory_levels_change(struct memory_levels *levels, struct level_change change);
/* Hands on the changes that are known, and the ends until then. With ABSENT, all. */
void memory_levels_advance(struct memory_levels *levels, uint64_t until_ns);
void memory_levels_fini(struct memory_levels *levels);
