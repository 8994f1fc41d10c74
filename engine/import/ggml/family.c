/* Gathers a family's definition, and keeps its buffers and shapes current. Nothing is allocated on
 * a record's claim, and an index out of range breaks the family. */
#include "engine/import/ggml/family.h"

void family_free(struct family *family)
{
    if (!family)
        return;
    free(family->tensors.items);
    free(family->sources.items);
    free(family->splits.items);
    free(family->copies.items);
    free(family->buffers.items);
    free(family->steps.items);
    free(family->thread_times.items);
    free(family->samples);
    free(family->sizes);
    free(family);
}

static bool is_tensor_or_absent(const struct family *family, uint64_t index)
{
    return index == ABSENT || index < family->claimed.tensors;
}

static bool add_tensor(struct model *model, struct family *family,
                       const struct record_ggml_tensor *record)
{
    struct tensor tensor = {
        .op = model_text(model, record->op),
        .name = model_text(model, record->name),
        .type = model_text(model, record->type),
        .is_view = record->is_view,
        .is_input = record->is_input,
        .is_output = record->is_output,
        .storage = record->storage,
        .first_source = family->sources.count,
        .operand = ABSENT,
    };
    struct span sources = record->sources;
    for (struct row_ggml_tensor_sources row; row_ggml_tensor_sources_next(&sources, &row);) {
        if (!is_tensor_or_absent(family, row.tensor) || family->sources.count == MODEL_SIZE_MAX)
            return false;
        LIST_APPEND(family->sources, row.tensor);
        tensor.source_count++;
    }
    LIST_APPEND(family->tensors, tensor);
    return family->tensors.count <= family->claimed.tensors &&
           is_tensor_or_absent(family, tensor.storage);
}

static bool add_split(struct model *model, struct family *family,
                      const struct record_ggml_split *record)
{
    const struct family_split *last =
        family->splits.count ? &family->splits.items[family->splits.count - 1] : NULL;
    if (family->splits.count == family->claimed.splits || record->first > family->claimed.nodes ||
        record->count > family->claimed.nodes - record->first ||
        (last && record->first < last->first + last->count))
        return false;
    struct device device = {
        "ggml", model_text(model, record->device),
        record->description.size ? model_text(model, record->description) : NULL, record->kind};
    LIST_APPEND(family->splits,
                (struct family_split){record->first, record->count,
                                      model_device_named(model, device), record->asynchronous});
    return true;
}

static bool add_copy(struct family *family, const struct record_ggml_copy *record)
{
    if (family->copies.count == family->claimed.copies ||
        !is_tensor_or_absent(family, record->source) || record->target >= family->claimed.tensors)
        return false;
    LIST_APPEND(family->copies, *record);
    return true;
}

static void complete(struct ggml_replay *replay, struct family *family)
{
    EACH_ITEM (split, family->splits) {
        size_t workers = 0;
        for (size_t node = split->first; node < split->first + split->count; node++)
            if (!family->tensors.items[node].is_view && workers++ == 0)
                split->only_worker = node;
        split->only_worker = workers == 1 ? split->only_worker : ABSENT;
    }
    family_add_unseen_copies(replay->model, family);
    graph_number_operands(family);
    family->samples = heap_new(family->claimed.nodes, sizeof *family->samples);
    family->shapes_version = ++replay->versions;
    family->complete = true;
}

static bool define(struct model *model, struct family *family, const struct record *record)
{
    const struct record_ggml_family *claimed = &family->claimed;
    switch (record->type) {
    case RECORD_GGML_FAMILY:
        family->claimed = record->ggml_family;
        return claimed->nodes <= claimed->tensors && claimed->tensors <= MODEL_SIZE_MAX &&
               claimed->splits <= MODEL_SIZE_MAX && claimed->copies <= MODEL_SIZE_MAX;
    case RECORD_GGML_TENSOR:
        return add_tensor(model, family, &record->ggml_tensor);
    case RECORD_GGML_SPLIT:
        return add_split(model, family, &record->ggml_split);
    default:
        return add_copy(family, &record->ggml_copy);
    }
}

static void set_buffer(struct model *model, struct family *family,
                       const struct record_ggml_buffer *record)
{
    struct buffer buffer = {record->key,
                            record->name.size ? model_text(model, record->name) : NULL,
                            record->bytes,
                            record->use,
                            record->device.size ? model_text(model, record->device) : NULL,
                            ABSENT,
                            "ggml",
                            MEMORY_KIND_UNKNOWN,
                            ABSENT,
                            ABSENT};
    if (record->slot < family->buffers.count)
        family->buffers.items[record->slot] = buffer;
    else if (record->slot == family->buffers.count && record->slot < family->tensors.count)
        LIST_APPEND(family->buffers, buffer);
}

static void set_shapes(struct family *family, struct span rows)
{
    for (struct row_ggml_shapes_tensors row; row_ggml_shapes_tensors_next(&rows, &row);) {
        if (row.tensor >= family->tensors.count)
            continue;
        struct tensor *tensor = &family->tensors.items[row.tensor];
        if (row.tensor < family->claimed.nodes)
            family->result_bytes += row.bytes - (tensor->has_shape ? tensor->shape.bytes : 0);
        tensor->shape = row;
        tensor->has_shape = true;
    }
}

void family_take(struct ggml_replay *replay, struct family *family, const struct record *record)
{
    if (family->complete) {
        if (record->type == RECORD_GGML_BUFFER)
            set_buffer(replay->model, family, &record->ggml_buffer);
        else
            set_shapes(family, record->ggml_shapes.tensors);
        family->shapes_version = ++replay->versions;
        return;
    }
    family->broken = !define(replay->model, family, record);
    if (!family->broken && family->tensors.count == family->claimed.tensors &&
        family->splits.count == family->claimed.splits &&
        family->copies.count == family->claimed.copies)
        complete(replay, family);
}
