/* How much memory a graph's passing values need at once. Constants and state are left out. Views
 * and results that are computed in place share their memory, and count once. */
#pragma once

#include "engine/analysis/totals.h"

struct alive {
    uint64_t operand, bytes;
};

/* How far into a compute buffer the graph reaches. Gaps make that more than the live bytes. */
struct reach {
    uint64_t buffer, end_bytes;
};

struct memory_use {
    const struct graph_totals *sums;
    uint64_t peak_bytes, peak_node;
    LIST_OF(struct alive) alive; /* at the peak, the largest first */
    struct numbers live_bytes;   /* at each place of the graph's order */
    LIST_OF(struct reach) reaches;
};

/* In the run that the graph shows. */
struct memory_use memory_use_of(const struct graph_totals *sums);
void memory_use_fini(struct memory_use *use);

/* The buffers of weights and state; in a program that marks none, the graph's own constants. */
uint64_t memory_held_bytes(const struct totals *totals, const struct graph_totals *sums);
