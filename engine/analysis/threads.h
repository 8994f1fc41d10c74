/* Whether ggml's CPU threads work or wait. */
#pragma once

#include "engine/model/model.h"

/* The CPU splits of one batch class that ran with one number of threads and of CPUs. */
struct pool {
    enum batch batch;
    struct pool_use use;  /* its busy and waiting times are 0 where the build does not show them */
    uint64_t usable_cpus; /* the lesser of the affinity and the quota, rounded up; or ABSENT */
};

/* A node, with what it stands out by. */
struct culprit {
    const struct graph *graph; /* NULL if there is none */
    uint64_t node, time_ns;
};

/* The nodes of one batch class that had a pool of several threads. */
struct balance {
    enum batch batch;
    uint64_t time_ns;
    uint64_t serial_nodes, serial_ns; /* one thread worked, or one task was planned */
    struct culprit slowest_serial;
    /* Of the others, summed over their threads. */
    uint64_t busy_ns, wait_ns;
    uint64_t lost_ns; /* that waiting, for each thread */
    struct culprit most_waiting;
    struct numbers thread_busy_ns; /* if the profile asked for them */
};

struct thread_use {
    LIST_OF(struct pool) pools; /* the most time first */
    LIST_OF(struct balance) balances;
};

struct thread_use thread_use_of(const struct model *model);
void thread_use_fini(struct thread_use *use);

static inline bool pool_is_oversubscribed(const struct pool *pool)
{
    return pool->usable_cpus != ABSENT && pool->use.threads > pool->usable_cpus;
}
