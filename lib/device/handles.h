/* What the driver knows about the program's objects, by handle. No lookup or change takes a lock.
 *
 * Entries are never freed or unlinked: a dropped one waits for another handle of its bucket. So a
 * table's size follows the most objects alive at once. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HANDLE_BUCKET_BITS = 14 };

/* The first member of each kind of object. */
struct handle {
    _Atomic(const void *) key;
    struct handle *next;
    atomic_uint references; /* the program's own */
    void *origin;           /* For the driver: where the program made it. */
};

struct handle_table {
    _Atomic(struct handle *) buckets[1 << HANDLE_BUCKET_BITS];
};

static inline _Atomic(struct handle *) *handle_bucket(struct handle_table *table, const void *key)
{
    return &table->buckets[(uint64_t)(uintptr_t)key * 0x9e3779b97f4a7c15U >>
                           (64 - HANDLE_BUCKET_BITS)];
}

static inline void *handle_find(struct handle_table *table, const void *key)
{
    /* Both loads pair with the stores in handle_publish(). */
    struct handle *entry = atomic_load_explicit(handle_bucket(table, key), memory_order_acquire);
    for (; entry; entry = entry->next)
        if (__builtin_expect(atomic_load_explicit(&entry->key, memory_order_acquire) == key, 1))
            return entry;
    return NULL;
}

/* An entry for `key` that nobody else can find yet: a zeroed one, or a dropped one as it was left.
 * NULL if memory is short. */
void *handle_claim(struct handle_table *table, const void *key, size_t entry_bytes);
/* Lets the claimed entry be found, with one reference. */
void handle_publish(struct handle *entry, const void *key);

void handle_retain(struct handle *entry);
/* True if that was the last reference. The caller then tidies up and drops the entry, before the
 * runtime hears of the release: most new handles reuse an old address. Both accept NULL. */
bool handle_release(struct handle *entry);
void handle_drop(struct handle *entry);

/* For a table that nobody changes meanwhile. */
void handle_visit(struct handle_table *table, void (*visit)(const struct handle *entry, void *data),
                  void *data);
