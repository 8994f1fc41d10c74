/* What the analyses ask of a graph's nodes and edges. */
#pragma once

#include "engine/analysis/graph_totals.h"

/* For each operand: what it is a view or a scheduler's copy of, or itself. The caller frees it. */
uint64_t *flow_sources(const struct graph *graph);
/* The same, where an op that has one of these traits counts as a view of its first input. */
uint64_t *flow_sources_through(const struct graph *graph, unsigned traits);

/* Of an operand that is its own source: no node computes it, and the graph does not write to it. */
bool flow_is_given(const struct graph *graph, uint64_t source);

/* The time of each node over all runs. Where a split was timed as a whole, its first node without
 * a time gets what the others leave. The caller frees it. */
uint64_t *flow_costs_ns(const struct graph_totals *sums);

/* What a copy moved over all runs; 0 if that is not known. */
uint64_t flow_copied_bytes(const struct graph_totals *sums, size_t node);
