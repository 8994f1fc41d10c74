#include "engine/analysis/trust.h"

#include "engine/analysis/flow.h"
#include "engine/base/scope.h"

struct trust trust_of(const struct totals *totals)
{
    struct trust trust = {0};
    EACH_ITEM (item, totals->graphs) {
        const struct graph_totals *sums = *item;
        AUTO_FREE uint64_t *costs_ns = flow_costs_ns(sums);
        for (size_t i = 0; sums->runs && i < sums->graph->nodes.count; i++) {
            const struct node_totals *node = &sums->nodes[i];
            trust.by_timing[node->timing].nodes += sums->graph->nodes.items[i].kind != NODE_VIEW;
            trust.by_timing[node->timing].time_ns += costs_ns[i];
            trust.in_splits_ns +=
                node->time.runs || !sums->graph->traits->can_be_serialized ? 0 : costs_ns[i];
        }
    }
    trust.is_disturbed = totals->checked_runs || trust.by_timing[TIMING_SERIALIZED].nodes;
    return trust;
}
