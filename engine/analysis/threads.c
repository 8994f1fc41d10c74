#include "engine/analysis/threads.h"

enum { POOLS_MAX = 256 };

static uint64_t usable_cpus(const struct pool_use *use)
{
    uint64_t by_quota =
        use->cpu_quota == ABSENT ? ABSENT : use->cpu_quota / 1000 + (use->cpu_quota % 1000 != 0);
    return by_quota < use->cpus ? by_quota : use->cpus;
}

static void add_pool(struct thread_use *all, enum batch batch, const struct pool_use *use)
{
    EACH_ITEM (pool, all->pools) {
        if (pool->batch == batch && pool->use.threads == use->threads &&
            pool->usable_cpus == usable_cpus(use)) {
            pool->use.time_ns += use->time_ns;
            pool->use.busy_ns += use->busy_ns;
            pool->use.wait_ns += use->wait_ns;
            return;
        }
    }
    if (all->pools.count < POOLS_MAX)
        LIST_APPEND(all->pools, (struct pool){batch, *use, usable_cpus(use)});
}

static void accuse(struct culprit *culprit, struct culprit other)
{
    if (other.time_ns > culprit->time_ns)
        *culprit = other;
}

static void add_node(struct balance *balance, const struct graph *graph, size_t index)
{
    const struct node *node = &graph->nodes.items[index];
    if (!node->time.runs || node->timing != TIMING_HOOK || node->threads == ABSENT ||
        node->threads < 2)
        return;
    balance->time_ns += node->time.time_ns;
    if ((node->threads_active != ABSENT ? node->threads_active : node->tasks_planned) == 1) {
        balance->serial_nodes++;
        balance->serial_ns += node->time.time_ns;
        accuse(&balance->slowest_serial, (struct culprit){graph, index, node->time.time_ns});
    } else if (node->busy_ns != ABSENT && node->busy_ns + node->wait_ns) {
        uint64_t lost_ns = (uint64_t)((double)node->time.time_ns * (double)node->wait_ns /
                                      ((double)node->busy_ns + (double)node->wait_ns));
        balance->busy_ns += node->busy_ns;
        balance->wait_ns += node->wait_ns;
        balance->lost_ns += lost_ns;
        accuse(&balance->most_waiting, (struct culprit){graph, index, lost_ns});
    }
    for (size_t thread = 0; thread < node->thread_busy_ns.count; thread++) {
        if (thread == balance->thread_busy_ns.count)
            LIST_APPEND(balance->thread_busy_ns, 0);
        balance->thread_busy_ns.items[thread] += node->thread_busy_ns.items[thread];
    }
}

static int compare_pools(const void *left, const void *right)
{
    return order_of(((const struct pool *)right)->use.time_ns,
                    ((const struct pool *)left)->use.time_ns);
}

struct thread_use thread_use_of(const struct model *model)
{
    struct thread_use all = {0};
    for (enum batch batch = BATCH_COUNT; batch-- > 0;) {
        struct balance balance = {batch};
        EACH_ITEM (graph, model->graphs) {
            if ((*graph)->batch != batch)
                continue;
            EACH_ITEM (use, (*graph)->pools)
                add_pool(&all, batch, use);
            for (size_t i = 0; i < (*graph)->nodes.count; i++)
                add_node(&balance, *graph, i);
        }
        if (balance.time_ns)
            LIST_APPEND(all.balances, balance);
        else
            free(balance.thread_busy_ns.items);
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
}
