#include "engine/model/build.h"

struct text {
    UT_hash_handle hh;
    char characters[];
};

const char *model_text(struct model *model, struct span text)
{
    const char *characters = text.size ? (const char *)text.data : "";
    size_t length = strnlen(characters, text.size);
    struct text *found;
    HASH_FIND(hh, model->texts, characters, length, found);
    if (!found) {
        found = heap_new(1, sizeof *found + length + 1);
        memcpy(found->characters, characters, length);
        HASH_ADD_KEYPTR(hh, model->texts, found->characters, length, found);
    }
    return found->characters;
}

uint64_t model_device_named(struct model *model, struct device wanted)
{
    EACH_ITEM (device, model->devices) {
        if (device->name == wanted.name && strcmp(device->runtime, wanted.runtime) == 0) {
            device->description = device->description ? device->description : wanted.description;
            return (uint64_t)(device - model->devices.items);
        }
    }
    if (model->devices.count >= MODEL_DEVICES_MAX)
        return ABSENT;
    LIST_APPEND(model->devices, wanted);
    return model->devices.count - 1;
}

struct graph *model_add_graph(struct model *model, const char *runtime, size_t size)
{
    if (model->graphs.count == MODEL_GRAPHS_MAX || size > model->size_max - model->size)
        return NULL;
    struct graph *graph = heap_new(1, sizeof *graph);
    graph->id = model->next_id++;
    graph->runtime = runtime;

    model->size += size;
    LIST_APPEND(model->graphs, graph);
    return graph;
}

bool model_keeps_run(const struct model *model, uint64_t earlier)
{
    const struct profile *profile =
        model->path ? model->profile : model->given; /* the second for a live one */
    if (!profile)
        return true;
    const struct profile_capture *capture = &profile->capture;
    return earlier >= capture->skip_runs && (earlier - capture->skip_runs) % capture->every == 0;
}

struct section_list model_kernel_rules(const struct model *model)
{
    const struct profile *profile =
        model->given && model->given->kernels.count ? model->given : model->profile;
    return profile ? profile->kernels : (struct section_list){0};
}

struct node node_blank(void)
{
    return (struct node){.device = ABSENT,
                         .split = ABSENT,
                         .queue = ABSENT,
                         .layer = ABSENT,
                         .fused_into = ABSENT,
                         .busy_ns = ABSENT,
                         .copied_bytes = ABSENT,
                         .wait_ns = ABSENT,
                         .threads = ABSENT,
                         .tasks_planned = ABSENT,
                         .threads_active = ABSENT,
                         .local_bytes = ABSENT,
                         .queued_ns = ABSENT,
                         .submitted_ns = ABSENT,
                         .start_ns = ABSENT,
                         .end_ns = ABSENT};
}

struct buffer buffer_blank(const char *runtime, uint64_t key, uint64_t bytes)
{
    return (struct buffer){.key = key,
                           .bytes = bytes,
                           .device = ABSENT,
                           .runtime = runtime,
                           .created_ns = ABSENT,
                           .released_ns = ABSENT};
}

struct operand operand_blank(void)
{
    return (struct operand){.producer = ABSENT,
                            .storage = ABSENT,
                            .bytes = ABSENT,
                            .offset = ABSENT,
                            .buffer = ABSENT,
                            .subgraph = ABSENT};
}

void operand_note_shape(struct operand *operand, const uint64_t *shape, size_t dimensions)
{
    bool first = !operand->noted;
    operand->noted = true;
    for (size_t i = 0; i < dimensions; i++) {
        if (first || shape[i] < operand->shape_min[i])
            operand->shape_min[i] = shape[i];
        if (first || shape[i] > operand->shape_max[i])
            operand->shape_max[i] = shape[i];
        operand->varied |= operand->shape_min[i] != operand->shape_max[i];
    }
}

static int compare_to_id(const void *id, const void *graph)
{
    size_t own = (*(struct graph *const *)graph)->id;
    return order_of(*(const uint64_t *)id, own);
}

uint64_t model_graph_place(const struct model *model, uint64_t id)
{
    struct graph **found = model->graphs.count
                               ? bsearch(&id, model->graphs.items, model->graphs.count,
                                         sizeof(struct graph *), compare_to_id)
                               : NULL;
    return found ? (uint64_t)(found - model->graphs.items) : ABSENT;
}

const struct graph *model_graph(const struct model *model, uint64_t id)
{
    uint64_t place = model_graph_place(model, id);
    return place == ABSENT ? NULL : model->graphs.items[place];
}

uint64_t model_lost(const struct model *model)
{
    uint64_t total = 0;
    for (size_t cause = 0; cause < LOSS_COUNT; cause++)
        total += model->lost[cause];
    return total;
}

void graph_free(struct graph *graph)
{
    if (!graph)
        return;
    EACH_ITEM (node, graph->nodes) {
        free(node->inputs.items);
        free(node->outputs.items);
        free(node->may_write.items);
        free(node->thread_busy_ns.items);
        free(node->after.items);
        free(node->arguments.items);
        free(node->kernels.items);
        free(node->transfers.items);
    }
    free(graph->nodes.items);
    free(graph->operands.items);
    free(graph->splits.items);
    free(graph->order.items);
    free(graph->repeats.items);
    free(graph->pools.items);
    free(graph->contents);
    free(graph);
}

static void activity_fini(struct activity *activity)
{
    histogram_fini(&activity->kernels);
    histogram_fini(&activity->latency);
    for (size_t gap = 0; gap < GAP_COUNT; gap++)
        histogram_fini(&activity->gaps[gap]);
}

void model_free(struct model *model)
{
    if (!model)
        return;
    EACH_ITEM (graph, model->graphs)
        graph_free(*graph);
    free(model->graphs.items);
    free(model->notices.items);
    free(model->path);
    free(model->first_nan.inputs.items);
    free(model->first_infinity.inputs.items);
    EACH_ITEM (device, model->devices)
        activity_fini(&device->activity);
    free(model->devices.items);
    free(model->buffers.items);
    free(model->other_buffers.items);
    free(model->builds.items);
    free(model->failures.items);
    free(model->waits.items);
    free(model->leaks.items);
    TABLE_FREE(model->texts, NO_FINI);
    profile_free(model->profile);
    free(model);
}
