/* Finds what corresponds in two captures, which can come from other builds, types or devices. */
#pragma once

#include "engine/analysis/totals.h"

enum side { BEFORE, AFTER, SIDES };

struct graph_pair {
    const struct graph_totals *graphs[SIDES]; /* one is NULL if the other has no counterpart */
};

struct graph_pairs {
    struct graph_pair *items;
    size_t count, capacity;
};

/* Of the graphs with the most time. The caller frees the items. */
struct graph_pairs match_graphs(const struct totals *const totals[SIDES]);

/* Gives each working node of each side its counterpart's index, or ABSENT. Views and a scheduler's
 * copies get none. The caller frees both arrays. */
void match_nodes(const struct graph *const graphs[SIDES], uint64_t *partners[SIDES]);
