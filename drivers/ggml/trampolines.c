#include "drivers/ggml/trampolines.h"

#include "lib/lock.h"
#include "lib/notice.h"

#define EIGHT(X, high) \
    X(high, 0) X(high, 1) X(high, 2) X(high, 3) X(high, 4) X(high, 5) X(high, 6) X(high, 7)
#define FORTY(X, a, b, c, d, e) EIGHT(X, a) EIGHT(X, b) EIGHT(X, c) EIGHT(X, d) EIGHT(X, e)
#define EACH_TRAMPOLINE(X) FORTY(X, 0, 1, 2, 3, 4) FORTY(X, 5, 6, 7, 8, 9)
enum { TRAMPOLINES = 80 };

static struct original originals[TRAMPOLINES];
static struct lock claiming;

#define DEFINE(high, low)                                                        \
    static uintptr_t trampoline_##high##low(void *a, void *b, SPARE_PARAMETERS)  \
    {                                                                            \
        struct original *original = &originals[(high)*8 + (low)];                \
        return atomic_load(&original->handler)(original, a, b, SPARE_ARGUMENTS); \
    }
EACH_TRAMPOLINE(DEFINE)

#define NAME(high, low) trampoline_##high##low,
static const forwarded trampolines[TRAMPOLINES] = {EACH_TRAMPOLINE(NAME)};

static struct original *find(forwarded function, trampoline_handler handler)
{
    for (size_t i = 0; i < TRAMPOLINES; i++)
        if (function == trampolines[i] || (atomic_load(&originals[i].function) == function &&
                                           atomic_load(&originals[i].handler) == handler))
            return &originals[i];
    return NULL;
}

struct original *trampoline_claim(forwarded function, trampoline_handler handler)
{
    struct original *original = function ? find(function, handler) : NULL;
    if (original || !function)
        return original;
    for (size_t i = 0; i < TRAMPOLINES && !original; i++) {
        lock_take(&claiming);
        if (!atomic_load(&originals[i].function)) {
            original = &originals[i];
            atomic_store(&original->handler, handler);
            atomic_store(&original->begins_runs, false);
            atomic_store(&original->function, function);
        }
        lock_release(&claiming);
    }
    if (original)
        symbols_clear_on_unload((const void *)function, (_Atomic uintptr_t *)&original->function);
    else
        notice_add_unseen("Load fewer of ggml's backends.",
                          "so many kinds of ggml backend are in use that the last are not seen");
    return original;
}

forwarded trampoline_of(const struct original *original)
{
    return trampolines[original - originals];
}

forwarded trampoline_patch(void *table, int slot, trampoline_handler handler)
{
    forwarded function = table_function(table, slot);
    struct original *original = trampoline_claim(function, handler);
    if (!original)
        return function;
    if (function != trampoline_of(original))
        atomic_store((_Atomic(forwarded) *)table + slot, trampoline_of(original));
    return atomic_load(&original->function);
}
