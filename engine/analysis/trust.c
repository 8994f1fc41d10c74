#include "engine/analysis/trust.h"

#include "engine/analysis/flow.h"
#include "engine/base/scope.h"

/* Fitted to the benchmarks of docs/overhead.md, with the daemon's share. */
enum { COMMAND_COST_NS = 500 };

static uint64_t cost_of_graph(const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    uint64_t cost_ns = sums->runs * graph->traits->run_cost_ns +
                       sums->reshaped_runs * graph->nodes.count * graph->traits->new_shape_cost_ns;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (sums->nodes[i].timing != TIMING_DEVICE)
            cost_ns += sums->nodes[i].time.runs * graph->traits->node_cost_ns;
    return cost_ns;
}

struct trust trust_of(const struct totals *totals)
{
    struct trust trust = {.recorded_ns = totals->time_ns};
    EACH_ITEM (item, totals->graphs) {
        const struct graph_totals *sums = *item;
        AUTO_FREE uint64_t *costs_ns = flow_costs_ns(sums);
        trust.own_cost_ns += cost_of_graph(sums);
        for (size_t i = 0; sums->runs && i < sums->graph->nodes.count; i++) {
            const struct node_totals *node = &sums->nodes[i];
            trust.by_timing[node->timing].nodes += sums->graph->nodes.items[i].kind != NODE_VIEW;
            trust.by_timing[node->timing].time_ns += costs_ns[i];
            trust.in_splits_ns += node->time.runs ? 0 : costs_ns[i];
        }
    }
    EACH_ITEM (device, totals->devices) {
        const struct activity *activity = &device->activity;
        uint64_t span_ns = device->compute_ns + device->transfer_ns;
        for (enum gap gap = 0; gap < GAP_PAUSE; gap++)
            span_ns += activity->gaps[gap].sum;
        trust.recorded_ns = span_ns > trust.recorded_ns ? span_ns : trust.recorded_ns;
        trust.own_cost_ns +=
            (activity->kernels.count + activity->transfers.runs + device->launches) *
            COMMAND_COST_NS;
    }
    trust.is_disturbed = totals->checked_runs || trust.by_timing[TIMING_SERIALIZED].nodes;
    if (trust.is_disturbed || !trust.own_cost_ns)
        trust.own_cost_ns = ABSENT;
    return trust;
}
