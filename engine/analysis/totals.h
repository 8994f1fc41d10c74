/* The sink that sums up a stream of runs and events, by graph and by device. Its memory does not
 * grow with the number of runs. */
#pragma once

#include "engine/analysis/api_use.h"
#include "engine/analysis/graph_totals.h"
#include "engine/base/histogram.h"
#include "engine/model/model.h"

/* What a device's timed OpenCL commands did, and the gaps before them. */
struct activity {
    struct histogram kernels, gaps[GAP_COUNT];
    struct histogram latency; /* From queued to started, for commands that found the device idle. */
    struct timed transfers;
    uint64_t transferred_bytes;
};

struct device_totals {
    uint64_t compute_ns, transfer_ns; /* No instant counts twice, in one or in both. */
    uint64_t run_ns; /* The time during which a run with a split on it was in progress. */
    uint64_t untimed_splits, launches;
    struct activity activity;
    uint64_t peak_bytes; /* The most that was allocated at once; 0 if that is not known. */
};

struct listed_buffer {
    struct buffer *buffer;
    enum buffer_use use;
};

/* The first node that a check of the values has caught. */
struct bad_value {
    uint64_t runs; /* Those in which some node was caught. With 0, the rest is empty. */
    const struct graph_totals *sums;
    uint64_t node, run, start_ns;
    struct value_range result;
    LIST_OF(struct value_range) inputs;
};

/* How often each expert was chosen for one node, and for the others of its layer. */
struct expert_counts {
    uint64_t graph, node;
    uint64_t layer; /* It counts the graph's nodes that have counts. It is set at the end. */
    struct numbers counts;
};

struct totals {
    struct run_sink sink;
    const struct model *model;
    /* These also cover the graphs that have been retired. */
    uint64_t runs, runs_seen, checked_runs, unfinished_runs, overdue_runs, time_ns;
    uint64_t retired_graphs, retired_runs;
    uint64_t lost[LOSS_COUNT], opaque_commands;
    LIST_OF(struct device_totals) devices; /* After the end, one for each of the model's. */
    struct api_use api;
    struct bad_value first_nan, first_infinity;
    struct unfinished_run died_in;         /* Its start is ABSENT if there is none. */
    LIST_OF(struct expert_counts) experts; /* In the order of their graphs and nodes. */
    const char *selection; /* A sentence on the filter that the runs have passed; or NULL. */

    /* These two are listed at the end, in the order of their ids. */
    LIST_OF(struct graph_totals *) graphs;
    LIST_OF(struct listed_buffer) buffers;

    struct graph_slots slots;
    LIST_OF(struct buffer *) other_buffers;
};

/* Its sink frees it, which must be done before the model is. */
struct totals *totals_new(const struct model *model);

/* NULL if no run or event has named that graph. */
const struct graph_totals *totals_graph(const struct totals *totals, uint64_t id);
uint64_t totals_lost(const struct totals *totals);

/* For totals.c: lists the buffers that the graphs are shown with, and then the others. */
void totals_list_buffers(struct totals *totals);
