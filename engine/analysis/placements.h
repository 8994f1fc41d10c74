/* Graphs of one topology and batch class that ran on other devices as the process went on. */
#pragma once

#include "engine/model/model.h"

struct placement_change {
    const struct graph *before, *after; /* by their first runs */
    uint64_t from, to;                  /* the devices that lost and gained the most nodes */
    uint64_t nodes;                     /* that the second gained */
    bool follows_size; /* no run of one was as large as a run of the other: ggml does this itself */
};

struct placement_changes {
    struct placement_change *items;
    size_t count, capacity;
};

/* The caller frees the items. */
struct placement_changes placements_find_changes(const struct model *model);

/* Of which ops run where. Like the topology, it does not depend on the nodes' order. Never 0. */
uint64_t placement_hash(const struct graph *graph);
