/* Feeds a capture's records to the parts of the model. */
#include "daemon/capture/reader.h"
#include "daemon/model/build.h"
#include "daemon/model/ggml/ggml.h"
#include "daemon/model/opencl/opencl.h"
#include "daemon/scope.h"

enum { NOTICES_MAX = 32 };

struct replay {
    struct model *model;
    struct ggml_replay *ggml;
    struct opencl_replay *opencl;
};

static void add_notice(struct model *model, const struct record_notice *record)
{
    if (model->notices.count == NOTICES_MAX)
        return;
    struct notice notice = {model_text(model, record->message), record->is_finding};
    EACH_ITEM (known, model->notices)
        if (known->text == notice.text)
            return;
    LIST_APPEND(model->notices, notice);
}

static void take_record(struct replay *replay, const struct record *record, struct span body)
{
    struct model *model = replay->model;
    switch (record->type) {
    case RECORD_PROCESS:
        model->pid = record->process.pid;
        model->program = model_text(model, record->process.program);
        model->resumed = record->process.resumed;
        break;
    case RECORD_LOSS:
        model->lost[record->loss.cause] += record->loss.count;
        break;
    case RECORD_ENDING:
        model->ending = record->ending.cause;
        break;
    case RECORD_NOTICE:
        add_notice(model, &record->notice);
        break;
    default:
        if (!opencl_replay_take(replay->opencl, record))
            ggml_replay_take(replay->ggml, record, body);
    }
}

static void take_records(struct replay *replay, struct span records)
{
    struct span body;
    for (unsigned type; wire_next_record(&records, &type, &body);) {
        struct record record;
        if (record_decode(type, body, &record))
            take_record(replay, &record, body);
        else
            replay->model->damaged = true;
    }
    replay->model->damaged |= records.size != 0;
}

static void take_profile(struct model *model, struct span text)
{
    AUTO_FREE char *mistakes = NULL;
    size_t size;
    FILE *unheard = heap_stream(&mistakes, &size);
    if (!model->profile)
        profile_load_text("", (const char *)text.data, text.size, unheard, &model->profile);
    fclose(unheard);
}

int model_load(const char *path, const struct profile *given, struct model **out)
{
    struct capture_reader *reader;
    int result = capture_reader_new(path, &reader);
    if (result < 0)
        return result;

    struct model *model = heap_new(1, sizeof *model);
    model->pid = ABSENT;
    model->given = given;
    struct attribution *attribution = attribution_new(model);
    struct replay replay = {model, ggml_replay_new(model, attribution),
                            opencl_replay_new(model, attribution)};
    for (bool more = true; more;) {
        struct block block;
        more = capture_reader_next(reader, &block);
        if (block.after_damage) {
            model->damaged = true;
            ggml_replay_forget_shapes(replay.ggml);
        }
        if (more && block.kind == BLOCK_PROFILE)
            take_profile(model, block.raw);
        if (more && block.kind == BLOCK_RECORDS)
            take_records(&replay, block.raw);
        model->ended |= more && block.kind == BLOCK_END;
    }
    capture_reader_free(reader);
    ggml_replay_free(replay.ggml);
    opencl_replay_finish(replay.opencl);
    attribution_finish(attribution);
    model_finish(model);
    model->given = NULL;
    *out = model;
    return 0;
}
