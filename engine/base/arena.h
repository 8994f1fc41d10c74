/* Many small allocations that are freed together. All zeroes is an empty arena. */
#pragma once

#include "schemas/wire.h"

struct arena {
    struct arena_chunk *chunks;
    size_t free_bytes;  /* The room that is left in the latest chunk. */
    size_t total_bytes; /* The size of all chunks. */
};

/* The results are aligned for 64-bit numbers, and are never NULL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* The copy ends at the first NUL, if the text has one. */
const char *arena_text(struct arena *arena, struct span text);
void arena_fini(struct arena *arena);
