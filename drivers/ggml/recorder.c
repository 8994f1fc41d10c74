#include "drivers/ggml/recorder.h"

static struct {
    alignas(64) atomic_bool leased;
    struct recorder *recorder; /* made at its first lease, and kept */
} pool[PASSES_MAX];

/* A thread that gets the same recorder again finds its families there. */
static THREAD_LOCAL unsigned preferred;

static struct recorder *new_recorder(unsigned index)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (recorder) {
        recorder->index = index;
        recorder->run.pass = cpu_pass_at(index);
        recorder->families.first_number = index * FAMILIES_MAX;
    }
    return recorder;
}

struct recorder *recorder_lease(void)
{
    for (unsigned tries = 0; tries < PASSES_MAX; tries++) {
        unsigned index = (preferred + tries) % PASSES_MAX;
        /* Pairs with the release in recorder_release(). */
        if (atomic_exchange_explicit(&pool[index].leased, true, memory_order_acquire))
            continue;
        if (!pool[index].recorder)
            pool[index].recorder = new_recorder(index);
        if (!pool[index].recorder) {
            atomic_store(&pool[index].leased, false);
            return NULL;
        }
        preferred = index;
        return pool[index].recorder;
    }
    return NULL;
}

void recorder_release(struct recorder *recorder)
{
    atomic_store_explicit(&pool[recorder->index].leased, false, memory_order_release);
}
