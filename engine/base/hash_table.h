/* Hash tables: uthash, with a hash that is quick on short keys. */
#pragma once

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

#define HASH_FUNCTION(key, bytes, hash) ((hash) = (unsigned)XXH3_64bits(key, bytes))
#include <uthash.h>

/* The analyzer does not know that only the head has no predecessor, so it sees a freed head after
 * each removal. It is shown a call instead. */
#ifdef __clang_analyzer__
void table_remove(void *head, void *item);
#undef HASH_DEL
#define HASH_DEL(head, item) table_remove(&(head), item)
#endif

/* Folds one number into a hash. */
static inline uint64_t hash_step(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value ^ hash >> 29) * 0x9e3779b97f4a7c15U + 1;
    return (hash ^ hash >> 32) * 0xd6e8feb86659fd93U ^ hash >> 40;
}

/* Folds a text, which can be NULL, into a hash. */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash_step(hash, 0);
}

/* Frees a table whose items were allocated one by one, calling `fini` on each first. */
#define HASH_TABLE_FREE(head, fini)                       \
    do {                                                  \
        __typeof__(head) table_item = (head), table_next; \
        HASH_CLEAR(hh, head);                             \
        for (; table_item; table_item = table_next) {     \
            table_next = table_item->hh.next;             \
            fini(table_item);                             \
            free(table_item);                             \
        }                                                 \
    } while (0)
#define NO_FINI(item) (void)(item)
