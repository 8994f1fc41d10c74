/* Feeds records to the parts of the model. */
#include "engine/import/stream.h"

#include "engine/import/api/api.h"
#include "engine/import/ggml/ggml.h"
#include "engine/import/opencl/opencl.h"
#include "engine/model/build.h"

enum { NOTICES_MAX = 32 };

struct model_stream {
    struct model *model;
    struct ggml_replay *ggml;
    struct opencl_replay *opencl;
    struct api_replay *api;
    struct attribution *attribution;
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

static void take_record(struct model_stream *replay, const struct record *record, struct span body)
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
        model->ending_reason =
            record->ending.reason.size ? model_text(model, record->ending.reason) : NULL;
        break;
    case RECORD_COMMAND_LINE:
        take_command_line(model, record->command_line.words);
        break;
    case RECORD_NOTICE:
        add_notice(model, &record->notice);
        break;
    default:
        if (record->type >= RECORD_OPENCL_DEVICE && record->type < RECORD_API_GRAPH) {
            model->has_opencl |=
                record_traits[record->type].work &&
                !(record->type == RECORD_OPENCL_COMMAND && record->opencl_command.run_start_ns);
            replay->opencl =
                replay->opencl ? replay->opencl : opencl_replay_new(model, replay->attribution);
            opencl_replay_take(replay->opencl, record);
        } else if (!api_replay_take(replay->api, record, body))
            ggml_replay_take(replay->ggml, record, body);
    }
}

void model_stream_take(struct model_stream *replay, struct span records)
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

struct model_stream *model_stream_new(const struct profile *given, struct watcher *watcher,
                                      size_t size_max)
{
    struct model *model = heap_new(1, sizeof *model);
    model->pid = model->start_ns = ABSENT;
    model->given = given;
    model->watcher = watcher;
    model->size_max = size_max;
    struct attribution *attribution = attribution_new(model);
    struct model_stream *stream = heap_new(1, sizeof *stream);
    *stream = (struct model_stream){model, ggml_replay_new(model, attribution), NULL,
                                    api_replay_new(model), attribution};
    return stream;
}

struct model *model_stream_model(const struct model_stream *stream)
{
    return stream->model;
}

void model_stream_interrupt(struct model_stream *stream)
{
    stream->model->damaged = true;
    ggml_replay_forget_shapes(stream->ggml);
    api_replay_interrupt(stream->api);
}

void model_stream_drain(struct model_stream *stream)
{
    if (stream->opencl)
        opencl_replay_finish(stream->opencl);
    stream->opencl = NULL;
}

struct model *model_stream_finish(struct model_stream *stream)
{
    struct model *model = stream->model;
    model_stream_drain(stream);
    ggml_replay_free(stream->ggml);
    api_replay_free(stream->api);
    attribution_finish(stream->attribution);
    free(stream);
    return model;
}
