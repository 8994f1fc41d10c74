/* Hands each of ggml's records to the family that it names. */
#include "engine/import/ggml/family.h"

static void *create(struct import *import)
{
    struct ggml_importer *importer = heap_new(1, sizeof *importer);
    importer->import = import;
    return importer;
}

static void finish(void *data)
{
    struct ggml_importer *importer = data;
    for (size_t i = 0; i < FAMILIES_MAX; i++)
        family_free(importer, importer->families[i]);
    EACH_ITEM (file, importer->files)
        free(file->bytes.items);
    free(importer->files.items);
    free(importer->memory.items);
    free(importer);
}

/* The missing records may have changed shapes, or belonged to a definition or a run in progress. */
static void interrupt(void *data)
{
    struct ggml_importer *importer = data;
    for (size_t i = 0; i < FAMILIES_MAX; i++) {
        struct family *family = importer->families[i];
        if (!family)
            continue;
        family->broken |= !family->complete;
        family->pieces_missing = 0;
        if (family->complete)
            family_forget_shapes(family);
    }
}

static void take_for_family(struct ggml_importer *importer, struct family *family,
                            const struct record *record)
{
    if (record->type == RECORD_GGML_BUFFER)
        family_set_buffer(importer, family, &record->ggml_buffer);
    else if (record->type == RECORD_GGML_SHAPES)
        family_set_shapes(family, record->ggml_shapes.tensors);
    else if (record->type == RECORD_GGML_VALUES)
        family_take_values(importer, family, record->ggml_values);
    else
        family_take_run(importer, family, record);
}

static void take(void *data, const struct record *record, struct span body)
{
    struct ggml_importer *importer = data;
    if (record->type == RECORD_GGML_CONTENTS) {
        contents_take(importer, &record->ggml_contents);
        return;
    }
    if (record->type == RECORD_GGML_WAIT) {
        ggml_take_late_wait(importer->import, &record->ggml_wait);
        return;
    }
    if (record->type == RECORD_GGML_EXPERTS) {
        ggml_take_experts(importer, &record->ggml_experts);
        return;
    }
    if (record->type == RECORD_GGML_SPAN) {
        ggml_take_span(importer->import, &record->ggml_span);
        return;
    }
    uint64_t number;
    wire_get_uint(&body, &number); /* each of the others starts with its family */
    if (record->type == RECORD_GGML_FAMILY && number < FAMILIES_MAX) {
        family_free(importer, importer->families[number]);
        importer->families[number] = heap_new(1, sizeof(struct family));
    }
    struct family *family = number < FAMILIES_MAX ? importer->families[number] : NULL;
    bool defines = record->type <= RECORD_GGML_COPY;
    if (!family || family->broken || defines == family->complete) {
        import_lose(importer->import, LOSS_UNREADABLE, record->type == RECORD_GGML_RUN);
    } else if (defines) {
        family->content = XXH3_64bits_withSeed(body.data, body.size, family->content);
        family_define(importer, family, record);
    } else {
        take_for_family(importer, family, record);
    }
}

const struct importer_type importer_ggml = {.first_record = RECORD_GGML_FAMILY,
                                            .last_record = RECORD_GGML_EXPERTS,
                                            .create = create,
                                            .take = take,
                                            .interrupt = interrupt,
                                            .finish = finish};
