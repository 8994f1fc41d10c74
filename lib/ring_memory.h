/* Maps the memory that a daemon has given this process. */
#pragma once

#include "schemas/ring_layout.h"

/* It starts as all zeroes. */
struct ring_memory {
    /* Once it is set, it stays valid for the life of the process, since threads count losses in it
     * without a lease. */
    struct ring_header *header;
    uint8_t *rings; /* NULL while nothing is mapped. */
    struct ring_geometry geometry;
};

int ring_memory_map(struct ring_memory *memory, int memfd, uint64_t buffer_bytes);
/* Leaves blank private memory in the header's place. */
void ring_memory_unmap(struct ring_memory *memory);
