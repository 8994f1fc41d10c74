/* Hands each record to the family that it names. */
#include "engine/import/ggml/family.h"
#include "engine/import/ggml/ggml.h"

#include <xxhash.h>

struct ggml_replay *ggml_replay_new(struct model *model, struct attribution *attribution)
{
    struct ggml_replay *replay = heap_new(1, sizeof *replay);
    replay->model = model;
    replay->attribution = attribution;
    return replay;
}

void ggml_replay_free(struct ggml_replay *replay)
{
    for (size_t i = 0; i < FAMILIES_MAX; i++)
        family_free(replay->families[i]);
    EACH_ITEM (file, replay->files)
        free(file->bytes.items);
    free(replay->files.items);
    TABLE_FREE(replay->graphs, NO_FINI);
    free(replay);
}

void ggml_replay_forget_shapes(struct ggml_replay *replay)
{
    for (size_t i = 0; i < FAMILIES_MAX; i++) {
        struct family *family = replay->families[i];
        if (!family)
            continue;
        family->broken |= !family->complete;
        family->pieces_missing = family->result_bytes = 0;
        family->shapes_version = ++replay->versions;
        EACH_ITEM (tensor, family->tensors)
            tensor->has_shape = false;
    }
}

void ggml_replay_take(struct ggml_replay *replay, const struct record *record, struct span body)
{
    uint64_t number;
    if (record->type == RECORD_GRAPH_ID)
        graph_take_id(replay, &record->graph_id);
    if (record->type == RECORD_GGML_CONTENTS)
        contents_take(replay, &record->ggml_contents);
    if (record->type < RECORD_GGML_FAMILY ||
        (record->type > RECORD_GGML_THREADS && record->type != RECORD_GGML_VALUES))
        return;
    wire_get_uint(&body, &number); /* each of these records starts with its family */
    if (record->type == RECORD_GGML_FAMILY && number < FAMILIES_MAX) {
        family_free(replay->families[number]);
        replay->families[number] = heap_new(1, sizeof(struct family));
    }
    struct family *family = number < FAMILIES_MAX ? replay->families[number] : NULL;
    bool defines = record->type <= RECORD_GGML_COPY;
    if (!family || family->broken || defines == family->complete) {
        replay->model->lost[LOSS_UNREADABLE] += record->type == RECORD_GGML_RUN;
        return;
    }
    if (defines)
        family->content = XXH3_64bits_withSeed(body.data, body.size, family->content);
    if (record->type < RECORD_GGML_RUN)
        family_take(replay, family, record);
    else if (record->type == RECORD_GGML_VALUES)
        values_take(replay->model, family, record->ggml_values);
    else
        run_take(replay, family, record);
}
