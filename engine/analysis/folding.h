/* Folds a graph for a picture: repeats that are alike become one block, and views become part of
 * the edges that lead through them. */
#pragma once

#include "engine/analysis/selection.h"

struct fold_options {
    bool repeats, views;
    bool placement; /* without it, a scheduler's copies fold too, and devices tell nothing apart */
};

/* Repeats that are alike. The first stands for all. */
struct block {
    const struct repeat *first;
    uint64_t count, time_ns;
    struct numbers layers; /* empty unless they are layers */
    uint64_t split;        /* that holds them all; else ABSENT */
};

struct folded_node {
    bool hidden;      /* not selected, or part of an edge */
    size_t stands_as; /* the node that is drawn for it */
    uint64_t block;   /* ABSENT if it is in none */
    uint64_t repeat;  /* likewise */
    size_t place;     /* in the graph's order */
};

struct folding {
    const struct graph *graph;
    /* The graph's, but a node or a split that stands for several has their summed times. */
    struct graph_totals sums;
    struct folded_node *nodes;
    uint64_t *sources;    /* for each operand: what it is a hidden view of, or itself */
    bool *split_is_whole; /* its time is that of exactly the nodes that are drawn in it */
    LIST_OF(struct block) blocks;
    size_t drawn, folded_views;
};

struct folding folding_new(const struct graph_totals *sums, const struct selected *selected,
                           struct fold_options options);
void folding_fini(struct folding *folding);

static inline bool folding_draws(const struct folding *folding, size_t node)
{
    return !folding->nodes[node].hidden && folding->nodes[node].stands_as == node;
}

/* The operand that is drawn for this one. */
uint64_t folding_operand(const struct folding *folding, uint64_t operand);
