/* Whether CPU threads work or wait. */
#pragma once

#include "engine/analysis/totals.h"

/* The CPU splits of one phase that ran with one number of threads and of CPUs. */
struct pool {
    const char *phase;
    struct pool_use use;  /* its busy and waiting times are 0 where the build does not show them */
    uint64_t usable_cpus; /* the lesser of the affinity and the quota, rounded up; or ABSENT */
};

enum { SHORT_NODE_NS = 20000 };

/* A node, with what it stands out by. */
struct costly_node {
    const struct graph_totals *sums; /* NULL if there is none */
    uint64_t node, time_ns;
};

/* The nodes of one phase that had a pool of several threads. */
struct balance {
    const char *phase;
    uint64_t time_ns;
    uint64_t serial_nodes, serial_ns; /* one thread worked, or one task was planned */
    struct costly_node slowest_serial;
    /* Of the others, summed over their threads. */
    uint64_t busy_ns, wait_ns;
    uint64_t lost_ns; /* that waiting, for each thread */
    struct costly_node most_waiting;
    uint64_t
        short_nodes_lost_ns; /* The waiting for each thread, in all nodes below SHORT_NODE_NS. */
    uint64_t descheduled_ns;
    struct numbers thread_busy_ns; /* if the profile asked for them */
};

struct thread_use {
    LIST_OF(const char *) phases; /* Those that have pools; batches come before single tokens. */
    LIST_OF(struct pool) pools;   /* the most time first */
    LIST_OF(struct balance) balances;
};

struct thread_use thread_use_of(const struct totals *totals);
void thread_use_fini(struct thread_use *use);

static inline bool pool_is_oversubscribed(const struct pool *pool)
{
    return pool->usable_cpus != ABSENT && pool->use.threads > pool->usable_cpus;
}
