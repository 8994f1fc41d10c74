/* Where a capture's time went. The caller frees each result's items. */
#pragma once

#include "engine/analysis/totals.h"

struct graph_ranking {
    const struct graph_totals **items;
    size_t count;
};

/* At most `limit` graphs, those with the most time first. But a program's main loop comes before
 * its set-up, however long that took. */
struct graph_ranking rank_graphs(const struct totals *totals, size_t limit);

struct op_time {
    const char *op; /* NULL for splits of several operations that were timed as a whole */
    uint64_t device, nodes, time_ns;
    uint64_t program; /* ABSENT unless another program has a kernel of this name in the graph. */
};

struct op_ranking {
    struct op_time *items;
    size_t count, capacity;
};

/* A graph's time by operation and device, the most first. */
struct op_ranking rank_ops(const struct graph_totals *sums);
