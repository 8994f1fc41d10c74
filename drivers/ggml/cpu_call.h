/* Times the nodes of a call of the CPU code that belongs to the split in progress. */
#pragma once

#include "drivers/ggml/run.h"

struct cpu_call {
    struct run *run; /* NULL if the nodes are not being timed */
    struct library *library;
    size_t first, count;
};

/* Changes the plan until cpu_call_end(). `library` is the CPU code's own, or NULL. */
void cpu_call_begin(struct cpu_call *call, struct library *library, const struct cgraph *graph,
                    struct cplan *plan);
void cpu_call_end(const struct cpu_call *call);

/* Makes the call through a CPU backend whose plan we never get to see. */
uintptr_t cpu_call_by_backend(struct library *library, forwarded compute, struct backend *backend,
                              void *graph, SPARE_PARAMETERS);
