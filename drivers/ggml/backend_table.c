/* Each trampoline stands for one original function until that is unloaded, so nothing is kept for
 * each backend, and backends can come and go unseen. If the trampolines run out, a backend stays as
 * it is, and its nodes get no device. */
#include "drivers/ggml/backend_table.h"

#include "drivers/ggml/cpu_call.h"
#include "drivers/ggml/serialize.h"
#include "lib/notice.h"

#define EACH_TRAMPOLINE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
enum { TRAMPOLINES = 12 };

struct original {
    _Atomic(forwarded) function;
    /* For a compute function. ggml requires the first of exactly the asynchronous backends. */
    _Atomic(forwarded) synchronize;
    _Atomic(struct library *) cpu; /* its library, if it is a CPU backend's */
};

static struct original computes[TRAMPOLINES], synchronizes[TRAMPOLINES], copies[TRAMPOLINES];

static uintptr_t on_compute(struct original *original, void *backend, void *graph, SPARE_PARAMETERS)
{
    struct backend_calls calls = {backend, atomic_load(&original->function),
                                  atomic_load(&original->synchronize)};
    struct library *cpu = atomic_load(&original->cpu);
    bool serializes = serialize_is_wanted(cpu && cpu->at.plan_has_tick);
    struct run *run;
    KEEPING_ERRNO(run = run_begin_split(backend, graph, calls.synchronize && !serializes));
    uintptr_t status;
    if (run && !cpu)
        node_tracker_begin_split(run, graph);
    if (run && serializes)
        status = serialize_split(run, calls, graph, SPARE_ARGUMENTS);
    else if (run && cpu && cpu->at.ticks_by_backend)
        status = cpu_call_by_backend(cpu, calls.compute, backend, graph, SPARE_ARGUMENTS);
    else
        status = calls.compute(backend, graph, SPARE_ARGUMENTS);
    if (run && !cpu)
        KEEPING_ERRNO(node_tracker_end_split(run));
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
    KEEPING_ERRNO(run = run_begin_copy((const struct tensor *)c, (const struct tensor *)d, ABSENT));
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

/* The entry for the slot's function; NULL if it is empty, patched already, or one too many. */
static struct original *original_for(struct backend *backend, int slot, struct original *originals,
                                     const forwarded *trampolines)
{
    forwarded function = function_in(backend, slot);
    for (size_t i = 0; function && i < TRAMPOLINES; i++) {
        forwarded known = atomic_load(&originals[i].function);
        if (function == trampolines[i])
            return NULL;
        if (known == function)
            return &originals[i];
    }
    for (size_t i = 0; function && i < TRAMPOLINES; i++) {
        forwarded known = NULL;
        if (atomic_compare_exchange_strong(&originals[i].function, &known, function))
            symbols_clear_on_unload((const void *)function,
                                    (_Atomic uintptr_t *)&originals[i].function);
        if (!known || known == function)
            return &originals[i];
    }
    if (function)
        notice_add(NOTICE_PROBLEM,
                   "more than %d kinds of ggml backend are in use; the rest are not seen",
                   TRAMPOLINES);
    return NULL;
}

static void patch(struct backend *backend, int slot, struct original *originals,
                  const forwarded *trampolines)
{
    const struct original *original = original_for(backend, slot, originals, trampolines);
    if (original)
        atomic_store(slot_of(backend, slot), trampolines[original - originals]);
}

void backend_table_patch(const struct library *library, struct backend *backend)
{
    const struct layout *at = &library->at;
    struct original *compute =
        backend ? original_for(backend, at->compute_slot, computes, compute_trampolines) : NULL;
    if (!compute)
        return;
    atomic_store(&compute->synchronize, function_in(backend, at->synchronize_slot));
    bool is_cpu = strcmp(library->call.backend_name(backend), "CPU") == 0;
    atomic_store(&compute->cpu,
                 is_cpu ? library_at((const void *)atomic_load(&compute->function)) : NULL);
    patch(backend, at->compute_slot, computes, compute_trampolines);
    patch(backend, at->synchronize_slot, synchronizes, synchronize_trampolines);
    patch(backend, at->copy_slot, copies, copy_trampolines);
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
