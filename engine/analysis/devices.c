#include "engine/analysis/devices.h"

#include "engine/analysis/flow.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

enum { UPLOADS_MIN = 3 };

struct known_upload {
    UT_hash_handle hh;
    uint64_t key[4];
    struct upload upload;
};

static struct device_use use_of_activity(uint64_t device, const struct activity *activity)
{
    struct device_use use = {.device = device,
                             .activity = activity,
                             .busy_ns = activity->busy_ns,
                             .compute_ns = activity->kernels.sum,
                             .transfer_ns = activity->transfers.time_ns,
                             .transfers = activity->transfers.runs,
                             .transferred_bytes = activity->transferred_bytes};
    uint64_t most_ns = 0;
    for (enum gap gap = 0; gap < GAP_PAUSE; gap++) {
        const struct histogram *gaps = &activity->gaps[gap];
        uint64_t typical_ns = gaps->count * histogram_quantile(gaps, 50);
        use.idle_ns += gaps->sum;
        if (gap != GAP_AFTER_WAIT && gap != GAP_HOST_WORK)
            continue;
        typical_ns = typical_ns < gaps->sum ? typical_ns : gaps->sum;
        use.starved_gaps += gaps->count;
        use.starved_ns += typical_ns;
        use.starved_by = typical_ns > most_ns ? gap : use.starved_by;
        most_ns = typical_ns > most_ns ? typical_ns : most_ns;
    }
    return use;
}

/* A graph in which a split of the device has no time says nothing of its idle time. */
static void add_splits(struct device_use *use, const struct model *model,
                       const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    uint64_t busy_ns = 0;
    bool is_used = false, is_timed = true;
    for (size_t i = 0; i < graph->splits.count; i++) {
        if (graph->splits.items[i].device != use->device)
            continue;
        is_used = true;
        is_timed &= sums->splits[i].time.runs == sums->runs;
        busy_ns += sums->splits[i].time.time_ns;
    }
    if (!is_used)
        return;
    if (is_timed) {
        use->busy_ns += busy_ns;
        use->compute_ns += busy_ns;
        use->idle_ns += excess_of(sums->time.time_ns, busy_ns);
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        if (node->inserted &&
            (node->device == use->device || !model_is_offload_device(model, node->device))) {
            use->transfers += sums->runs;
            use->transfer_ns += sums->nodes[i].time.time_ns;
            use->transferred_bytes += flow_copied_bytes(sums, i);
        }
    }
}

/* False if the node is no upload. */
static bool key_of(const struct model *model, const struct graph_totals *sums,
                   const struct node *node, const uint64_t *sources, uint64_t *key)
{
    if (node->kind != NODE_COPY || !node->outputs.count)
        return false;
    uint64_t target = node->outputs.items[0];
    key[0] = node->device;
    if (node->inserted)
        return model_is_offload_device(model, node->device) &&
               (!node->inputs.count ||
                sums->operands[sources[node->inputs.items[0]]].role == ROLE_CONSTANT);
    key[1] = sums->operands[target].buffer + 1;
    key[2] = graph_extent(sums, target)->offset;
    key[3] = graph_extent(sums, target)->bytes;
    return node->traits & OP_UPLOAD;
}

static void add_uploads(struct known_upload **all, const struct model *model,
                        const struct graph_totals *sums)
{
    AUTO_FREE uint64_t *sources = flow_sources(sums->graph);
    for (size_t i = 0; sums->runs && i < sums->graph->nodes.count; i++) {
        const struct node *node = &sums->graph->nodes.items[i];
        uint64_t key[4] = {0};
        struct known_upload *known;
        if (!key_of(model, sums, node, sources, key))
            continue;
        HASH_FIND(hh, *all, key, sizeof key, known);
        if (!known) {
            known = heap_new(1, sizeof *known);
            memcpy(known->key, key, sizeof key);
            known->upload = (struct upload){
                .sums = sums, .node = i, .device = node->device, .is_constant = node->inserted};
            HASH_ADD(hh, *all, key, sizeof key, known);
        }
        struct upload *upload = &known->upload;
        upload->nodes++;
        upload->count += sums->runs;
        upload->bytes += flow_copied_bytes(sums, i);
        upload->time_ns += sums->nodes[i].time.time_ns;
    }
}

static int compare_uploads(const void *left, const void *right)
{
    return order_of(((const struct upload *)right)->bytes, ((const struct upload *)left)->bytes);
}

struct device_uses device_uses_of(const struct totals *totals)
{
    const struct model *model = totals->model;
    struct device_uses uses = {0};
    for (size_t i = 0; i < model->devices.count; i++) {
        const struct activity *activity = &totals->devices.items[i].activity;
        struct device_use use = {.device = i};
        if (activity->kernels.count || activity->transfers.runs)
            use = use_of_activity(i, activity);
        else if (model_is_offload_device(model, i))
            EACH_ITEM (sums, totals->graphs)
                add_splits(&use, model, *sums);
        if (use.busy_ns || use.transfers)
            LIST_APPEND(uses.devices, use);
    }
    struct known_upload *all = NULL;
    EACH_ITEM (sums, totals->graphs)
        add_uploads(&all, model, *sums);
    for (const struct known_upload *known = all; known; known = known->hh.next)
        if (known->upload.is_constant ? known->upload.count > known->upload.nodes
                                      : known->upload.count >= UPLOADS_MIN)
            LIST_APPEND(uses.uploads, known->upload);
    HASH_TABLE_FREE(all, NO_FINI);
    LIST_SORT(uses.uploads, compare_uploads);
    return uses;
}

void device_uses_fini(struct device_uses *uses)
{
    free(uses->devices.items);
    free(uses->uploads.items);
}
