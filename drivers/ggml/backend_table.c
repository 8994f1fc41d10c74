/* Each trampoline stands for one original function for good, so nothing is kept for each backend,
 * and backends can come and go unseen. If the trampolines run out, a backend stays as it is, and
 * its nodes get no device. */
#include "drivers/ggml/backend_table.h"

#include "drivers/ggml/run.h"
#include "lib/notice.h"

#define EACH_TRAMPOLINE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
enum { TRAMPOLINES = 12 };

struct original {
    _Atomic(forwarded) function;
    atomic_bool asynchronous; /* for a compute function: its backend can be waited for */
};

static struct original computes[TRAMPOLINES], synchronizes[TRAMPOLINES], copies[TRAMPOLINES];

static uintptr_t on_compute(struct original *original, void *backend, void *graph, SPARE_PARAMETERS)
{
    struct run *run;
    KEEPING_ERRNO(run = run_begin_split(backend, graph, atomic_load(&original->asynchronous)));
    uintptr_t status = atomic_load(&original->function)(backend, graph, SPARE_ARGUMENTS);
    run_end_split(run);
    return status;
}

static uintptr_t on_synchronize(struct original *original, void *backend, void *b, SPARE_PARAMETERS)
{
    struct clock_mark start = clock_mark_now();
    uintptr_t result = atomic_load(&original->function)(backend, b, SPARE_ARGUMENTS);
    KEEPING_ERRNO(run_note_wait(backend, start));
    return result;
}

static uintptr_t on_copy(struct original *original, void *from, void *to, SPARE_PARAMETERS)
{
    struct run *run;
    KEEPING_ERRNO(run = run_begin_copy((const struct tensor *)c, (const struct tensor *)d));
    uintptr_t queued = atomic_load(&original->function)(from, to, SPARE_ARGUMENTS);
    run_end_copy(run, (uint8_t)queued ? COPY_QUEUED : COPY_REFUSED);
    return queued;
}

#define DEFINE_ONE(kind, originals, n)                              \
    static uintptr_t kind##_##n(void *a, void *b, SPARE_PARAMETERS) \
    {                                                               \
        return on_##kind(&(originals)[n], a, b, SPARE_ARGUMENTS);   \
    }
#define DEFINE_ALL(n)                \
    DEFINE_ONE(compute, computes, n) \
    DEFINE_ONE(synchronize, synchronizes, n) DEFINE_ONE(copy, copies, n)
EACH_TRAMPOLINE(DEFINE_ALL)

#define NAME_COMPUTE(n) compute_##n,
#define NAME_SYNCHRONIZE(n) synchronize_##n,
#define NAME_COPY(n) copy_##n,
static const forwarded compute_trampolines[] = {EACH_TRAMPOLINE(NAME_COMPUTE)};
static const forwarded synchronize_trampolines[] = {EACH_TRAMPOLINE(NAME_SYNCHRONIZE)};
static const forwarded copy_trampolines[] = {EACH_TRAMPOLINE(NAME_COPY)};

static _Atomic(forwarded) *slot_of(struct backend *backend, int slot)
{
    return (_Atomic(forwarded) *)(void *)backend + slot;
}

static forwarded function_in(struct backend *backend, int slot)
{
    return slot == NO_SLOT ? NULL
                           : atomic_load_explicit(slot_of(backend, slot), memory_order_relaxed);
}

static void patch(struct backend *backend, int slot, struct original *originals,
                  const forwarded *trampolines, bool asynchronous)
{
    forwarded function = function_in(backend, slot);
    if (!function || symbols_is_ours((const void *)function))
        return;
    for (size_t i = 0; i < TRAMPOLINES; i++) {
        forwarded known = NULL;
        if (atomic_compare_exchange_strong(&originals[i].function, &known, function) ||
            known == function) {
            atomic_store(&originals[i].asynchronous, asynchronous);
            atomic_store(slot_of(backend, slot), trampolines[i]);
            return;
        }
    }
    notice_add("more than %d kinds of ggml backend are in use; the rest are not seen", TRAMPOLINES);
}

void backend_table_patch(const struct library *library, struct backend *backend)
{
    const struct layout *at = &library->at;
    if (!backend)
        return;
    /* ggml requires this function of exactly those backends that work asynchronously. */
    bool asynchronous = function_in(backend, at->synchronize_slot) != NULL;
    patch(backend, at->compute_slot, computes, compute_trampolines, asynchronous);
    patch(backend, at->synchronize_slot, synchronizes, synchronize_trampolines, false);
    patch(backend, at->copy_slot, copies, copy_trampolines, false);
}

void backend_table_patch_scheduler(const struct library *library, void *scheduler)
{
    const struct functions *call = &library->call;
    /* Without these, each backend is patched when the scheduler calls its wrapper. */
    if (!scheduler || !call->backend_sched_get_n_backends || !call->backend_sched_get_backend)
        return;
    for (int i = call->backend_sched_get_n_backends(scheduler); i-- > 0;)
        backend_table_patch(library, call->backend_sched_get_backend(scheduler, i));
}
