#include "drivers/opencl/numbering.h"

#include "lib/device/inventory.h"

enum { NUMBERS_MAX = 1 << 16 };

struct numbered {
    struct handle handle;
    uint64_t number;
};

uint64_t numbering_of(struct numbering *numbering, uint64_t hash)
{
    const void *key = (const void *)(uintptr_t)(hash | 1);
    lock_take(&inventory_lock);
    struct numbered *entry = handle_find(&numbering->table, key);
    if (!entry && numbering->count < NUMBERS_MAX &&
        (entry = handle_claim(&numbering->table, key, sizeof *entry))) {
        entry->number = numbering->count++;
        handle_publish(&entry->handle, key);
    }
    lock_release(&inventory_lock);
    return entry ? entry->number : ABSENT;
}
