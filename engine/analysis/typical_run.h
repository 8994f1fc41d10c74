/* One real run to stand for a graph: the median of a small sample, so never just a warm-up. */
#pragma once

#include "engine/model/model.h"

struct typical_run {
    uint64_t number; /* among the graph's recorded runs */
    struct interval at;
    struct interval *splits;
    struct node_run *nodes; /* NULL if the graph has no run */
};

/* Replays the capture, and fills one of `out` for each graph. They are to be finished even after a
 * failure. */
int typical_runs_find(const struct model *model, const struct graph *const *graphs, size_t count,
                      struct typical_run *out);
void typical_run_fini(struct typical_run *run);
