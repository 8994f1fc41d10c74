#include "engine/analysis/trust.h"

#include "engine/analysis/flow.h"
#include "engine/base/scope.h"

/* Fitted to the benchmarks of docs/overhead.md, with the daemon's share. The manual repeats them.
 */
enum { GGML_RUN_NS = 8000, GGML_NODE_NS = 110, GGML_NEW_SHAPE_NS = 200, OPENCL_COMMAND_NS = 500 };

static uint64_t cost_of_graph(const struct graph *graph)
{
    if (strcmp(graph->runtime, "ggml") != 0)
        return 0;
    uint64_t cost_ns =
        graph->runs * GGML_RUN_NS + graph->reshaped_runs * graph->nodes.count * GGML_NEW_SHAPE_NS;
    EACH_ITEM (node, graph->nodes)
        cost_ns += node->timing == TIMING_DEVICE ? 0 : node->time.runs * GGML_NODE_NS;
    return cost_ns;
}

struct trust trust_of(const struct model *model)
{
    struct trust trust = {.recorded_ns = flow_total_ns(model)};
    EACH_ITEM (item, model->graphs) {
        const struct graph *graph = *item;
        AUTO_FREE uint64_t *costs_ns = flow_costs_ns(graph);
        trust.runs += graph->runs;
        trust.runs_seen += graph->runs_seen;
        trust.checked_runs += graph->checked_runs;
        trust.own_cost_ns += cost_of_graph(graph);
        for (size_t i = 0; graph->runs && i < graph->nodes.count; i++) {
            const struct node *node = &graph->nodes.items[i];
            trust.by_timing[node->timing].nodes += node->kind != NODE_VIEW;
            trust.by_timing[node->timing].time_ns += costs_ns[i];
            trust.in_splits_ns += node->time.runs ? 0 : costs_ns[i];
        }
    }
    EACH_ITEM (device, model->devices) {
        const struct activity *activity = &device->activity;
        uint64_t span_ns = activity->busy_ns;
        for (enum gap gap = 0; gap < GAP_PAUSE; gap++)
            span_ns += activity->gaps[gap].sum;
        trust.recorded_ns = span_ns > trust.recorded_ns ? span_ns : trust.recorded_ns;
        trust.own_cost_ns +=
            (activity->kernels.count + activity->transfers.runs) * OPENCL_COMMAND_NS;
    }
    trust.is_disturbed = trust.checked_runs || trust.by_timing[TIMING_SERIALIZED].nodes;
    if (trust.is_disturbed || !trust.own_cost_ns)
        trust.own_cost_ns = ABSENT;
    return trust;
}
