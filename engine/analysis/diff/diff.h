/* What changed between two captures. */
#pragma once

#include "engine/analysis/analysis.h"
#include "engine/analysis/diff/matching.h"

/* Two graphs that correspond, or one that has no counterpart. Times are those of a typical run. */
struct comparison {
    const struct graph_totals *graphs[SIDES];
    uint64_t runs[SIDES]; /* that were compared */
    uint64_t threads[SIDES];
    double time_ns[SIDES];
    double noise;        /* the part by which those must differ to count */
    double confirmed_ns; /* their difference if it counts; else the sum of the changes that do */
    double weight;       /* how many such runs the first capture's time stands for */
    uint64_t matched_nodes;
};

enum change_kind {
    CHANGE_SLOWER,
    CHANGE_FASTER,
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_MOVED,
    CHANGE_RESIZED,
    CHANGE_RETYPED,
    CHANGE_KIND_COUNT
};

/* What a change is about. */
enum change_extent {
    EXTENT_GRAPH,
    EXTENT_OP,
    EXTENT_SHAPE, /* the nodes of one op, with the same types and shapes */
    EXTENT_NODE,
    EXTENT_REST, /* all time that is in no node with a time on both sides, and in no changed device
                  */
    EXTENT_DEVICE, /* the splits of one device that were timed as wholes */
    EXTENT_COUNT
};

extern const char *const change_names[CHANGE_KIND_COUNT], *const change_extent_names[EXTENT_COUNT];

struct change {
    enum change_kind kind;
    enum change_extent extent;
    size_t comparison;
    uint64_t count;        /* of its nodes */
    const char *device;    /* for EXTENT_DEVICE */
    uint64_t nodes[SIDES]; /* the one that changed most; ABSENT where there is none */
    double time_ns[SIDES]; /* NaN where it is not known */
    double noise;          /* for slower and faster */
    double peers_change; /* the part by which nodes alike have changed; its effect is without it */
    double effect_ns;    /* on the whole capture; NaN if it is not known */
};

struct diff {
    const struct totals *totals[SIDES];
    LIST_OF(struct comparison) comparisons; /* the most time first */
    LIST_OF(struct change) changes;         /* the greatest effect first */
    bool has_pairs;
    /* The confirmed slowing of all paired graphs together, or of one that matters if that is more;
     * 0 if there is none. */
    double slower_percent;
};

/* Both must have run with NEEDS_SAMPLES, and must outlive the diff. It thins their samples out. */
struct diff diff_of(const struct analysis *before, const struct analysis *after);
void diff_fini(struct diff *diff);
