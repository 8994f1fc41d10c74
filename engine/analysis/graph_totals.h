/* The sums over one graph's runs. Times are sums over the runs that had one.
 *
 * A graph is shown with the sizes, places and task counts of one real run: its largest. Of equally
 * large ones that is the first, or on CPU threads the fastest, whose threads were least disturbed.
 */
#pragma once

#include "engine/base/units.h"
#include "engine/model/run.h"

/* The commands of one name that served a node. */
struct launch_sum {
    const char *name;
    uint64_t device, launches, copied_bytes;
    struct timed time;
};

struct launch_sums {
    struct launch_sum *items;
    size_t count, capacity;
};

struct shown_argument {
    struct argument argument;
    struct shown text; /* Empty unless it is a scalar. */
    bool varied;
};

/* The counts of `struct upload_sample`. */
struct upload_sums {
    uint64_t sampled, compared, repeats, returns;
    const char *returned_from;
};

/* What only some nodes have. */
struct node_details {
    struct numbers thread_busy_ns;
    struct launch_sums kernels, transfers;
    /* These are for a node that is itself a command. */
    bool is_command;
    bool local_size_varied, global_size_varied;
    uint64_t runs; /* Those that had it. */
    struct upload_sums uploads;
    struct command shown;
    LIST_OF(struct shown_argument) arguments;
    uint64_t blocked_ns;
    struct timed queue_delay;
};

struct node_totals {
    struct timed time;
    uint64_t busy_ns, wait_ns, copied_bytes, fused_into;
    uint64_t threads, threads_active; /* In the run that is shown. */
    enum timing timing;
    bool overlaps;                /* In any run. */
    struct node_details *details; /* NULL if it has none. */
};

struct operand_totals {
    enum role role; /* The graph's; but what one run hands to the next is state. */
    uint32_t least_rank;
    uint64_t *least; /* The least size of each dimension; NULL unless the shape varied. */
    uint64_t buffer; /* Its id in the run that is shown. It is set when the capture ends. */
};

struct split_totals {
    struct timed time;
    uint64_t wait_ns;
    /* Those that its delegate has told of, in the runs that had them; each name comes once. */
    struct launch_sums kernels;
};

/* A graph's CPU splits that ran with so many threads on so many CPUs. */
struct pool_use {
    uint64_t threads, cpus, cpu_quota; /* The last is in thousandths of a CPU. */
    uint64_t time_ns, busy_ns, wait_ns, descheduled_ns;
};

/* What the system took from a graph's runs. The faults leave out the first run's. */
struct hindrance {
    uint64_t descheduled_ns, faults, major_faults, fault_ns;
};

struct graph_totals {
    const struct graph *graph;
    uint64_t runs;
    uint64_t runs_seen;    /* Those that were recorded, and those that the profile skipped. */
    uint64_t checked_runs; /* Those seen whose values were searched for NaN. */
    uint64_t size_min, size_max;
    uint64_t tokens_min, tokens_max; /* ABSENT and 0 if no run has tokens. */
    struct timed time;
    struct hindrance hindrance;
    struct node_totals *nodes;
    struct operand_totals *operands;
    struct split_totals *splits;
    struct numbers kernel_places; /* For each of the graph's kernels, that among its split's. */
    LIST_OF(struct pool_use) pools;
    const struct shapes *shapes,
        *last_shapes; /* Those of the run that is shown, and of the last. */
    uint64_t shown_time_ns;
    struct span file; /* Its ggml file, if it has one. */
};

struct graph_totals *graph_totals_new(const struct graph *graph);
void graph_totals_free(struct graph_totals *sums);
void graph_totals_add(struct graph_totals *sums, const struct run *run);

/* NULL gives NULL. */
struct node_details *node_details_copy(const struct node_details *details);
void node_details_free(struct node_details *details);

/* Never NULL. */
static inline const struct node_details *node_details_of(const struct graph_totals *sums,
                                                         size_t node)
{
    static const struct node_details none;
    return sums->nodes[node].details ? sums->nodes[node].details : &none;
}

static inline const struct extent *graph_extent(const struct graph_totals *sums, size_t operand)
{
    return &sums->shapes->extents.items[operand];
}

/* It was timed only with the other nodes of its split. */
static inline bool node_shares_split(const struct node_totals *node)
{
    return node->timing == TIMING_SPLIT && !node->time.runs;
}
