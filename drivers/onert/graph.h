/* An executor's lowered graph. Its steps are its operations, by their own numbers. */
#pragma once

#include "drivers/onert/tensors.h"

struct operation {
    char *op; /* NULL if the graph has none of this number. */
    size_t first_operand, output_count, input_count; /* These index the graph's `arguments`. */
    bool holds_graphs;
    const void *backend; /* It is known from its first job on. */
};

struct graph {
    struct recorded_graph recorded;
    const void *object;
    ARRAY_OF(struct operation) operations;
    ARRAY_OF(int) arguments;
    ARRAY_OF(uint32_t) numbers; /* By operand. */
    struct tensor *tensors;     /* Likewise. */
    ARRAY_OF(size_t)
    leaves; /* The operands that no operation writes, and whose shapes can change. */
};

/* NULL if it cannot be read. */
struct graph *graph_new(const void *executor);
