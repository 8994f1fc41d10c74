/* Shows each run of a capture once all of its times are known. A device's times can come long
 * after the run's own record. */
#pragma once

#include "engine/model/model.h"

struct settled_run {
    const struct graph *graph; /* the model's own */
    size_t place;              /* of that in the model's list */
    uint64_t number;           /* among the graph's recorded runs */
    struct interval at;
    struct interval *splits;
    struct node_run *nodes;
    /* For each split: the time of its nodes that have none of their own; else ABSENT. */
    uint64_t *rests_ns;
    const struct operand_size *sizes; /* as in a graph_run */
    uint64_t sizes_version, size;
};

typedef void run_taker(void *data, const struct settled_run *run);

/* Replays the model's file. Runs that have been added to it since it was loaded are left out. */
int runs_each(const struct model *model, run_taker *take, void *data);

/* Equal for sizes within about an eighth of each other. */
static inline uint64_t runs_size_class(uint64_t size)
{
    unsigned bits = size ? 64 - (unsigned)__builtin_clzll(size) : 0;
    unsigned dropped = bits > 4 ? bits - 4 : 0;
    return size >> dropped << dropped;
}
