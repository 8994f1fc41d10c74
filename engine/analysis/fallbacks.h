/* What ran on the CPU although a device with its own memory was in use, and what that cost.
 *
 * Nodes that only follow a neighbour there, and the copies to and fro, are charged to the node
 * that caused it. A lookup of the input's embeddings is on the CPU by design, and is left out. */
#pragma once

#include "engine/analysis/totals.h"

enum cause {
    CAUSE_UNSUPPORTED,
    CAUSE_WEIGHTS_ON_CPU,
    CAUSE_STATE_ON_CPU,
    CAUSE_UNKNOWN,
    CAUSE_COUNT
};

extern const char *const cause_names[CAUSE_COUNT];

/* One for each op and its types that is unsupported, and one for each other cause. Sums are over
 * all runs of all graphs. */
struct fallback_cost {
    enum cause cause;
    const struct graph_totals *sums; /* The graph of its most costly node. */
    uint64_t node, node_ns;
    uint64_t device;     /* that it did not run on */
    bool is_kept_on_cpu; /* As weights_are_kept_on_cpu() tells. */
    /* The largest node of the same op and types that the device did run; NULL if there is none. */
    const struct graph_totals *accepted;
    uint64_t accepted_node;
    struct numbers graphs;
    uint64_t nodes, followers;
    uint64_t time_ns, copy_ns, copied_bytes;
};

struct fallback_costs {
    struct fallback_cost *items; /* the most costly first */
    size_t count, capacity;
};

struct fallback_costs fallbacks_find(const struct totals *totals);
void fallbacks_fini(struct fallback_costs *costs);
