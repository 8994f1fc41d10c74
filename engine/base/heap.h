/* Allocation outside the profiled program. Running out of memory ends the process with a message;
 * what a client or a file can make us allocate has limits of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *heap_new(size_t count, size_t item_bytes);
__attribute__((returns_nonnull)) char *heap_text(const char *text);
__attribute__((returns_nonnull)) void *heap_copy(const void *items, size_t count,
                                                 size_t item_bytes);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *heap_format(const char *format, ...);
/* A stream into `*text`, which is valid after fclose(). */
__attribute__((returns_nonnull)) FILE *heap_stream(char **text, size_t *size);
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
