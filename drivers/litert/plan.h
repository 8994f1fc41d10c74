/* Reads a subgraph's nodes and the order in which they run, through the memory planner that LiteRT
 * gives each subgraph. */
#pragma once

#include "drivers/litert/abi.h"

struct plan {
    struct context *context;
    void *info; /* The planner's view of the subgraph. */
    size_t step_count, node_count;
    char *nodes; /* Each is followed by its registration. */
    size_t node_bytes, registration_offset;
};

/* Whether the planner's objects agree with each other as expected. A subgraph can have no steps. */
bool plan_read(struct plan *plan, const void *planner);

/* The index of the node of that step. */
size_t plan_node_of_step(const struct plan *plan, size_t step);
/* Whether the tensor is one of the subgraph's outputs. */
bool plan_has_output(const struct plan *plan, int tensor);

static inline struct node *plan_node(const struct plan *plan, size_t index)
{
    return (struct node *)(plan->nodes + index * plan->node_bytes);
}

static inline struct registration *plan_registration(const struct plan *plan, size_t index)
{
    return (struct registration *)((char *)plan_node(plan, index) + plan->registration_offset);
}

/* NULL unless the node is one. */
static inline const struct partition *plan_partition(const struct plan *plan, size_t index)
{
    return plan_registration(plan, index)->code == OPERATOR_DELEGATE
               ? plan_node(plan, index)->builtin_data
               : NULL;
}
