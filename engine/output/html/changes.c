/* The page's data on how each node of a graph has changed since the first capture of a diff. */
#include "engine/output/html/data.h"

/* Where a change is of many nodes, one counts only if its own time has moved by this factor. */
#define OWN_CHANGE_MIN 1.1

static double mean_ns_of(const struct graph_totals *sums, uint64_t node)
{
    return (double)sums->nodes[node].time.time_ns / (double)sums->nodes[node].time.runs;
}

static const char *device_of(const struct diff *diff, enum side side, const struct node *node)
{
    return node->device == ABSENT ? "" : model_device_name(diff->totals[side]->model, node->device);
}

static bool covers(const struct diff *diff, const struct change *change, size_t index,
                   double factor)
{
    const struct node *nodes =
        diff->comparisons.items[change->comparison].graphs[AFTER]->graph->nodes.items;
    bool has_moved = change->kind == CHANGE_SLOWER
                         ? factor > OWN_CHANGE_MIN
                         : change->kind == CHANGE_FASTER && factor < 1 / OWN_CHANGE_MIN;
    if (change->nodes[AFTER] == index)
        return true;
    if (change->extent == EXTENT_DEVICE)
        return strcmp(change->device, device_of(diff, AFTER, &nodes[index])) == 0;
    if (change->extent == EXTENT_OP || change->extent == EXTENT_SHAPE)
        return has_moved && change->nodes[AFTER] != ABSENT &&
               nodes[change->nodes[AFTER]].op == nodes[index].op;
    return has_moved && change->extent == EXTENT_GRAPH;
}

/* NULL if the diff has found none. The changes with the greatest effect come first. */
static const char *change_of(const struct diff *diff, const struct comparison *comparison,
                             size_t index, uint64_t partner)
{
    const struct graph_totals *before = comparison->graphs[BEFORE],
                              *after = comparison->graphs[AFTER];
    if (partner == ABSENT)
        return change_names[CHANGE_ADDED];
    if (strcmp(device_of(diff, BEFORE, &before->graph->nodes.items[partner]),
               device_of(diff, AFTER, &after->graph->nodes.items[index])) != 0)
        return change_names[CHANGE_MOVED];
    double factor =
        comparison->is_per_token ? NAN : mean_ns_of(after, index) / mean_ns_of(before, partner);
    EACH_ITEM (change, diff->changes)
        if (&diff->comparisons.items[change->comparison] == comparison &&
            covers(diff, change, index, factor))
            return change_names[change->kind];
    return NULL;
}

void html_write_changes(struct json *json, const struct diff *diff, const struct graph_totals *sums)
{
    const struct comparison *comparison = NULL;
    EACH_ITEM (one, diff->comparisons)
        comparison = !comparison && one->graphs[AFTER] == sums ? one : comparison;
    const struct graph_totals *before = comparison ? comparison->graphs[BEFORE] : NULL;
    uint64_t *partners[SIDES] = {0};
    if (before)
        match_nodes((const struct graph *[]){before->graph, sums->graph}, partners);
    json_open(json, "changes", '[');
    for (size_t i = 0; comparison && i < sums->graph->nodes.count; i++) {
        uint64_t partner = before ? partners[AFTER][i] : ABSENT;
        if (!node_is_work(&sums->graph->nodes.items[i]))
            continue;
        json_open(json, NULL, '{');
        json_number(json, "index", i);
        json_text(json, "change", change_of(diff, comparison, i, partner));
        json_value(json, "before_ns",
                   value_real(UNIT_NS, partner == ABSENT ? NAN : mean_ns_of(before, partner)));
        json_close(json, '}');
    }
    json_close(json, ']');
    free(partners[BEFORE]);
    free(partners[AFTER]);
}
