#include "lib/device/handles.h"

#include <stdlib.h>

/* The keys of claimed and dropped entries. No handle equals them, not even NULL. */
static const char claimed, dropped;

void *handle_claim(struct handle_table *table, const void *key, size_t entry_bytes)
{
    _Atomic(struct handle *) *bucket = handle_bucket(table, key);
    for (struct handle *entry = atomic_load(bucket); entry; entry = entry->next) {
        const void *seen = atomic_load_explicit(&entry->key, memory_order_relaxed);
        if (seen == &dropped && atomic_compare_exchange_strong(&entry->key, &seen, &claimed))
            return entry;
    }
    struct handle *entry = calloc(1, entry_bytes);
    if (!entry)
        return NULL;
    atomic_init(&entry->key, &claimed);
    entry->next = atomic_load(bucket);
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry))
        continue;
    return entry;
}

void handle_publish(struct handle *entry, const void *key)
{
    atomic_store_explicit(&entry->references, 1, memory_order_relaxed);
    atomic_store_explicit(&entry->key, key, memory_order_release);
}

void handle_retain(struct handle *entry)
{
    if (entry)
        atomic_fetch_add(&entry->references, 1);
}

bool handle_release(struct handle *entry)
{
    return entry && atomic_fetch_sub(&entry->references, 1) == 1;
}

void handle_drop(struct handle *entry)
{
    if (entry)
        atomic_store(&entry->key, &dropped);
}

void handle_visit(struct handle_table *table, void (*visit)(const struct handle *entry, void *data),
                  void *data)
{
    for (size_t bucket = 0; bucket < 1 << HANDLE_BUCKET_BITS; bucket++)
        for (struct handle *entry = atomic_load(&table->buckets[bucket]); entry;
             entry = entry->next)
            if (atomic_load(&entry->key) != &claimed && atomic_load(&entry->key) != &dropped)
                visit(entry, data);
}
