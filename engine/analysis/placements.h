/* Graphs of one topology and batch class that ran on other devices as the process went on. */
#pragma once

#include "engine/analysis/totals.h"

struct placement_change {
    const struct graph_totals *before, *after; /* by their first runs */
    uint64_t from, to;                         /* the devices that lost and gained the most nodes */
    uint64_t nodes;                            /* that the second gained */
    bool follows_size; /* no run of one was as large as a run of the other: ggml does this itself */
};

struct placement_changes {
    struct placement_change *items;
    size_t count, capacity;
};

/* The caller frees the items. */
struct placement_changes placements_find_changes(const struct totals *totals);
