#include "engine/analysis/flow.h"

#include "engine/base/scope.h"

uint64_t *flow_sources_through(const struct graph *graph, unsigned traits)
{
    uint64_t *sources = heap_new(graph->operands.count, sizeof *sources);
    for (size_t i = 0; i < graph->operands.count; i++)
        sources[i] = i;
    EACH_ITEM (index, graph->order) {
        const struct node *node = &graph->nodes.items[*index];
        if ((!node_is_work(node) || node->traits & traits) && node->inputs.count &&
            node->outputs.count)
            sources[node->outputs.items[0]] = sources[node->inputs.items[0]];
    }
    return sources;
}

uint64_t *flow_sources(const struct graph *graph)
{
    return flow_sources_through(graph, 0);
}

bool flow_is_given(const struct graph *graph, uint64_t source)
{
    const struct operand *operand = &graph->operands.items[source];
    return operand->role != ROLE_STATE && operand->role != ROLE_OMITTED &&
           (operand->producer == ABSENT || graph->nodes.items[operand->producer].inserted);
}

uint64_t *flow_costs_ns(const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    uint64_t *costs_ns = heap_new(graph->nodes.count, sizeof *costs_ns);
    AUTO_FREE uint64_t *taken_ns = heap_new(graph->splits.count, sizeof *taken_ns);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        costs_ns[i] = sums->nodes[i].time.time_ns;
        if (node->split != ABSENT && !node->inserted)
            taken_ns[node->split] += costs_ns[i];
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        uint64_t split = graph->nodes.items[i].split;
        if (!node_shares_split(&sums->nodes[i]))
            continue;
        costs_ns[i] = excess_of(sums->splits[split].time.time_ns, taken_ns[split]);
        taken_ns[split] += costs_ns[i];
    }
    return costs_ns;
}

uint64_t flow_copied_bytes(const struct graph_totals *sums, size_t index)
{
    const struct node *node = &sums->graph->nodes.items[index];
    uint64_t moved = node->kind == NODE_COPY ? node_result(node) : ABSENT;
    if (sums->nodes[index].copied_bytes != ABSENT)
        return sums->nodes[index].copied_bytes;
    return moved != ABSENT && !sums->operands[moved].least
               ? zero_if_absent(graph_extent(sums, moved)->bytes) * sums->runs
               : 0;
}
