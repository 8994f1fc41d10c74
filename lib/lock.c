#include "lib/lock.h"

#include "lib/futex.h"

#include <pthread.h>

enum { GENERATION_STEP = 2, WAIT_LIMIT_NS = 1000000000 };

uint32_t lock_generation = GENERATION_STEP;
struct lock lock_against_fork;

bool lock_wait(struct lock *lock)
{
    const uint32_t wanted = lock_generation | LOCK_WANTED;
    uint32_t seen;
    while (((seen = atomic_exchange(&lock->state, wanted)) | LOCK_WANTED) == wanted)
        KEEPING_ERRNO(futex_wait(&lock->state, wanted, WAIT_LIMIT_NS));
    return !seen;
}

void lock_wake(struct lock *lock)
{
    KEEPING_ERRNO(futex_wake(&lock->state));
}

static void before_fork(void)
{
    lock_take(&lock_against_fork);
}

static void in_parent(void)
{
    lock_release(&lock_against_fork);
}

static void in_child(void)
{
    lock_generation += GENERATION_STEP;
    atomic_store(&lock_against_fork.state, 0);
}

/* Handlers that are registered later prepare for a fork before this one. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}
