/* The sink that keeps a bounded sample of each graph's runs, each with the times of its nodes. The
 * same capture always gives the same sample. */
#pragma once

#include "engine/model/run_sink.h"

struct sampled_run {
    uint64_t number, size_class, tokens;
    bool is_first; /* of its graph */
    float units;   /* Its times are to be divided by this. */
    float time_ns;
    float *nodes_ns; /* 0 for a node that had no time. Each split's remainder follows them. */
};

struct run_sample {
    struct sampled_run *items; /* After the end, in the order in which they ran. */
    size_t count, capacity;
    uint64_t seen;
    bool is_per_token;
};

/* Its sink frees it. */
struct samples *samples_new(void);
/* The graph must have run. */
struct run_sample *samples_of(struct samples *all, const struct graph *graph);

/* A graph's runs can differ a hundredfold in size. This chooses those of one size: one that matters
 * on both sides if there is any, and else the one with the most time on each. A first run is chosen
 * only if it is alone. The caller frees the items of both choices, but not their times. */
void samples_choose_alike(const struct run_sample *a, const struct run_sample *b,
                          struct run_sample choices[2]);
