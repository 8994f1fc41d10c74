#include "engine/analysis/coverage.h"

struct coverage coverage_of(const struct model *model, uint64_t device)
{
    struct coverage coverage = {0};
    EACH_ITEM (graph, model->graphs) {
        EACH_ITEM (node, (*graph)->nodes) {
            if (!(*graph)->runs || node->device != device || !node_is_work(node))
                continue;
            coverage.nodes++;
            coverage.by_timing[node->timing]++;
            coverage.with_planned_tasks += node->tasks_planned != ABSENT;
            coverage.with_thread_times += node->busy_ns != ABSENT;
        }
    }
    return coverage;
}
