/* One call of ggml_graph_compute(), as its threads live through it.
 *
 * All threads pass the same barriers, so each only logs its phases: the stretches from leaving one
 * barrier to arriving at the next. A worker writes before it enters a barrier and never after, so
 * its log is whole when the call returns, and ggml's last barrier is all the ordering we need.
 *
 * The calling thread also learns which phases make which node. ggml's node hook tells it that a
 * node starts, and the plan's abort callback ticks when one is done; the barrier after a tick is
 * the one that closes the node. A tick with no start is a fused group, or an empty tensor. */
#pragma once

#include "drivers/ggml/library.h"
#include "lib/grow.h"

#include <stdalign.h>

enum { PASSES_MAX = 64, THREADS_MAX = 512 };

struct phase {
    uint64_t start_ticks, end_ticks;
};

/* Written by one thread during a pass. */
struct lane {
    alignas(64) uint64_t generation;
    uint32_t thread; /* The kernel's id for it. */
    size_t count;    /* of barriers; beyond the capacity they are counted but not logged */
};

/* What the calling thread did between two ticks. */
struct stride {
    const struct tensor *node; /* NULL if no start was seen */
    uint64_t end_ticks;
    size_t phase_end;
};

struct cpu_pass {
    /* Read by every thread. The generation is odd during a pass. */
    alignas(64) _Atomic uint64_t generation;
    _Atomic(void *) key; /* the plan's work memory, which every worker's parameters name */
    unsigned index;
    size_t thread_limit, phase_capacity;
    struct lane *lanes;
    struct phase *phases; /* phase_capacity for each thread */

    /* The calling thread's own. */
    alignas(64) struct cplan *plan;
    struct cplan saved;
    const struct library *library;
    size_t threads; /* that ggml really used; 0 until a node has started */
    uint64_t start_ticks, tick_ticks;
    const struct tensor *node;
    const struct tensor *last_started; /* Its name is summed later, once it is in the cache. */
    bool ticked, barriers_seen, next_nodes_seen, aborted;
    uint64_t checksum;      /* Of the nodes that have started. */
    uint64_t barrier_ticks; /* The least that passing a barrier has lately taken. */
    ARRAY_OF(struct stride) strides;
    ARRAY_OF(struct phase) phase_memory;
    ARRAY_OF(uint64_t) busy_ticks; /* Scratch for cpu_pass_collect(): one for each thread. */
    size_t lane_capacity, phases_needed;
};

/* A thread's part in a pass. */
struct worker {
    struct cpu_pass *pass;
    uint64_t generation;
    void *key, *pool;
    struct lane *lane;
    struct phase *phases;
    uint64_t resumed_ticks;
    bool is_caller;
    bool awaits_start; /* A node is done, and no hook will tell when its barrier has been passed. */
};

extern THREAD_LOCAL struct worker cpu_worker;

/* The pass with this index, below PASSES_MAX. Each belongs to one recorder. */
struct cpu_pass *cpu_pass_at(unsigned index);

/* Chains to the plan's callback until cpu_pass_end(). False if nodes cannot be timed. */
bool cpu_pass_begin(struct cpu_pass *pass, const struct library *library, struct cplan *plan,
                    size_t node_count);
void cpu_pass_end(struct cpu_pass *pass);
/* For a pass that an exception has left. Its plan may be gone. */
void cpu_pass_abandon(struct cpu_pass *pass);

/* One bit for each pass in progress. */
extern _Atomic uint64_t cpu_active_passes;

static inline bool cpu_is_watched(void)
{
    return atomic_load_explicit(&cpu_active_passes, memory_order_relaxed);
}

void cpu_on_node(const void *parameters, const struct tensor *node);
/* The thread that awaits a start has come to ggml_is_empty(), with which every node begins. */
void cpu_on_next_node(void);
void cpu_on_barrier(void *pool, void (*barrier)(void *pool));

struct node_time {
    uint8_t timing;          /* enum timing */
    uint16_t threads_active; /* 0 if the threads' times are not known */
    uint64_t ticks, wait_ticks, start_ticks;
};

struct thread_time {
    size_t node, thread;
    uint64_t busy_ticks;
};

struct thread_times {
    struct thread_time *items;
    size_t count, capacity;
};

/* The nodes of a pass, and where their times go. */
struct collection {
    struct library *library;
    struct node_list nodes;
    size_t first_node;                 /* their place in the run */
    struct node_time *times;           /* one for each of them, zeroed */
    struct thread_times *thread_times; /* NULL if they are not wanted */
};

/* Turns the logs of an ended pass into times. Returns a checksum of all its working nodes, for
 * steady.h; or 0. */
uint64_t cpu_pass_collect(struct cpu_pass *pass, const struct collection *collection);
