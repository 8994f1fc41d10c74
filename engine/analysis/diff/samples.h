/* A bounded sample of a graph's runs, each with the times of its nodes. */
#pragma once

#include "engine/model/model.h"

struct sampled_run {
    uint64_t number, size_class;
    float time_ns;
    float *nodes_ns; /* 0 for a node that had no time */
};

struct samples {
    struct sampled_run *items; /* in the order in which they ran */
    size_t count, capacity;
    size_t limit; /* 0 for a graph that is not wanted */
};

/* One for each of the model's graphs, none of them wanted. */
struct samples *samples_new(const struct model *model);
void samples_free(struct samples *all, const struct model *model);

/* Returns the graph's own. */
struct samples *samples_want(struct samples *all, const struct model *model,
                             const struct graph *graph);
/* Replays the capture. The same capture always gives the same sample. */
int samples_take(struct samples *all, const struct model *model);

/* A graph's runs can differ a hundredfold in size. This keeps those of one size: one that matters
 * on both sides if there is any, and else the one with the most time on each. */
void samples_keep_alike(struct samples *a, struct samples *b);
