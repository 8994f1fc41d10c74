/* Replays a capture file into a model. */
#include "engine/base/scope.h"
#include "engine/capture/reader.h"
#include "engine/import/stream.h"
#include "engine/model/build.h"

void (*model_progress)(uint64_t bytes, uint64_t file_bytes, bool is_done);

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
    struct model_stream *stream = model_stream_new(given, watcher, MODEL_SIZE_MAX);
    struct model *model = model_stream_model(stream);
    model->path = heap_text(path);
    for (bool more = true; more;) {
        struct capture_block block;
        more = capture_reader_next(reader, &block);
        if (block.after_damage)
            model_stream_interrupt(stream);
        if (more && block.kind == BLOCK_PROFILE)
            take_profile(model, block.raw);
        if (more && block.kind == BLOCK_RECORDS)
            model_stream_take(stream, block.raw);
        model->ended |= more && block.kind == BLOCK_END;
        if (model_progress)
            model_progress(capture_reader_offset(reader), capture_reader_file_bytes(reader), !more);
    }
    capture_reader_free(reader);
    *out = model_stream_finish(stream);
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
