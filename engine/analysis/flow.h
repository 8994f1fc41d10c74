/* What the analyses ask of a graph's nodes and edges. */
#pragma once

#include "engine/model/fields.h"

/* It was timed only with the other nodes of its split. */
static inline bool flow_shares_split(const struct node *node)
{
    return node->timing == TIMING_SPLIT && !node->time.runs;
}

static inline bool flow_is_op(const struct node *node, const char *op)
{
    return strcmp(node->op, op) == 0;
}

/* For each operand: what it is a view or a scheduler's copy of, or itself. The caller frees it. */
uint64_t *flow_sources(const struct graph *graph);

/* Of an operand that is its own source: no node computes it, and the graph does not write to it. */
bool flow_is_given(const struct graph *graph, uint64_t source);

/* The time of each node over all runs. Where a split was timed as a whole, its first node without
 * a time gets what the others leave. The caller frees it. */
uint64_t *flow_costs_ns(const struct graph *graph);

/* What a copy moved over all runs; 0 if that is not known. */
uint64_t flow_copied_bytes(const struct graph *graph, const struct node *node);

/* The time of all graphs. */
uint64_t flow_total_ns(const struct model *model);

/* A ggml device with memory of its own. BLAS is none. */
bool flow_is_offload_device(const struct model *model, uint64_t device);

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
