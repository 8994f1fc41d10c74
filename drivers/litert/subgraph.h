/* A subgraph as it is planned. Its steps are the nodes of its plan: operators, and partitions that
 * stand for several. A new plan makes a new one. */
#pragma once

#include "drivers/litert/plan.h"
#include "lib/graph/recording.h"

struct step {
    const struct node *node;
    size_t index;
    const struct partition *partition; /* NULL for an operator. */
    /* A hash of the shapes at the partition's edge when it was made. */
    uint64_t first_edge;
    bool has_stale_shapes; /* They had been changed before that. */
    bool is_hooked, has_kernels;
};

struct subgraph {
    struct recorded_graph graph;
    struct plan plan;
    struct step *steps;
    size_t first_hooked;
    int *operands; /* By tensor; negative for one that no node uses. */
    size_t tensor_count;
    ARRAY_OF(int) tensors; /* By operand. */
    ARRAY_OF(int) leaves;  /* The tensors that no node writes, and whose shapes can change. */
    /* These are for xnnpack.h. A subgraph has one run at a time. */
    uint64_t ticks_until_kernels;
    bool wants_kernels;
    ARRAY_OF(struct kernel_name {
        size_t step;
        char *name;
    })
    kernel_names;
};

extern const struct recorded_runtime subgraph_runtime;

static inline struct subgraph *subgraph_of_run(const struct recording *run)
{
    return (struct subgraph *)run->graph;
}

/* NULL if memory is short, or the nodes name tensors that there are not. */
struct subgraph *subgraph_new(const struct plan *plan);
/* For one whose plan is no more. It accepts NULL. */
void subgraph_release(struct subgraph *subgraph);
bool subgraph_has_plan(const struct subgraph *subgraph, const struct plan *plan);

/* After a step. */
void subgraph_read_shapes(struct recording *run, size_t step);

/* A hash of the shapes of the tensors that a partition reads and writes. */
uint64_t subgraph_hash_edge(const struct context *context, const struct partition *partition);
