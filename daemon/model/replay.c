/* Feeds a capture's records to the parts of the model. */
#include "daemon/capture/reader.h"
#include "daemon/model/api/api.h"
#include "daemon/model/build.h"
#include "daemon/model/ggml/ggml.h"
#include "daemon/model/opencl/opencl.h"
#include "daemon/scope.h"

enum { NOTICES_MAX = 32 };

struct replay {
    struct model *model;
    struct ggml_replay *ggml;
    struct opencl_replay *opencl;
    struct api_replay *api;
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

static void take_command_line(struct model *model, struct span words)
{
    uint8_t line[WIRE_RECORD_MAX];
    size_t size = 0;
    for (; size + 1 < words.size && size < sizeof line; size++)
        line[size] = words.data[size] ? words.data[size] : ' ';
    model->argv = model_text(model, (struct span){line, size});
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
    case RECORD_COMMAND_LINE:
        take_command_line(model, record->command_line.words);
        break;
    case RECORD_NOTICE:
        add_notice(model, &record->notice);
        break;
    default:
        if (!opencl_replay_take(replay->opencl, record) &&
            !api_replay_take(replay->api, record, body))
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
        profile_load_text(NULL, (const char *)text.data, text.size, unheard, &model->profile);
    fclose(unheard);
}

static int replay_file(const char *path, const struct profile *given, struct watcher *watcher,
                       struct model **out)
{
    struct capture_reader *reader;
    int result = capture_reader_new(path, &reader);
    if (result < 0)
        return result;

    struct model *model = heap_new(1, sizeof *model);
    model->pid = model->start_ns = ABSENT;
    model->path = heap_text(path);
    model->watcher = watcher;
    model->given = given;
    struct attribution *attribution = attribution_new(model);
    struct replay replay = {model, ggml_replay_new(model, attribution),
                            opencl_replay_new(model, attribution), api_replay_new(model)};
    for (bool more = true; more;) {
        struct block block;
        more = capture_reader_next(reader, &block);
        if (block.after_damage) {
            model->damaged = true;
            ggml_replay_forget_shapes(replay.ggml);
            api_replay_interrupt(replay.api);
        }
        if (more && block.kind == BLOCK_PROFILE)
            take_profile(model, block.raw);
        if (more && block.kind == BLOCK_RECORDS)
            take_records(&replay, block.raw);
        model->ended |= more && block.kind == BLOCK_END;
    }
    capture_reader_free(reader);
    ggml_replay_free(replay.ggml);
    api_replay_free(replay.api);
    opencl_replay_finish(replay.opencl);
    attribution_finish(attribution);

    *out = model;
    return 0;
}

int model_load(const char *path, const struct profile *given, struct model **out)
{
    int result = replay_file(path, given, NULL, out);
    if (result == 0)
        model_finish(*out);
    return result;
}

int model_watch(const struct model *model, struct watcher *watcher)
{
    AUTO(model_release) struct model *again = NULL;
    return replay_file(model->path, model->given, watcher, &again);
}
