#include "engine/analysis/devices.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/weights.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

enum { UPLOADS_MIN = 3, HABIT_MIN = 4, RIVAL_PERCENT_MAX = 85, SATURATED_PERCENT = 80 };

struct known_upload {
    UT_hash_handle hh;
    uint64_t key[4];
    struct upload upload;
};

static void add_activity(struct device_use *use, const struct activity *activity)
{
    use->activity = activity;
    use->transfers = activity->transfers.runs;
    use->transferred_bytes = activity->transferred_bytes;
    for (enum gap gap = 0; gap < GAP_COUNT; gap++) {
        const struct histogram *gaps = &activity->gaps[gap];
        struct timed *habit = gap == GAP_AFTER_WAIT                      ? &use->starved
                              : gap == GAP_HOST_WORK || gap == GAP_PAUSE ? &use->host_work
                                                                         : NULL;
        use->idle_ns += gaps->sum;
        if (!habit || gaps->count < HABIT_MIN)
            continue;
        habit->runs += gaps->count;
        habit->time_ns += least_of(gaps->count * histogram_quantile(gaps, 50), gaps->sum);
    }
}

static bool is_made_by_opencl(const struct model *model, const struct node_details *details)
{
    return details->transfers.count &&
           model->devices.items[details->transfers.items[0].device].traits->nodes_are_commands;
}

static void add_copies(struct device_use *by_device, const struct model *model,
                       const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    for (size_t i = graph->nodes.count; i-- > 0 && graph->nodes.items[i].inserted;) {
        uint64_t device = model_copying_device(model, graph, sums->shapes, i);
        if (device == ABSENT || is_made_by_opencl(model, node_details_of(sums, i)))
            continue;
        by_device[device].transfers += sums->runs;
        by_device[device].transferred_bytes += flow_copied_bytes(sums, i);
    }
}

static bool shares_graph(const struct totals *totals, uint64_t device, uint64_t other)
{
    EACH_ITEM (sums, totals->graphs) {
        unsigned found = 0;
        EACH_ITEM (split, (*sums)->graph->splits)
            found |= (split->device == device) | (split->device == other) << 1;
        if (found == 3 && (*sums)->runs)
            return true;
    }
    return false;
}

/* Another device's splits without a time could take all the time that this one leaves. */
static void find_bottleneck(const struct totals *totals, struct device_uses *uses)
{
    struct device_use *busiest = NULL;
    EACH_ITEM (use, uses->devices)
        if (model_is_offload_device(totals->model, use->device) &&
            (!busiest || use->busy_ns > busiest->busy_ns))
            busiest = use;
    bool has_rival = false;
    EACH_ITEM (use, uses->devices) {
        if (!busiest || use == busiest || !shares_graph(totals, busiest->device, use->device))
            continue;
        has_rival |= model_is_offload_device(totals->model, use->device);
        if (percent_of(use->busy_ns, busiest->busy_ns) > RIVAL_PERCENT_MAX ||
            (use->untimed_splits &&
             percent_of(busiest->busy_ns, busiest->busy_ns + busiest->idle_ns) < SATURATED_PERCENT))
            return;
    }
    if (has_rival)
        busiest->is_bottleneck = true;
}

static void list_devices(const struct totals *totals, struct device_uses *uses)
{
    const struct model *model = totals->model;
    AUTO_FREE struct device_use *all = heap_new(model->devices.count, sizeof *all);
    EACH_ITEM (sums, totals->graphs)
        add_copies(all, model, *sums);
    for (int is_cpu = 0; is_cpu <= 1; is_cpu++) {
        for (size_t i = 0; i < model->devices.count; i++) {
            const struct device_totals *sums = &totals->devices.items[i];
            struct device_use *use = &all[i];
            bool has_activity = sums->activity.kernels.count || sums->activity.transfers.runs;
            if (is_cpu != (!has_activity && !model_is_offload_device(model, i)))
                continue;
            use->device = i;
            use->compute_ns = sums->compute_ns;
            use->transfer_ns = sums->transfer_ns;
            use->busy_ns = sums->compute_ns + sums->transfer_ns;
            use->untimed_splits = sums->untimed_splits;
            if (has_activity)
                add_activity(use, &sums->activity);
            else
                use->idle_ns = excess_of(sums->run_ns, use->busy_ns);
            if (use->busy_ns || use->transfers || use->untimed_splits)
                LIST_APPEND(uses->devices, *use);
        }
    }
    find_bottleneck(totals, uses);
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
            known->upload = (struct upload){.sums = sums,
                                            .node = i,
                                            .device = node->device,
                                            .is_kept_on_cpu = node->inserted &&
                                                              weights_are_kept_on_cpu(model, sums),
                                            .is_constant = node->inserted};
            HASH_ADD(hh, *all, key, sizeof key, known);
        }
        struct upload *upload = &known->upload;
        upload->nodes++;
        const struct node_details *details = node_details_of(sums, i);
        upload->count += details->is_command ? details->runs : sums->runs;
        if (details->uploads.sampled > upload->samples.sampled) {
            upload->sums = sums;
            upload->node = i;
        }
        upload->samples.sampled += details->uploads.sampled;
        upload->samples.compared += details->uploads.compared;
        upload->samples.repeats += details->uploads.repeats;
        upload->samples.returns += details->uploads.returns;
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
    list_devices(totals, &uses);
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
