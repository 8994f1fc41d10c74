#include "engine/analysis/critical_path.h"

#include "engine/analysis/flow.h"
#include "engine/base/scope.h"

struct chain {
    uint64_t time_ns;
    size_t previous; /* a node, plus one */
    bool is_known;
};

static void follow(struct chain *chains, size_t node, uint64_t earlier)
{
    if (earlier != ABSENT && chains[earlier].is_known &&
        (!chains[node].previous || chains[earlier].time_ns > chains[node].time_ns))
        chains[node] = (struct chain){.time_ns = chains[earlier].time_ns, .previous = earlier + 1};
}

static struct numbers nodes_up_to(const struct graph *graph, const struct chain *chains,
                                  size_t last)
{
    struct numbers nodes = {0};
    for (size_t at = last + 1; at; at = chains[at - 1].previous)
        if (graph->nodes.items[at - 1].kind != NODE_VIEW)
            LIST_APPEND(nodes, at - 1);
    for (size_t i = 0; i < nodes.count / 2; i++) {
        uint64_t kept = nodes.items[i];
        nodes.items[i] = nodes.items[nodes.count - 1 - i];
        nodes.items[nodes.count - 1 - i] = kept;
    }
    return nodes;
}

struct critical_path critical_path_of(const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    struct critical_path path = {.graph = graph};
    AUTO_FREE struct chain *chains = heap_new(graph->nodes.count, sizeof *chains);
    /* A view of a cache has no edge to the node that has just written the cache. */
    AUTO_FREE uint64_t *writers = heap_new(graph->operands.count, sizeof *writers); /* plus one */
    size_t last = 0;
    EACH_ITEM (index, graph->order) {
        const struct node *node = &graph->nodes.items[*index];
        const struct timed *time = &sums->nodes[*index].time;
        if (node_shares_split(&sums->nodes[*index]))
            return (struct critical_path){.graph = graph};
        EACH_ITEM (input, node->inputs) {
            const struct operand *operand = &graph->operands.items[*input];
            follow(chains, *index, operand->producer);
            follow(chains, *index,
                   writers[operand->storage == ABSENT ? *input : operand->storage] - 1);
        }
        EACH_ITEM (earlier, node->after)
            follow(chains, *index, *earlier);
        EACH_ITEM (output, node->outputs)
            if (node->kind != NODE_VIEW && graph->operands.items[*output].storage != ABSENT)
                writers[graph->operands.items[*output].storage] = *index + 1;
        uint64_t mean_ns = time->runs ? time->time_ns / time->runs : 0;
        chains[*index].time_ns += mean_ns;
        chains[*index].is_known = true;
        path.all_nodes_ns += mean_ns;
        if (chains[*index].time_ns > path.time_ns) {
            path.time_ns = chains[*index].time_ns;
            last = *index;
        }
    }
    if (path.time_ns)
        path.nodes = nodes_up_to(graph, chains, last);
    return path;
}
