#include "engine/model/model.h"

#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/model/shapes.h"

/* Ops, types and devices are few in any real program. */
enum { TEXT_BYTES_MAX = 64 << 20 };

struct text {
    UT_hash_handle hh;
    char characters[];
};

struct model *model_new(const char *profile_text)
{
    struct model *model = heap_new(1, sizeof *model);
    model->pid = model->first_file_ns = model->start_ns = model->started_realtime_ns = ABSENT;
    model->graphs.budget_bytes = GRAPH_STORE_BYTES_MAX;
    if (profile_text) {
        AUTO_FREE char *mistakes = NULL;
        size_t size;
        FILE *unheard = heap_stream(&mistakes, &size);
        profile_load_text(NULL, profile_text, strlen(profile_text), unheard, &model->profile);
        fclose(unheard);
    }
    return model;
}

void model_free(struct model *model)
{
    if (!model)
        return;
    graph_store_fini(&model->graphs);
    free(model->gaps.items);
    free(model->notices.items);
    free(model->devices.items);
    HASH_TABLE_FREE(model->texts, NO_FINI);
    profile_free(model->profile);
    arena_fini(&model->sites);
    free(model);
}

const char *model_text(struct model *model, struct span text)
{
    const char *characters = text.size ? (const char *)text.data : "";
    size_t length = strnlen(characters, text.size);
    struct text *found;
    HASH_FIND(hh, model->texts, characters, length, found);
    if (found)
        return found->characters;
    if (model->text_bytes > TEXT_BYTES_MAX)
        return "(too many names)";
    model->text_bytes += sizeof *found + length;
    found = heap_new(1, sizeof *found + length + 1);
    memcpy(found->characters, characters, length);
    HASH_ADD_KEYPTR(hh, model->texts, found->characters, length, found);
    return found->characters;
}

uint64_t model_add_device(struct model *model, struct device device)
{
    if (model->devices.count >= MODEL_DEVICES_MAX)
        return ABSENT;
    LIST_APPEND(model->devices, device);
    return model->devices.count - 1;
}

/* A buffer can name a device before a split has told what it is. */
uint64_t model_device_named(struct model *model, struct device wanted)
{
    EACH_ITEM (device, model->devices) {
        if (device->name != wanted.name || strcmp(device->runtime, wanted.runtime) != 0)
            continue;
        device->description = device->description ? device->description : wanted.description;
        if (!device->kind && wanted.kind) {
            device->kind = wanted.kind;
            device->is_offload = wanted.is_offload;
        }
        return (uint64_t)(device - model->devices.items);
    }
    return model_add_device(model, wanted);
}

uint64_t model_copying_device(const struct model *model, const struct graph *graph,
                              const struct shapes *shapes, size_t copy)
{
    const struct node *node = &graph->nodes.items[copy];
    if (model_is_offload_device(model, node->device) || !node->inputs.count)
        return node->device;
    uint64_t producer = graph->operands.items[node->inputs.items[0]].producer;
    const struct buffer *buffer = shapes->extents.items[node->inputs.items[0]].buffer;
    uint64_t source = buffer && model_is_offload_device(model, buffer->device) ? buffer->device
                      : producer != ABSENT ? graph->nodes.items[producer].device
                                           : ABSENT;
    return model_is_offload_device(model, source) ? source : node->device;
}

void model_set_started(struct model *model, uint64_t realtime_ns)
{
    model->started_realtime_ns = realtime_ns;
    if (realtime_ns != ABSENT)
        model->started =
            model_text(model, span_of_text(show_utc(realtime_ns).text, sizeof(struct shown)));
}
