/* How much work follows from a node's op and its shapes. */
#pragma once

#include "engine/model/graph.h"
#include "engine/model/shapes.h"

/* Each is 0 where it does not follow from the shapes. */
struct work {
    double bytes; /* Each input is read once, and the result is written. */
    double flops;
};

struct work work_of(const struct graph *graph, const struct node *node,
                    const struct shapes *shapes);
