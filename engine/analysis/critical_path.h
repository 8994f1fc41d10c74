/* The chain of dependent nodes that takes longest. No number of queues or devices makes a run
 * shorter than it. */
#pragma once

#include "engine/analysis/totals.h"

/* Times are those of a mean run. */
struct critical_path {
    const struct graph *graph;
    struct numbers nodes; /* without views; empty if working nodes have no times of their own */
    uint64_t time_ns, all_nodes_ns;
};

/* The caller frees the nodes. */
struct critical_path critical_path_of(const struct graph_totals *sums);
