/* Puts our handlers into ggml's tables of functions.
 *
 * Each trampoline stands for one original function until that is unloaded, so nothing is kept for
 * each table, and tables can come and go unseen. If the trampolines run out, a slot stays as it is.
 */
#pragma once

#include "drivers/ggml/library.h"

struct original;
typedef uintptr_t (*trampoline_handler)(struct original *original, void *a, void *b,
                                        SPARE_PARAMETERS);

struct original {
    _Atomic(forwarded) function;
    _Atomic(trampoline_handler) handler;

    /* The rest is for a backend's compute function. */
    _Atomic(forwarded) synchronize; /* ggml requires it of exactly the asynchronous backends. */
    _Atomic(struct library *) cpu;  /* Its library, if it is a CPU backend's. */
    atomic_bool begins_runs;        /* Its scheduler cannot be hooked. */
    struct route route;             /* For those runs. */
};

/* The entry for a function, or the one that it is the trampoline of. NULL for NULL. */
struct original *trampoline_claim(forwarded function, trampoline_handler handler);
forwarded trampoline_of(const struct original *original);

/* Returns the function that the slot had before any patch; NULL if it is empty or NO_SLOT. */
forwarded trampoline_patch(void *table, int slot, trampoline_handler handler);

static inline forwarded table_function(const void *table, int slot)
{
    return slot == NO_SLOT
               ? NULL
               : atomic_load_explicit((_Atomic(forwarded) *)table + slot, memory_order_relaxed);
}

static inline uintptr_t original_call(struct original *original, void *a, void *b, SPARE_PARAMETERS)
{
    return atomic_load(&original->function)(a, b, SPARE_ARGUMENTS);
}
