/* Allocation outside the profiled program. Running out of memory ends the process with a message;
 * what a client or a file can make us allocate has limits of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *heap_new(size_t count, size_t item_bytes);
__attribute__((returns_nonnull)) char *heap_text(const char *text);
__attribute__((returns_nonnull)) void *heap_copy(const void *items, size_t count,
                                                 size_t item_bytes);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *heap_format(const char *format, ...);
/* Appends to `*text`, which can be NULL. */
__attribute__((format(printf, 2, 3))) void heap_append(char **text, const char *format, ...);
/* A stream into `*text`, which is valid after fclose(). */
__attribute__((returns_nonnull)) FILE *heap_stream(char **text, size_t *size);
/* Unlike heap_new(), it leaves new bytes unset. `block` can be NULL. */
__attribute__((returns_nonnull)) void *heap_resize(void *block, size_t count, size_t item_bytes);
/* Doubles the capacity. */
__attribute__((returns_nonnull)) void *heap_grow(void *items, size_t *capacity, size_t item_bytes);

#define LIST_OF(type)           \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define LIST_APPEND(list, ...)                                                                \
    do {                                                                                      \
        if (!(list).items || (list).count == (list).capacity)                                 \
            (list).items =                                                                    \
                heap_grow((list).items, &(list).capacity, sizeof(__typeof__(*(list).items))); \
        (list).items[(list).count] = (__VA_ARGS__);                                           \
        (list).count++;                                                                       \
    } while (0)

#define LIST_RESERVE(list, need)                                                              \
    do {                                                                                      \
        while (!(list).items || (list).capacity < (need))                                     \
            (list).items =                                                                    \
                heap_grow((list).items, &(list).capacity, sizeof(__typeof__(*(list).items))); \
    } while (0)

#define LIST_EXTEND(list, more, more_count)                                                 \
    do {                                                                                    \
        LIST_RESERVE(list, (list).count + (more_count));                                    \
        if (more_count)                                                                     \
            memcpy((list).items + (list).count, more, (more_count) * sizeof *(list).items); \
        (list).count += (more_count);                                                       \
    } while (0)

/* Gives a list that was copied by assignment items of its own. */
#define LIST_UNSHARE(list)                                                                         \
    ((list).capacity = (list).count,                                                               \
     (list).items = (list).count                                                                   \
                        ? heap_copy((list).items, (list).count, sizeof(__typeof__(*(list).items))) \
                        : NULL)

/* For anything with `items` and `count`. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared
#define EACH_ITEM(item, list)                            \
    for (__typeof__(*(list).items) *item = (list).items; \
         item && item < (list).items + (list).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define LIST_SORT(list, compare)                                                           \
    do {                                                                                   \
        if ((list).items)                                                                  \
            qsort((list).items, (list).count, sizeof(__typeof__(*(list).items)), compare); \
    } while (0)

/* For the comparisons that sort. */
static inline int order_of(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__(*(array))))
