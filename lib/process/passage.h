/* Functions of the C library that are exported only to see their arguments. Each call then goes on
 * untouched to the definition that it would have reached. */
#pragma once

#include "lib/stubs.h"
#include "lib/symbols.h"

struct passage {
    struct gate gate; /* first */
    const char *name;
    _Atomic(void *) next;
};

static inline EARLY void *passage_next(struct gate *gate)
{
    struct passage *passage = (struct passage *)gate;
    void *next = atomic_load_explicit(&passage->next, memory_order_relaxed);
    if (UNLIKELY(!next))
        atomic_store(&passage->next, next = symbols_libc_dlsym()(RTLD_NEXT, passage->name));
    return next;
}

/* The next definition is found at loading, since the calls can come from a signal handler or from
 * the child of a vfork. */
#define PASSAGE(function, look)                                                                  \
    STUB_GATE struct passage passage_##function = {.gate = {stub_ask, look}, .name = #function}; \
    STUB(function, passage_##function);                                                          \
    __attribute__((constructor)) static void find_##function(void)                               \
    {                                                                                            \
        passage_next(&passage_##function.gate);                                                  \
    }
