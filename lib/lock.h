/* A lock for stretches that only copy. All zeroes is free. It is a fraction of a pthread mutex's
 * instructions, and the child of a fork never waits for a thread that it does not have. */
#pragma once

#include "lib/host.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
    _Atomic uint32_t state; /* 0, or the holder's lock_generation, perhaps with LOCK_WANTED. */
};

enum { LOCK_WANTED = 1 };

/* It is even, and differs between a process and its children. */
extern uint32_t lock_generation;

__attribute__((cold)) bool lock_wait(struct lock *lock);
__attribute__((cold)) void lock_wake(struct lock *lock);

/* False if another thread held it when this process was forked. It is taken all the same, but what
 * it guards may be half changed. */
static inline bool lock_take(struct lock *lock)
{
    uint32_t free_state = 0;
    return LIKELY(atomic_compare_exchange_strong(&lock->state, &free_state, lock_generation)) ||
           lock_wait(lock);
}

static inline void lock_release(struct lock *lock)
{
    if (UNLIKELY(atomic_exchange(&lock->state, 0) & LOCK_WANTED))
        lock_wake(lock);
}

/* A fork waits while this one is held. It is for rare and short stretches that a child must not
 * find half done, and no other lock is taken under it. */
extern struct lock lock_against_fork;
