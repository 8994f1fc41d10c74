/* What changed between two captures. */
#pragma once

#include "engine/analysis/analysis.h"
#include "engine/analysis/diff/noise.h"

/* Two graphs that correspond, or one that has no counterpart. Times are those of a typical run. */
struct comparison {
    const struct graph_totals *graphs[SIDES];
    uint64_t runs[SIDES]; /* that were compared */
    uint64_t threads[SIDES];
    bool is_per_token; /* Their runs have other numbers of tokens, so all times are for one. */
    struct shift shift;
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

enum verdict { VERDICT_UNKNOWN, VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_COUNT };

extern const char *const verdict_names[VERDICT_COUNT];

/* A phase of a model; or `host`, whose change and noise are parts of the time of all. */
struct phase_change {
    const char *phase, *model;
    enum verdict verdict;
    bool is_per_token; /* Else its times are those of a run. */
    bool is_like;      /* Only runs that did like work were compared. */
    bool is_overall;   /* Its change and noise are those of its sum with all other phases. */
    double time_ns[SIDES], change, noise;
};

struct difference {
    const char *what;
    char *sides[SIDES];
};

/* The time of each kernel, for as much work as the first capture has. */
struct work_by_kernel {
    struct shifts shifts; /* It is empty if whole runs can be compared. */
    const char *phase;
    double runs; /* Those of the first capture's main loop. */
};

struct diff {
    const struct totals *totals[SIDES];
    const char *path; /* That of the second capture. */
    LIST_OF(struct phase_change) phases;
    LIST_OF(struct difference) differences; /* between the set-ups */
    bool pools_differ, code_differs;        /* Each is a reason for other times. */
    LIST_OF(struct comparison) comparisons; /* the most time first */
    struct work_by_kernel by_kernel;
    LIST_OF(struct change) changes; /* the greatest effect first */
};

/* Of one capture with each of several. */
struct diffs {
    struct diff *items;
    size_t count;
};

/* Both must have run with NEEDS_SAMPLES and NEEDS_COURSES, and must outlive the diff. */
struct diff diff_of(const struct analysis *before, const struct analysis *after);
void diff_fini(struct diff *diff);

/* That of the phase that is slower by most; 0 if none is. */
double diff_slower_percent(const struct diff *diff);
