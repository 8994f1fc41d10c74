/* Which nodes a dump's `select` keeps. */
#pragma once

#include "daemon/model/model.h"

struct selected {
    bool *nodes;    /* by index */
    bool *operands; /* those that the kept nodes read or write */
    size_t count;   /* of kept nodes */
};

struct selected select_nodes(const struct model *model, const struct graph *graph,
                             const struct selection *selection);
void selected_fini(struct selected *selected);
