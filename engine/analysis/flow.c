#include "engine/analysis/flow.h"

#include "engine/base/scope.h"

uint64_t *flow_sources(const struct graph *graph)
{
    uint64_t *sources = heap_new(graph->operands.count, sizeof *sources);
    for (size_t i = 0; i < graph->operands.count; i++)
        sources[i] = i;
    EACH_ITEM (index, graph->order) {
        const struct node *node = &graph->nodes.items[*index];
        if (!node_is_work(node) && node->inputs.count && node->outputs.count)
            sources[node->outputs.items[0]] = sources[node->inputs.items[0]];
    }
    return sources;
}

bool flow_is_given(const struct graph *graph, uint64_t source)
{
    const struct operand *operand = &graph->operands.items[source];
    return operand->role != ROLE_STATE && operand->role != ROLE_OMITTED &&
           (operand->producer == ABSENT || graph->nodes.items[operand->producer].inserted);
}

uint64_t *flow_costs_ns(const struct graph *graph)
{
    uint64_t *costs_ns = heap_new(graph->nodes.count, sizeof *costs_ns);
    AUTO_FREE uint64_t *taken_ns = heap_new(graph->splits.count, sizeof *taken_ns);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        costs_ns[i] = node->time.time_ns;
        if (node->split != ABSENT && !node->inserted)
            taken_ns[node->split] += node->time.time_ns;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        if (!flow_shares_split(node))
            continue;
        uint64_t split_ns = graph->splits.items[node->split].time.time_ns;
        costs_ns[i] = split_ns > taken_ns[node->split] ? split_ns - taken_ns[node->split] : 0;
        taken_ns[node->split] += costs_ns[i];
    }
    return costs_ns;
}

uint64_t flow_copied_bytes(const struct graph *graph, const struct node *node)
{
    if (node->copied_bytes != ABSENT)
        return node->copied_bytes;
    const struct operand *moved = node->kind == NODE_COPY ? node_result(graph, node) : NULL;
    return moved && moved->bytes != ABSENT && !moved->varied ? moved->bytes * graph->runs : 0;
}

uint64_t flow_total_ns(const struct model *model)
{
    uint64_t time_ns = 0;
    EACH_ITEM (graph, model->graphs)
        time_ns += (*graph)->time.time_ns;
    return time_ns;
}

bool flow_is_offload_device(const struct model *model, uint64_t device)
{
    const struct device *found = device == ABSENT ? NULL : &model->devices.items[device];
    return found && strcmp(found->runtime, "ggml") == 0 &&
           (found->kind == DEVICE_KIND_GPU ||
            (found->kind == DEVICE_KIND_UNKNOWN && strcmp(found->name, "BLAS") != 0));
}
