#include "engine/base/arena.h"

#include "engine/base/numbers.h"

enum { CHUNK_BYTES_MIN = 256, CHUNK_BYTES_MAX = 1 << 16, ALIGNMENT = sizeof(uint64_t) };

struct arena_chunk {
    struct arena_chunk *next;
    uint8_t bytes[];
};

/* A chunk is zeroed, and is used from its end to its start. */
static void *allocate(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->chunks || size > arena->free_bytes) {
        size_t usual = least_of(CHUNK_BYTES_MIN + arena->total_bytes / ALIGNMENT / 2 * ALIGNMENT,
                                CHUNK_BYTES_MAX);
        arena->free_bytes = greatest_of(size, usual);
        arena->total_bytes += arena->free_bytes;
        struct arena_chunk *chunk = heap_new(1, sizeof *chunk + arena->free_bytes);
        chunk->next = arena->chunks;
        arena->chunks = chunk;
    }
    arena->free_bytes -= size;
    return arena->chunks->bytes + arena->free_bytes;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

const char *arena_text(struct arena *arena, struct span text)
{
    return text.size ? memcpy(allocate(arena, text.size + 1), text.data, text.size) : "";
}

void arena_fini(struct arena *arena)
{
    for (struct arena_chunk *chunk; (chunk = arena->chunks); free(chunk))
        arena->chunks = chunk->next;
    *arena = (struct arena){0};
}
