/* Which nodes a dump's `select` and `neighbours` keep, and in what order. */
#pragma once

#include "engine/analysis/totals.h"

struct selected {
    bool *nodes;    /* by index */
    bool *operands; /* those that the kept nodes read or write */
    size_t count;   /* of kept nodes */
};

/* With no dump, all. */
struct selected select_nodes(const struct totals *totals, const struct graph_totals *sums,
                             const struct profile_dump *dump);
void selected_fini(struct selected *selected);

/* The kept nodes in the dump's order. The caller frees the items. */
struct numbers selected_in_order(const struct selected *selected, const struct graph_totals *sums,
                                 enum order order);
