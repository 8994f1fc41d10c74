#include "engine/model/graph.h"

#include "engine/base/hash_table.h"
#include "engine/model/shapes.h"

enum { KNOWN_OPS = 64 };

struct graph *graph_new(const struct runtime_traits *traits)
{
    struct graph *graph = heap_new(1, sizeof *graph);
    graph->traits = traits;
    graph->runtime = graph->phase = traits->name;
    return graph;
}

void graph_free(struct graph *graph)
{
    if (!graph)
        return;
    free(graph->nodes.items);
    free(graph->operands.items);
    free(graph->splits.items);
    free(graph->kernels.items);
    free(graph->node_numbers.items);
    free(graph->operand_numbers.items);
    free(graph->order.items);
    free(graph->repeats.items);
    shapes_release(graph->shapes);
    arena_fini(&graph->arena);
    free(graph);
}

struct index_list graph_copy_list(struct graph *graph, const uint64_t *items, size_t count)
{
    return (struct index_list){
        .items = count ? arena_copy(&graph->arena, items, count * sizeof *items) : NULL,
        .count = count};
}

const char *graph_copy_name(struct graph *graph, struct span name)
{
    return name.size ? arena_text(&graph->arena, name) : NULL;
}

void graph_append_node(struct graph *graph, struct node node)
{
    size_t index = graph->nodes.count;
    if (node.device != ABSENT) {
        if (!index || graph->nodes.items[index - 1].device != node.device)
            LIST_APPEND(graph->splits, (struct split){.device = node.device, .first = index});
        node.split = graph->splits.count - 1;
        graph->splits.items[node.split].count++;
    }
    LIST_APPEND(graph->order, index);
    LIST_APPEND(graph->nodes, node);
}

/* Equal ops have one address, so each is looked up about once. */
static void find_traits(struct graph *graph)
{
    struct {
        const char *op;
        unsigned traits;
    } known[KNOWN_OPS] = {0};
    EACH_ITEM (node, graph->nodes) {
        size_t place = hash_step(0, (uintptr_t)node->op) % KNOWN_OPS;
        if (known[place].op != node->op)
            known[place].traits = runtime_op_traits(graph->traits, known[place].op = node->op);
        node->traits = node->hinted ? 0 : known[place].traits;
    }
}

static void find_only_workers(struct graph *graph)
{
    EACH_ITEM (split, graph->splits) {
        size_t workers = 0;
        for (size_t i = split->first; i < split->first + split->count; i++)
            if (node_runs(&graph->nodes.items[i]) && workers++ == 0)
                split->only_worker = i;
        split->only_worker = workers == 1 ? split->only_worker : ABSENT;
    }
}

#define LIST_TRIM(list) \
    ((list).items = heap_resize((list).items, (list).capacity = (list).count, sizeof *(list).items))

void graph_complete(struct graph *graph)
{
    find_traits(graph);
    find_only_workers(graph);
    topology_hash(graph);
    layers_find(graph);
    EACH_ITEM (node, graph->nodes)
        if (node_is_work(node))
            graph->placement += hash_text(node->device, node->op);
    graph->placement |= 1;
    LIST_TRIM(graph->nodes);
    LIST_TRIM(graph->operands);
    LIST_TRIM(graph->order);
    LIST_TRIM(graph->repeats);
}

size_t graph_bytes(const struct graph *graph)
{
    return sizeof *graph + graph->arena.total_bytes +
           graph->nodes.count * (sizeof(struct node) + sizeof *graph->order.items) +
           graph->operands.count * sizeof(struct operand) +
           graph->splits.count * sizeof(struct split) +
           graph->kernels.capacity * sizeof(struct split_kernel) +
           (graph->node_numbers.capacity + graph->operand_numbers.capacity) * sizeof(uint64_t) +
           graph->repeats.count * sizeof(struct repeat) +
           (graph->shapes ? shapes_bytes(graph->shapes) : 0);
}
