/* The changes within one pair of graphs. */
#pragma once

#include "engine/analysis/diff/diff.h"
#include "engine/analysis/diff/noise.h"
#include "engine/analysis/diff/samples.h"

/* A node of the first graph and its counterpart; either can be ABSENT. */
struct couple {
    uint64_t key; /* equal within a group */
    uint64_t nodes[SIDES];
    uint64_t leader; /* the first graph's node whose time includes it on one side; or its own */
    double mean_ns[SIDES];
    bool is_altered; /* so its time is expected to change */
};

struct couples {
    struct couple *items;
    size_t count, capacity;
};

struct pairing {
    struct diff *diff;
    size_t comparison;
    const struct graph *const *graphs;
    struct samples *samples[SIDES];
    struct couples couples;
    double total_ns;   /* of the first capture's paired graphs */
    bool pools_differ; /* in their threads or CPUs */
};

/* Each adds to the diff's changes. The first also marks the altered couples, for the second,
 * which fills in the comparison's times. */
void changes_find_structural(const struct pairing *pairing);
void changes_find_timed(const struct pairing *pairing);

/* Puts the couples of equal keys together. */
void couples_sort(struct couples *couples);
/* Of sorted couples: the group that starts at `first`. It shares their memory. */
struct couples couples_group(struct couples couples, size_t first);
/* The couples' summed time on one side; and the runs' time without it. */
struct typical couples_typical(const struct pairing *pairing, struct couples couples,
                               enum side side);
struct typical couples_typical_rest(const struct pairing *pairing, struct couples couples,
                                    enum side side);
/* A change with the group's count, and the couple whose time changed most. */
struct change couples_change(const struct pairing *pairing, struct couples couples);
