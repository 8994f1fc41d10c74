#include "engine/analysis/threads.h"

enum { POOLS_MAX = 256 };

static uint64_t usable_cpus(const struct pool_use *use)
{
    uint64_t by_quota =
        use->cpu_quota == ABSENT ? ABSENT : use->cpu_quota / 1000 + (use->cpu_quota % 1000 != 0);
    return by_quota < use->cpus ? by_quota : use->cpus;
}

static void add_pool(struct thread_use *all, const char *phase, const struct pool_use *use)
{
    EACH_ITEM (pool, all->pools) {
        if (pool->phase == phase && pool->use.threads == use->threads &&
            pool->usable_cpus == usable_cpus(use)) {
            pool->use.time_ns += use->time_ns;
            pool->use.busy_ns += use->busy_ns;
            pool->use.wait_ns += use->wait_ns;
            pool->use.descheduled_ns += use->descheduled_ns;
            return;
        }
    }
    if (all->pools.count < POOLS_MAX)
        LIST_APPEND(all->pools,
                    (struct pool){.phase = phase, .use = *use, .usable_cpus = usable_cpus(use)});
}

static void keep_costlier(struct costly_node *kept, const struct graph_totals *sums, size_t node,
                          uint64_t time_ns)
{
    if (time_ns > kept->time_ns)
        *kept = (struct costly_node){.sums = sums, .node = node, .time_ns = time_ns};
}

static void add_node(struct balance *balance, const struct graph_totals *sums, size_t index)
{
    const struct node_totals *node = &sums->nodes[index];
    const struct numbers *thread_busy_ns = &node_details_of(sums, index)->thread_busy_ns;
    if (!node->time.runs || node->timing != TIMING_HOOK || node->threads == ABSENT ||
        node->threads < 2)
        return;
    balance->time_ns += node->time.time_ns;
    if (node->wait_ns != ABSENT && node->time.time_ns / node->time.runs < SHORT_NODE_NS)
        balance->short_nodes_lost_ns += node->wait_ns / node->threads;
    if ((node->threads_active != ABSENT ? node->threads_active
                                        : shapes_plan(sums->shapes, index).tasks) == 1) {
        balance->serial_nodes++;
        balance->serial_ns += node->time.time_ns;
        keep_costlier(&balance->slowest_serial, sums, index, node->time.time_ns);
    } else if (node->busy_ns != ABSENT && node->busy_ns + node->wait_ns) {
        uint64_t lost_ns = (uint64_t)((double)node->time.time_ns * (double)node->wait_ns /
                                      ((double)node->busy_ns + (double)node->wait_ns));
        balance->busy_ns += node->busy_ns;
        balance->wait_ns += node->wait_ns;
        balance->lost_ns += lost_ns;
        keep_costlier(&balance->most_waiting, sums, index, lost_ns);
    }
    for (size_t thread = 0; thread < thread_busy_ns->count; thread++) {
        if (thread == balance->thread_busy_ns.count)
            LIST_APPEND(balance->thread_busy_ns, 0);
        balance->thread_busy_ns.items[thread] += thread_busy_ns->items[thread];
    }
}

static int compare_pools(const void *left, const void *right)
{
    return order_of(((const struct pool *)right)->use.time_ns,
                    ((const struct pool *)left)->use.time_ns);
}

static void add_phase(struct thread_use *all, const struct totals *totals, const char *phase)
{
    struct balance balance = {.phase = phase};
    LIST_APPEND(all->phases, phase);
    EACH_ITEM (sums, totals->graphs) {
        if ((*sums)->graph->phase != phase)
            continue;
        EACH_ITEM (use, (*sums)->pools) {
            add_pool(all, phase, use);
            balance.descheduled_ns += use->threads > 1 ? use->descheduled_ns : 0;
        }
        for (size_t i = 0; i < (*sums)->graph->nodes.count; i++)
            add_node(&balance, *sums, i);
    }
    balance.descheduled_ns = least_of(balance.descheduled_ns, balance.time_ns);
    if (balance.time_ns)
        LIST_APPEND(all->balances, balance);
    else
        free(balance.thread_busy_ns.items);
}

struct thread_use thread_use_of(const struct totals *totals)
{
    struct thread_use all = {0};
    for (enum batch batch = BATCH_COUNT; batch-- > 0;) {
        EACH_ITEM (sums, totals->graphs) {
            bool is_new = (*sums)->pools.count && (*sums)->graph->batch == batch;
            EACH_ITEM (phase, all.phases)
                is_new &= *phase != (*sums)->graph->phase;
            if (is_new)
                add_phase(&all, totals, (*sums)->graph->phase);
        }
    }
    LIST_SORT(all.pools, compare_pools);
    return all;
}

void thread_use_fini(struct thread_use *use)
{
    EACH_ITEM (balance, use->balances)
        free(balance->thread_busy_ns.items);
    free(use->balances.items);
    free(use->pools.items);
    free(use->phases.items);
}
