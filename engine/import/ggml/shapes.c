/* Keeps a family's shapes and buffers as the host last set them. */
#include "engine/base/scope.h"
#include "engine/import/ggml/family.h"

enum { REPORTED_BUFFERS_MAX = 256 };

/* The buffers stay, since the host sends one again only if it changes. */
void family_forget_shapes(struct family *family)
{
    struct shapes *known = family->shapes;
    family->shapes = shapes_new(family->operand_count);
    for (size_t i = 0; i < family->claimed.nodes; i++)
        LIST_APPEND(family->shapes->plans, (struct node_plan){.tasks = ABSENT});
    for (size_t i = 0; known && i < known->buffers.count; i++)
        LIST_APPEND(family->shapes->buffers, buffer_keep(known->buffers.items[i]));
    EACH_ITEM (tensor, family->tensors)
        tensor->buffer_slot = ABSENT;
    shapes_release(known);
}

static uint64_t device_of(struct import *import, struct span name)
{
    size_t known = import->model->devices.count;
    uint64_t index = import_device_named(import, &runtime_ggml, runtime_ggml.name, name);
    if (index == known) {
        struct device *device = &import->model->devices.items[index];
        device->is_offload = !device->kind && strcmp(device->name, "BLAS") != 0;
    }
    return index;
}

void family_set_buffer(struct ggml_importer *importer, struct family *family,
                       const struct record_ggml_buffer *record)
{
    if (record->slot > family->shapes->buffers.count || record->slot >= family->tensors.count)
        return;
    struct shapes *shapes = shapes_edit(&family->shapes);
    AUTO_FREE char *label =
        record->is_per_device
            ? heap_format("%s per device", model_text(importer->import->model, record->name))
            : NULL;
    struct buffer *buffer =
        buffer_new(runtime_ggml.name, record->key,
                   label ? span_of_text(label, SIZE_MAX) : record->name, record->bytes);
    buffer->use = record->use;
    buffer->may_be_state = record->use == BUFFER_USE_UNKNOWN; /* ggml gives a KV cache no use */
    buffer->device = device_of(importer->import, record->device);
    if (record->slot == shapes->buffers.count)
        LIST_APPEND(shapes->buffers, NULL);
    buffer_release(shapes->buffers.items[record->slot]);
    shapes->buffers.items[record->slot] = buffer;
    EACH_ITEM (tensor, family->tensors)
        if (tensor->buffer_slot == record->slot)
            shapes->extents.items[tensor->operand].buffer = buffer;
}

void family_set_shapes(struct family *family, struct span rows)
{
    struct shapes *shapes = shapes_edit(&family->shapes);
    for (struct row_ggml_shapes_tensors row; row_ggml_shapes_tensors_next(&rows, &row);) {
        if (row.tensor >= family->tensors.count)
            continue;
        struct tensor *tensor = &family->tensors.items[row.tensor];
        struct extent *extent = &shapes->extents.items[tensor->operand];
        if (row.tensor < family->claimed.nodes) {
            shapes->size += zero_if_absent(row.bytes) - zero_if_absent(extent->bytes);
            shapes->plans.items[row.tensor] =
                (struct node_plan){.tasks = row.tasks_planned, .fallback = row.fallback};
        }
        /* Trailing ones are left out, down to a matrix. */
        const uint64_t dimensions[GGML_RANK] = {row.ne0, row.ne1, row.ne2, row.ne3};
        shapes_set(shapes, tensor->operand, dimensions, rank_without_ones(dimensions, GGML_RANK, 2),
                   (uint64_t[]){row.nb0, row.nb1, row.nb2, row.nb3}, GGML_RANK);
        tensor->buffer_slot = row.buffer;
        extent->bytes = row.bytes;
        extent->offset = row.offset;
        extent->buffer =
            row.buffer < shapes->buffers.count ? shapes->buffers.items[row.buffer] : NULL;
    }
}

static void report_level(struct ggml_importer *importer, uint64_t device, uint64_t bytes,
                         uint64_t at_ns)
{
    struct memory_level *level = NULL;
    EACH_ITEM (known, importer->memory)
        level = known->device == device ? known : level;
    if (level && level->bytes == bytes)
        return;
    if (level)
        level->bytes = bytes;
    else
        LIST_APPEND(importer->memory, (struct memory_level){.device = device, .bytes = bytes});
    const char *name = model_device_name(importer->import->model, device);
    import_event(
        importer->import,
        (struct event){
            .kind = EVENT_MEMORY,
            .at_ns = at_ns,
            .memory = {.name = name ? name : runtime_ggml.name, .device = device, .bytes = bytes}});
}

void family_report_memory(struct ggml_importer *importer, const struct family *family)
{
    const struct shapes *shapes = family->shapes;
    if (importer->memory_shapes == shapes->version || shapes->buffers.count > REPORTED_BUFFERS_MAX)
        return;
    importer->memory_shapes = shapes->version;
    EACH_ITEM (buffer, shapes->buffers) {
        uint64_t bytes = 0;
        bool is_first = true;
        EACH_ITEM (other, shapes->buffers) {
            is_first &= other >= buffer || (*other)->device != (*buffer)->device;
            bytes += (*other)->device == (*buffer)->device ? (*other)->bytes : 0;
        }
        if (is_first)
            report_level(importer, (*buffer)->device, bytes, family->record.start_ns);
    }
}
