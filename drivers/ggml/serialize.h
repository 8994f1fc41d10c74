/* Times the nodes of a backend that shows only splits, by giving it one at a time and waiting for
 * each. The scheduler's eval callback stays the program's own, and is called as before. */
#pragma once

#include "drivers/ggml/run.h"

struct backend_calls {
    void *backend;
    forwarded compute, synchronize; /* the second is NULL for a backend that needs no waiting */
};

/* Whether the profile asks for it, and this thread's run allows it. A check of the values needs
 * it on every backend. */
bool serialize_is_wanted(struct backend *backend, bool has_node_times);

/* Stands in for the call of the split in progress. */
uintptr_t serialize_split(struct run *run, struct backend_calls calls, void *graph,
                          SPARE_PARAMETERS);

/* The same for a call of the CPU code that came through no backend of ours. */
bool serialize_wants_cpu_call(const struct run *run, const struct cgraph *graph);
uintptr_t serialize_cpu_call(struct run *run, struct route *route, void *graph, void *plan,
                             SPARE_PARAMETERS);
