#include "engine/analysis/coverage.h"

struct coverage coverage_of(const struct totals *totals, uint64_t device)
{
    struct coverage coverage = {0};
    EACH_ITEM (item, totals->graphs) {
        const struct graph_totals *sums = *item;
        for (size_t i = 0; sums->runs && i < sums->graph->nodes.count; i++) {
            const struct node *node = &sums->graph->nodes.items[i];
            if (node->device != device || !node_is_work(node))
                continue;
            coverage.nodes++;
            coverage.by_timing[sums->nodes[i].timing]++;
            coverage.with_planned_tasks += shapes_plan(sums->shapes, i).tasks != ABSENT;
            coverage.with_thread_times += sums->nodes[i].busy_ns != ABSENT;
        }
    }
    return coverage;
}
