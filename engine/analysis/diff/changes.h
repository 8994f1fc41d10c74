/* The steps of a diff, most of which find the changes within one pair of graphs. */
#pragma once

#include "engine/analysis/diff/diff.h"
#include "engine/analysis/diff/samples.h"

/* A smaller change is none, however well it is known. docs/questions/diff.md repeats it. */
#define CHANGE_MIN 0.05
/* The same for an op or a node. */
#define PART_CHANGE_MIN 0.13

/* A node of the first graph and its counterpart; either can be ABSENT. */
struct matched_pair {
    uint64_t key; /* equal within a group */
    uint64_t nodes[SIDES];
    uint64_t leader; /* the first graph's node whose time includes it on one side; or its own */
    double mean_ns[SIDES];
    bool is_altered; /* so its time is expected to change */
};

struct matched_pairs {
    struct matched_pair *items;
    size_t count, capacity;
};

struct pairing {
    struct diff *diff;
    size_t comparison;
    const struct graph_totals *const *graphs;
    struct run_sample *samples[SIDES];
    struct matched_pairs pairs;
    double total_ns; /* of the first capture's paired graphs */
};

/* Each adds to the diff's changes. The first also marks the altered pairs, for the second,
 * which fills in the comparison's times. */
void changes_find_structural(const struct pairing *pairing);
void changes_find_timed(const struct pairing *pairing);

/* These add to the diff. The last two come after the pairs' changes, in this order. */
void setups_compare(struct diff *diff);
void launches_compare(struct diff *diff, struct samples *const samples[SIDES]);
void verdicts_find(struct diff *diff, const struct courses *before, const struct courses *after);

/* Puts the pairs of equal keys together. */
void matched_pairs_sort(struct matched_pairs *pairs);
/* Of sorted pairs: the group that starts at `first`. It shares their memory. */
struct matched_pairs matched_pairs_group(struct matched_pairs pairs, size_t first);
/* The pairs' summed time on one side; and the runs' time without it. */
struct typical matched_pairs_typical(const struct pairing *pairing, struct matched_pairs pairs,
                                     enum side side);
struct typical matched_pairs_typical_rest(const struct pairing *pairing, struct matched_pairs pairs,
                                          enum side side);
/* A change with the group's count, and the pair whose time changed most. */
struct change matched_pairs_change(const struct pairing *pairing, struct matched_pairs pairs);
