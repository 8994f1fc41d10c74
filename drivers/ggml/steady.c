#include "drivers/ggml/steady.h"

#include <xxhash.h>

/* The second run of a graph is read too, which catches a program that changes it at every run. */
enum { READ_EVERY = 64, NODES_AHEAD = 8 };

static _Atomic uint64_t changes;
static atomic_bool distrusted;

void steady_note_change(void)
{
    atomic_fetch_add_explicit(&changes, 1, memory_order_relaxed);
}

void steady_distrust(void)
{
    atomic_store(&distrusted, true);
}

static uint64_t checksum_of(const struct run *run, const struct split *split)
{
    uint64_t sum = 0;
    for (size_t i = split->first, end = split->first + split->count; i < end; i++) {
        if (i + NODES_AHEAD < end)
            tensor_prefetch(run->nodes.items[i + NODES_AHEAD], run->library->at.name);
        sum = tensor_checksum(run->library, run->nodes.items[i], sum) +
              tensor_name_checksum(run->library, run->nodes.items[i]);
    }
    return sum;
}

static uint64_t key_of(const struct run *run, uint64_t change_count)
{
    const uint64_t whole[] = {change_count, run->epoch, (uintptr_t)run->scheduler,
                              (uintptr_t)run->nodes.items, run->nodes.count};
    uint64_t key = XXH3_64bits(whole, sizeof whole);
    for (size_t i = 0; i < run->splits.count; i++) {
        const struct split *split = &run->splits.items[i];
        const uint64_t part[] = {(uintptr_t)split->backend, split->first, split->count,
                                 split->threads,
                                 split->checksum ? split->checksum : checksum_of(run, split)};
        key = XXH3_64bits_withSeed(part, sizeof part, key);
    }
    return XXH3_64bits_withSeed(run->copies.items, run->copies.count * sizeof *run->copies.items,
                                key) |
           1;
}

enum steadiness steady_judge(struct steady *steady, const struct run *run)
{
    uint64_t change_count = atomic_load_explicit(&changes, memory_order_relaxed);
    bool can_tell =
        run->scheduler && change_count && !atomic_load_explicit(&distrusted, memory_order_relaxed);
    uint64_t key = can_tell ? key_of(run, change_count) : 0;
    if (!key || key != steady->key) {
        *steady = (struct steady){key, 0};
        return STEADY_NOT;
    }
    return steady->runs_unread++ % READ_EVERY ? STEADY_TRUSTED : STEADY_TO_BE_CHECKED;
}
