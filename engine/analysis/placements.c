#include "engine/analysis/placements.h"

#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

struct latest {
    UT_hash_handle hh;
    uint64_t key;
    const struct graph_totals *sums;
};

static void count_nodes(const struct graph *graph, int64_t *by_device, int64_t each)
{
    EACH_ITEM (node, graph->nodes)
        if (node_is_work(node) && node->device != ABSENT)
            by_device[node->device] += each;
}

/* A long cache gives a small batch large tensors, so its tokens count too. */
static bool is_always_smaller(const struct graph_totals *one, const struct graph_totals *other)
{
    return one->size_max < other->size_min ||
           (one->tokens_max && other->tokens_max && one->tokens_max < other->tokens_min);
}

static struct placement_change change_between(const struct model *model,
                                              const struct graph_totals *before,
                                              const struct graph_totals *after)
{
    AUTO_FREE int64_t *gained = heap_new(model->devices.count + 1, sizeof *gained);
    count_nodes(before->graph, gained, -1);
    count_nodes(after->graph, gained, 1);
    struct placement_change change = {.before = before, .after = after};
    bool has_offload_changed = false;
    for (size_t device = 0; device < model->devices.count; device++) {
        has_offload_changed |= gained[device] && model_is_offload_device(model, device);
        change.from = gained[device] < gained[change.from] ? device : change.from;
        change.to = gained[device] > gained[change.to] ? device : change.to;
    }
    change.nodes = (uint64_t)gained[change.to];
    /* Decoding grows with the cache, and ggml places it the same at any size. BLAS takes nodes from
     * the CPU only by their sizes. */
    change.follows_size = after->graph->batch == BATCH_BATCH &&
                          ((change.nodes && !has_offload_changed) ||
                           is_always_smaller(before, after) || is_always_smaller(after, before));
    return change;
}

struct placement_changes placements_find_changes(const struct totals *totals)
{
    const struct model *model = totals->model;
    struct placement_changes changes = {0};
    struct latest *all = NULL, *latest;
    EACH_ITEM (item, totals->graphs) {
        const struct graph *graph = (*item)->graph;
        if (!(*item)->runs || !model->devices.count || graph->traits->replicates_graphs)
            continue;
        uint64_t key = hash_text(hash_text(graph->batch, graph->phase), graph->topology);
        HASH_FIND(hh, all, &key, sizeof key, latest);
        if (!latest) {
            latest = heap_new(1, sizeof *latest);
            latest->key = key;
            HASH_ADD(hh, all, key, sizeof key, latest);
        } else if (latest->sums->graph->placement != graph->placement) {
            LIST_APPEND(changes, change_between(model, latest->sums, *item));
        }
        latest->sums = *item;
    }
    HASH_TABLE_FREE(all, NO_FINI);
    return changes;
}
