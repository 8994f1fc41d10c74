/* The sink that keeps one real run to stand for each graph: the median of a small sample at even
 * steps through its runs, and so never just a warm-up. */
#pragma once

#include "engine/model/run_sink.h"

struct typical_run {
    uint64_t number; /* It counts the graph's selected runs. */
    struct interval at;
    struct interval *nodes, *splits;
};

/* Its sink frees it. */
struct typical_runs *typical_runs_new(void);
/* After the end. NULL if the graph has no run. */
const struct typical_run *typical_run_of(const struct typical_runs *all, const struct graph *graph);
