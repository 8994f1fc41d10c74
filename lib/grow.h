/* Arrays that grow. In the host a failed allocation is an outcome, never an end. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_OF(type)          \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* `items` is the address of the array's pointer. */
static inline bool grow_to(void *items, size_t *capacity, size_t need, size_t item_bytes)
{
    if (need <= *capacity)
        return true;
    void *block;
    memcpy(&block, items, sizeof block);
    size_t room = need > *capacity * 2 ? need : *capacity * 2;
    block = reallocarray(block, room, item_bytes);
    if (!block)
        return false;
    memcpy(items, &block, sizeof block);
    *capacity = room;
    return true;
}

/* All three give false if memory is short, and then leave the array as it was. */
#define ARRAY_RESERVE(array, need) \
    grow_to(&(array).items, &(array).capacity, need, sizeof(__typeof__(*(array).items)))
#define ARRAY_RESIZE(array, size) (ARRAY_RESERVE(array, size) && ((array).count = (size), true))
#define ARRAY_PUSH(array, ...)                                   \
    (ARRAY_RESERVE(array, (array).count + 1) && (array).items && \
     ((array).items[(array).count++] = (__VA_ARGS__), true))
