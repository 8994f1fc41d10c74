/* A lock for stretches that only copy: nothing that can wait is done under one. All zeroes is free.
 * It is a fraction of a pthread mutex's instructions. */
#pragma once

#include "lib/futex.h"
#include "lib/host.h"

struct lock {
    _Atomic uint32_t state;
};

enum { LOCK_FREE, LOCK_TAKEN, LOCK_WANTED };

static __attribute__((noinline, cold, unused)) void lock_wait(struct lock *lock)
{
    while (atomic_exchange(&lock->state, LOCK_WANTED) != LOCK_FREE)
        KEEPING_ERRNO(futex_wait(&lock->state, LOCK_WANTED, 1000000000));
}

static __attribute__((noinline, cold, unused)) void lock_wake(struct lock *lock)
{
    KEEPING_ERRNO(futex_wake(&lock->state));
}

static inline void lock_take(struct lock *lock)
{
    uint32_t free_state = LOCK_FREE;
    if (UNLIKELY(!atomic_compare_exchange_strong(&lock->state, &free_state, LOCK_TAKEN)))
        lock_wait(lock);
}

static inline void lock_release(struct lock *lock)
{
    if (UNLIKELY(atomic_exchange(&lock->state, LOCK_FREE) == LOCK_WANTED))
        lock_wake(lock);
}
