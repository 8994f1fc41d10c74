/* For those who need more than sums: a replay can show each run as it is counted. Times are on the
 * host's monotonic clock. The graph is that of the replay in progress; its id and its nodes'
 * indices are those of any other replay of the file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SHAPE_DIMENSIONS = 4 };

struct interval {
    uint64_t start_ns, time_ns; /* either can be ABSENT */
};

struct node_run {
    struct interval at;
    uint64_t queued_ns, queue; /* of an OpenCL command; else ABSENT */
    uint64_t work_items;       /* of an OpenCL kernel; else 0 */
};

struct thread_run {
    uint64_t node, thread, busy_ns;
};

struct operand_size {
    uint64_t shape[SHAPE_DIMENSIONS], bytes; /* the second is ABSENT if they are not known */
};

struct graph_run {
    const struct graph *graph;
    uint64_t thread;
    struct interval at;
    const struct interval *splits;
    const struct node_run *nodes;
    const struct thread_run *threads;
    size_t thread_count;
    uint64_t size; /* in bytes and work-items; runs of one graph and size do the same work */
    /* Of each operand in this run; NULL if they are the graph's own in every run. They and the
     * work-items stay as they are while the version does. */
    const struct operand_size *sizes;
    uint64_t sizes_version;
    bool may_be_amended;
};

/* What became known of a ggml run after it was shown. */
struct amendment {
    uint64_t run_start_ns;
    enum { AMENDS_RUN, AMENDS_SPLIT, AMENDS_NODE } part;
    size_t index;
    struct interval at; /* for the run: how much longer it was */
};

/* An OpenCL command that belongs to a ggml node. */
struct node_command {
    uint64_t node;
    const char *name;
    bool is_kernel;
    uint64_t device, bytes, thread;
    struct node_run run;
};

/* Any of these can be NULL. */
struct watcher {
    void (*run)(struct watcher *watcher, const struct graph_run *run);
    void (*command)(struct watcher *watcher, const struct graph *graph,
                    const struct node_command *command);
    /* A thread was blocked. An asynchronous split that ends after its run's call comes as a split.
     */
    void (*wait)(struct watcher *watcher, uint64_t thread, const char *call, struct interval at);
    void (*split)(struct watcher *watcher, const struct graph *graph, uint64_t thread, size_t split,
                  struct interval at);
    /* The memory in use on a device, or in the buffers of a ggml device, has changed. */
    void (*memory)(struct watcher *watcher, const char *device, uint64_t at_ns, uint64_t bytes);
    void (*amend)(struct watcher *watcher, const struct graph *graph, struct amendment amendment);
    bool wants_only_totals; /* so a run need not come with its splits, nodes and threads */
};
