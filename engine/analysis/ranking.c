#include "engine/analysis/ranking.h"

#include "engine/base/scope.h"

static int compare_graphs(const void *left, const void *right)
{
    const struct graph *a = *(const struct graph *const *)left,
                       *b = *(const struct graph *const *)right;
    int order = order_of(b->time.time_ns, a->time.time_ns);
    return order ? order : order_of(a->id, b->id);
}

struct graph_ranking rank_graphs(const struct model *model, size_t limit)
{
    size_t count = model->graphs.count;
    const struct graph **graphs = heap_new(count, sizeof(struct graph *));
    for (size_t i = 0; i < count; i++)
        graphs[i] = model->graphs.items[i];
    qsort(graphs, count, sizeof(struct graph *), compare_graphs);
    return (struct graph_ranking){graphs, count < limit ? count : limit};
}

static int compare_names(const void *left, const void *right)
{
    const struct op_time *a = left, *b = right;
    int order = a->op && b->op ? strcmp(a->op, b->op) : !a->op - !b->op;
    return order ? order : order_of(a->device, b->device);
}

static int compare_times(const void *left, const void *right)
{
    const struct op_time *a = left, *b = right;
    int order = order_of(b->time_ns, a->time_ns);
    return order ? order : compare_names(left, right);
}

/* A split that was timed as a whole counts for its operation, if all its nodes have one. */
static struct op_ranking gather(const struct graph *graph)
{
    struct op_ranking parts = {0};
    AUTO_FREE struct op_time *wholes = heap_new(graph->splits.count, sizeof *wholes);
    EACH_ITEM (node, graph->nodes) {
        if (node->time.runs) {
            LIST_APPEND(parts, (struct op_time){node->op, node->device, 1, node->time.time_ns});
        } else if (node->timing == TIMING_SPLIT) {
            struct op_time *whole = &wholes[node->split];
            bool same = !whole->nodes || (whole->op && strcmp(whole->op, node->op) == 0);
            *whole = (struct op_time){same ? node->op : NULL, node->device, whole->nodes + 1,
                                      graph->splits.items[node->split].time.time_ns};
        }
    }
    /* Nodes in such a split can have times of their own, from a device. */
    EACH_ITEM (node, graph->nodes) {
        struct op_time *whole =
            node->split == ABSENT || node->inserted ? NULL : &wholes[node->split];
        if (whole && whole->nodes)
            whole->time_ns -=
                node->time.time_ns < whole->time_ns ? node->time.time_ns : whole->time_ns;
    }
    for (size_t i = 0; wholes && i < graph->splits.count; i++)
        if (wholes[i].nodes)
            LIST_APPEND(parts, wholes[i]);
    return parts;
}

struct op_ranking rank_ops(const struct graph *graph)
{
    struct op_ranking ops = gather(graph);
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
    qsort(ops.items, ops.count, sizeof *ops.items, compare_times);
    return ops;
}
