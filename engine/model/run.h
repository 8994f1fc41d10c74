/* One execution of a graph, the same for every runtime. Times are on the host's monotonic clock,
 * and what was not measured is ABSENT. */
#pragma once

#include "engine/model/graph.h"
#include "engine/model/shapes.h"

struct node_run {
    /* The start is ABSENT where only the length was measured; run_place_nodes() then gives one. */
    struct interval at;
    uint64_t wait_ns;        /* Time at barriers, summed over its threads. */
    uint64_t copied_bytes;   /* What a copy moved. */
    uint32_t threads_active; /* 0 if it is not known. */
    uint8_t timing;          /* An `enum timing`. A fused node counts in the last timed one. */
    bool overlaps;           /* Its time cannot be told from a neighbour's. */
    bool has_spans;          /* It is a queued copy that the run has spans of. */
};

#define NODE_RUN_BLANK \
    ((struct node_run){.at = {ABSENT, ABSENT}, .wait_ns = ABSENT, .copied_bytes = ABSENT})

struct split_run {
    struct interval at;
    uint64_t wait_ns;      /* Time that the calling thread was blocked on this split's device. */
    uint64_t threads;      /* The size of its pool of CPU threads. */
    uint64_t remainder_ns; /* Its time without that of nodes that have their own. */
    uint64_t submitted_ns; /* When the call began that queued its latest part. */
    bool is_outstanding;   /* Its work was queued, and has not been seen to end. */
    bool is_end_unknown;   /* The wait for it did not tell when it ended. */
    bool has_spans;        /* The importer gives its spans. */
    bool is_shared;        /* Its time is in one span with other splits'. */
    bool is_in_commands;   /* Its work is on a timeline as commands. */
    bool is_untimed;       /* It is on no timeline, or not all of it. */
};

enum device_span_kind {
    DEVICE_SPAN_COMPUTE,
    DEVICE_SPAN_TRANSFER,
    DEVICE_SPAN_RUN, /* The whole run, for each device that it uses. */
};

/* A stretch of a device's timeline that is no single command. */
struct device_span {
    enum device_span_kind kind;
    uint64_t device, split, node; /* The node is a copy, or ABSENT. */
    struct interval at;
    uint64_t earlier_splits; /* It also covers so many that were handed on as untimed. */
    uint64_t busy_ns; /* The part of it that no earlier work, or no earlier run, has covered. */
};

/* Why a device stood still before a command. */
enum gap {
    GAP_AFTER_WAIT,   /* The program had waited for the device, and only then enqueued more. */
    GAP_AFTER_RESULT, /* The same, where it needed to wait for a download. */
    GAP_BUILD,        /* The program was compiling. */
    GAP_HOST_WORK,    /* The program enqueued nothing for a while. */
    GAP_ENQUEUE,      /* The device ran dry while the program was enqueueing. */
    GAP_DISPATCH,     /* The command was in a queue already. */
    GAP_UNEXPLAINED,  /* It is not known when the command was enqueued. */
    GAP_PAUSE,        /* The program enqueued nothing for a long while. */
    GAP_COUNT
};

enum argument_kind { ARGUMENT_OTHER, ARGUMENT_SCALAR, ARGUMENT_SIZE };

struct argument {
    uint64_t value; /* The bits of a scalar, or a size. */
    uint8_t kind;   /* An `enum argument_kind`. */
    uint8_t scalar_bytes;
};

/* What an upload's bytes were found to be. Only a sample of the uploads is looked at. */
struct upload_sample {
    bool is_sampled, is_compared; /* The second says that an earlier one to that place was too. */
    bool repeats;                 /* They were equal. */
    bool returns;                 /* They had just been downloaded. */
    const char *returned_from;    /* The op that had made them; or NULL. */
};

/* One piece of work that was given to a device. */
struct command {
    uint64_t node; /* The node that it serves; ABSENT for a launch that serves its split. */
    const char *name;
    const struct site *site; /* NULL if it is not known. */
    struct upload_sample upload;
    uint64_t device, queue, thread;
    struct interval at;
    uint64_t queue_delay_ns, submit_delay_ns; /* How long before its start each happened. */
    uint64_t blocked_ns; /* Time that the program waited in its call, or before its next one. */
    uint64_t bytes, local_bytes;
    /* Its place on the device's timeline: how much of its time no earlier command overlaps, and for
     * how long the device was idle before it. Both can be 0. */
    uint64_t busy_ns, gap_ns;
    uint32_t first_argument, argument_count; /* These index the run's arguments. */
    enum node_kind kind;
    enum gap gap;
    uint32_t split;   /* That of a launch. */
    uint32_t program; /* That of a kernel, plus one; 0 if it is not known. */
    bool opaque;
    bool is_launch;    /* It is Vulkan's or CUDA's, on the device of its split. */
    bool is_unordered; /* No barrier parts it from the launch before. */
};

/* The moment so long before the command's start. */
static inline uint64_t command_time_before(const struct command *command, uint64_t delay_ns)
{
    return command->at.start_ns == ABSENT || delay_ns == ABSENT ? ABSENT
                                                                : command->at.start_ns - delay_ns;
}

struct thread_run {
    uint64_t node, thread, busy_ns;
};

struct run {
    const struct graph *graph;
    const struct shapes *shapes;
    uint64_t number; /* It counts its graph's runs from 0, with those that the profile skips. */
    uint64_t thread;
    struct interval
        at; /* From its call, or the end of a run that it queued behind, to the end of its work. */
    uint64_t
        interrupted_ns; /* It lasted so much longer than its time, for inner runs and breaks. */
    uint64_t order_ns;  /* Its call's start; or if that is not known, the latest time before it. */
    uint64_t work;      /* How many of the capture's runs and commands it stands for. */
    uint64_t cpus, cpu_quota; /* What its threads could use; the quota is in thousandths. */
    uint64_t tokens, sequences;
    uint64_t kv_length;      /* The length that its attention ran over, padding included. */
    uint64_t host_ns;        /* The program's own work since the run before. */
    uint64_t descheduled_ns; /* One of its CPU threads was ready, but kept from running. */
    uint64_t faults, major_faults, fault_ns;
    bool is_checked;      /* Its values were searched for NaN. */
    bool is_unfinished;   /* It was handed on before all of its work was seen to end. */
    bool has_queued_work; /* A device went on with it after a call had returned. */
    struct node_run *nodes;
    struct split_run *splits;
    LIST_OF(struct command) commands;
    LIST_OF(struct argument) arguments;
    LIST_OF(struct thread_run) threads;
    LIST_OF(struct interval) waits;  /* In these its thread was blocked on a device. */
    LIST_OF(struct interval) breaks; /* In these the program compiled, or made other runs. */
    LIST_OF(struct device_span) spans;
    struct numbers kernel_ns; /* It is empty, or has a time for each of the graph's kernels. */
};

/* From its start to its end, with what interrupted it. */
static inline struct interval run_span(const struct run *run)
{
    return (struct interval){
        .start_ns = run->at.start_ns,
        .time_ns = run->at.time_ns == ABSENT ? ABSENT : run->at.time_ns + run->interrupted_ns};
}

/* False for a node that does nothing, also because its result is empty in this run. */
static inline bool run_computes_node(const struct run *run, size_t index)
{
    const struct node *node = &run->graph->nodes.items[index];
    return node_runs(node) &&
           (!node->outputs.count || run->shapes->extents.items[node->outputs.items[0]].bytes);
}

/* Work of the run has ended then. */
static inline void run_last_until(struct run *run, uint64_t end_ns)
{
    if (run->at.start_ns != ABSENT && run->at.time_ns != ABSENT)
        run->at.time_ns = greatest_of(run->at.time_ns, excess_of(end_ns, run->at.start_ns));
}

/* Gives each node of the run its interval. A node without a start of its own began as the one
 * before it ended; or if it is the first, with its split or its run. */
void run_place_nodes(const struct run *run, struct interval *places);

/* Its own time, or for a run that has none that of its nodes. */
uint64_t run_time_ns(const struct run *run);

/* The size of its largest pool of CPU threads; ABSENT if it has none. */
uint64_t run_threads(const struct run *run);
