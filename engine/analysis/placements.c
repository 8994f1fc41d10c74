#include "engine/analysis/placements.h"

#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

struct latest {
    UT_hash_handle hh;
    uint64_t key, placement;
    const struct graph *graph;
};

uint64_t placement_hash(const struct graph *graph)
{
    uint64_t hash = 0;
    EACH_ITEM (node, graph->nodes)
        if (node_is_work(node))
            hash += XXH3_64bits_withSeed(node->op, strlen(node->op), node->device);
    return hash | 1;
}

static void count_nodes(const struct graph *graph, int64_t *by_device, int64_t each)
{
    EACH_ITEM (node, graph->nodes)
        if (node_is_work(node) && node->device != ABSENT)
            by_device[node->device] += each;
}

static struct placement_change change_between(const struct model *model, const struct graph *before,
                                              const struct graph *after)
{
    AUTO_FREE int64_t *gained = heap_new(model->devices.count + 1, sizeof *gained);
    count_nodes(before, gained, -1);
    count_nodes(after, gained, 1);
    struct placement_change change = {before, after};
    for (size_t device = 0; device < model->devices.count; device++) {
        change.from = gained[device] < gained[change.from] ? device : change.from;
        change.to = gained[device] > gained[change.to] ? device : change.to;
    }
    change.nodes = (uint64_t)gained[change.to];
    /* Decoding grows with the cache, and ggml places it the same at any size. */
    change.follows_size = after->batch == BATCH_BATCH && (before->size_max < after->size_min ||
                                                          after->size_max < before->size_min);
    return change;
}

struct placement_changes placements_find_changes(const struct model *model)
{
    struct placement_changes changes = {0};
    struct latest *all = NULL, *latest;
    EACH_ITEM (item, model->graphs) {
        const struct graph *graph = *item;
        /* OpenCL programs share their work among devices by running one graph on each. */
        if (!graph->runs || !model->devices.count || strcmp(graph->runtime, "opencl") == 0)
            continue;
        uint64_t key = XXH3_64bits_withSeed(graph->topology, strlen(graph->topology), graph->batch),
                 placement = placement_hash(graph);
        HASH_FIND(hh, all, &key, sizeof key, latest);
        if (!latest) {
            latest = heap_new(1, sizeof *latest);
            latest->key = key;
            HASH_ADD(hh, all, key, sizeof key, latest);
        } else if (latest->placement != placement) {
            LIST_APPEND(changes, change_between(model, latest->graph, graph));
        }
        latest->placement = placement;
        latest->graph = graph;
    }
    TABLE_FREE(all, NO_FINI);
    return changes;
}
