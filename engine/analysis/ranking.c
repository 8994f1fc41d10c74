#include "engine/analysis/ranking.h"

#include "engine/base/scope.h"

static int compare_graphs(const void *left, const void *right)
{
    const struct graph_totals *a = *(const struct graph_totals *const *)left,
                              *b = *(const struct graph_totals *const *)right;
    int order = order_of(b->time.time_ns, a->time.time_ns);
    return order ? order : order_of(a->graph->id, b->graph->id);
}

struct graph_ranking rank_graphs(const struct totals *totals, size_t limit)
{
    size_t count = totals->graphs.count;
    const struct graph_totals **graphs =
        heap_copy(totals->graphs.items, count, sizeof(struct graph_totals *));
    qsort(graphs, count, sizeof(struct graph_totals *), compare_graphs);
    size_t main_loop = 0;
    while (main_loop < count && graphs[main_loop]->graph->is_between_loops &&
           graphs[main_loop]->runs < 2)
        main_loop++;
    if (main_loop && main_loop < count) {
        const struct graph_totals *first = graphs[main_loop];
        memmove(graphs + 1, graphs, main_loop * sizeof(struct graph_totals *));
        graphs[0] = first;
    }
    return (struct graph_ranking){.items = graphs, .count = least_of(count, limit)};
}

static int compare_names(const void *left, const void *right)
{
    const struct op_time *a = left, *b = right;
    int order = a->op && b->op ? strcmp(a->op, b->op) : !a->op - !b->op;
    order = order ? order : order_of(a->program, b->program);
    return order ? order : order_of(a->device, b->device);
}

static int compare_times(const void *left, const void *right)
{
    const struct op_time *a = left, *b = right;
    int order = order_of(b->time_ns, a->time_ns);
    return order ? order : compare_names(left, right);
}

/* A split that was timed as a whole counts for its operation, if all its nodes have one. */
static struct op_ranking gather(const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    struct op_ranking parts = {0};
    AUTO_FREE struct op_time *wholes = heap_new(graph->splits.count, sizeof *wholes);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        struct op_time part = {.op = node->op,
                               .device = node->device,
                               .program = node->program,
                               .nodes = 1,
                               .time_ns = sums->nodes[i].time.time_ns};
        if (sums->nodes[i].time.runs) {
            LIST_APPEND(parts, part);
        } else if (sums->nodes[i].timing == TIMING_SPLIT) {
            struct op_time *whole = &wholes[node->split];
            part.op = !whole->nodes || whole->op == node->op ? node->op : NULL;
            part.nodes += whole->nodes;
            part.time_ns = sums->splits[node->split].time.time_ns;
            *whole = part;
        }
    }
    /* Nodes in such a split can have times of their own, from a device. */
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        if (node->split != ABSENT && !node->inserted)
            wholes[node->split].time_ns =
                excess_of(wholes[node->split].time_ns, sums->nodes[i].time.time_ns);
    }
    for (size_t i = 0; wholes && i < graph->splits.count; i++)
        if (wholes[i].nodes)
            LIST_APPEND(parts, wholes[i]);
    return parts;
}

struct op_ranking rank_ops(const struct graph_totals *sums)
{
    struct op_ranking ops = gather(sums);
    if (!ops.count)
        return ops;
    qsort(ops.items, ops.count, sizeof *ops.items, compare_names);
    struct op_time *last = ops.items;
    for (const struct op_time *part = ops.items + 1; part < ops.items + ops.count; part++) {
        if (compare_names(last, part) != 0) {
            *++last = *part;
            continue;
        }
        last->nodes += part->nodes;
        last->time_ns += part->time_ns;
    }
    ops.count = (size_t)(last - ops.items) + 1;
    for (size_t first = 0, end = 0; first < ops.count; first = end) {
        while (end < ops.count && ops.items[end].op == ops.items[first].op)
            end++;
        bool is_one_program = ops.items[first].program == ops.items[end - 1].program;
        for (size_t i = first; is_one_program && i < end; i++)
            ops.items[i].program = ABSENT;
    }
    qsort(ops.items, ops.count, sizeof *ops.items, compare_times);
    return ops;
}
