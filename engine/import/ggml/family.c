/* Gathers a family's definition. Nothing is allocated on a record's claim, and an index out of
 * range breaks the family. */
#include "engine/import/ggml/family.h"

enum { ITEMS_MAX = 1 << 23 /* of all families together */ };

static size_t items_of(const struct family *family)
{
    return family->tensors.count + family->sources.count + family->splits.count +
           least_of(family->copies.count, family->claimed.copies);
}

void family_free(struct ggml_importer *importer, struct family *family)
{
    if (!family)
        return;
    run_assembler_discard(importer->import->assembler, family->run);
    for (enum run_class kind = 0; kind < RUN_CLASS_COUNT; kind++) {
        if (family->graphs[kind].skipped_runs)
            family_graph(importer, family, kind);
        graph_entry_release(family->graphs[kind].entry);
    }
    importer->family_items -= items_of(family);
    free(family->tensors.items);
    free(family->sources.items);
    free(family->splits.items);
    free(family->copies.items);
    arena_fini(&family->names);
    shapes_release(family->shapes);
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
        .name = arena_text(&family->names, record->name),
        .type = model_text(model, record->type),
        .is_view = record->is_view,
        .is_input = record->is_input,
        .is_output = record->is_output,
        .is_unselected = record->is_unselected,
        .is_hinted = record->is_hinted,
        .storage = record->storage,
        .first_source = family->sources.count,
        .operand = ABSENT,
        .buffer_slot = ABSENT,
    };
    struct span sources = record->sources;
    for (struct row_ggml_tensor_sources row; row_ggml_tensor_sources_next(&sources, &row);) {
        if (!is_tensor_or_absent(family, row.tensor))
            return false;
        LIST_APPEND(family->sources, row.tensor);
        tensor.source_count++;
    }
    LIST_APPEND(family->tensors, tensor);
    return family->tensors.count <= family->claimed.tensors &&
           is_tensor_or_absent(family, tensor.storage);
}

/* BLAS works in the CPU's memory. A ggml that is too old to tell a backend's kind has only that one
 * backend beside its GPUs. */
static bool add_split(struct model *model, struct family *family,
                      const struct record_ggml_split *record)
{
    const struct family_split *last =
        family->splits.count ? &family->splits.items[family->splits.count - 1] : NULL;
    if (family->splits.count == family->claimed.splits || record->first > family->claimed.nodes ||
        record->count > family->claimed.nodes - record->first ||
        (last && record->first < last->first + last->count))
        return false;
    struct device device = {.traits = &runtime_ggml,
                            .runtime = runtime_ggml.name,
                            .name = model_text(model, record->device),
                            .description = model_text_or_null(model, record->description),
                            .kind = record->kind};
    device.is_offload = device.kind == DEVICE_KIND_GPU ||
                        (device.kind == DEVICE_KIND_UNKNOWN && strcmp(device.name, "BLAS") != 0);
    LIST_APPEND(family->splits, (struct family_split){.first = record->first,
                                                      .count = record->count,
                                                      .device = model_device_named(model, device),
                                                      .asynchronous = record->asynchronous});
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

static void take_head(struct model *model, struct family *family,
                      const struct record_ggml_family *record)
{
    family->claimed = (struct record_ggml_family){.nodes = record->nodes,
                                                  .tensors = record->tensors,
                                                  .splits = record->splits,
                                                  .copies = record->copies};
    family->model = model_text_or_null(model, record->model);
    if (!model->setup.cpu_library)
        model->setup =
            (struct setup){.build = model_text_or_null(model, record->build),
                           .cpu_library = model_text_or_null(model, record->cpu_library),
                           .cpu_offers = model_text_or_null(model, record->cpu_offers),
                           .runtime_uses = model_text_or_null(model, record->runtime_uses)};
}

static bool add_part(struct model *model, struct family *family, const struct record *record)
{
    switch (record->type) {
    case RECORD_GGML_FAMILY:
        take_head(model, family, &record->ggml_family);
        return family->claimed.nodes <= family->claimed.tensors;
    case RECORD_GGML_TENSOR:
        return add_tensor(model, family, &record->ggml_tensor);
    case RECORD_GGML_SPLIT:
        return add_split(model, family, &record->ggml_split);
    default:
        return add_copy(family, &record->ggml_copy);
    }
}

void family_define(struct ggml_importer *importer, struct family *family,
                   const struct record *record)
{
    struct model *model = importer->import->model;
    size_t items_before = items_of(family);
    family->broken = !add_part(model, family, record);
    importer->family_items += items_of(family) - items_before;
    family->broken |= importer->family_items > ITEMS_MAX;
    if (family->broken || family->tensors.count != family->claimed.tensors ||
        family->splits.count != family->claimed.splits ||
        family->copies.count != family->claimed.copies)
        return;
    family_add_unseen_copies(model, family);
    family_number_operands(family);
    family_forget_shapes(family);
    family->complete = true;
}
