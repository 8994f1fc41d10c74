/* Times the nodes of a backend that shows only splits, by giving it one at a time and waiting for
 * each. The scheduler's eval callback stays the program's own, and is called as before. */
#pragma once

#include "drivers/ggml/run.h"

struct backend_calls {
    struct backend *backend;
    forwarded compute, synchronize; /* the second is NULL for a backend that needs no waiting */
};

/* Whether the profile asks for it, and this thread's run allows it. */
bool serialize_is_wanted(void);

/* Stands in for the call of the split in progress. */
uintptr_t serialize_split(struct run *run, struct backend_calls calls, void *graph,
                          SPARE_PARAMETERS);
