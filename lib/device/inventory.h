/* Keeps the daemon told of the devices, kernels and memory objects that commands refer to, so that
 * a command need check only one thing. What finds no room waits here; after a reconnect, or too
 * long a wait, all that is alive is sent anew. */
#pragma once

#include "lib/lock.h"
#include "lib/stage.h"

/* Guards what the inventory lists. No call into the runtime is made under it. */
extern struct lock inventory_lock;

/* The epoch in which the daemon has everything; else 0. */
extern _Atomic uint32_t inventory_epoch;

/* Under the lock, once the change is made. A definition is kept for later epochs too, and fails if
 * memory is short. */
void inventory_note(struct span record);
bool inventory_define(struct span record);

/* A driver's live objects. Its `stage` is called under the lock, and adds a record for each. */
struct inventory_source {
    void (*stage)(struct stage *stage);
    struct inventory_source *next;
};

/* Call it once for each driver, before its first object. */
void inventory_add_source(struct inventory_source *source);

/* False if the rings have no room for all of it yet. Keeps errno. */
bool inventory_catch_up(uint32_t epoch);

static inline bool inventory_is_sent(uint32_t epoch)
{
    /* Pairs with the store in flush(): those records precede the caller's. */
    return LIKELY(atomic_load_explicit(&inventory_epoch, memory_order_acquire) == epoch) ||
           inventory_catch_up(epoch);
}
