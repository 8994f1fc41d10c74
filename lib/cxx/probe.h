/* Reads memory whose layout is only guessed. Nothing here faults, whatever the address. A check
 * takes a system call, so these are for probing once and not for hot paths. All keep errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool probe_is_readable(const void *address, size_t bytes);

/* The pointer at that index of an object; NULL if it cannot be read. */
void *probe_word(const void *object, ptrdiff_t index);

/* The text itself if it can be read up to a NUL within `limit` bytes; else NULL. */
const char *probe_text(const void *text, size_t limit);

/* The three words of a std::vector. */
struct probed_vector {
    char *begin, *end, *room_end;
};

/* Whether those words can be a vector that is not empty, and has items of a multiple of that size.
 */
bool probe_vector(const void *address, size_t item_bytes, struct probed_vector *out);

/* For a layout that has been checked. */
static inline void *object_word(const void *object, ptrdiff_t index)
{
    return ((void *const *)object)[index];
}

/* The virtual function in that slot, likewise. */
static inline void *object_method(const void *object, ptrdiff_t slot)
{
    return object_word(object_word(object, 0), slot);
}
