/* Gathers the pieces of ggml files, and gives each to the graph of the run that it preceded. */
#include "engine/import/ggml/family.h"

enum { CONTENTS_BYTES_MAX = 1 << 30, FILES_WAITING_MAX = 64 };

static struct waiting_file *find(struct ggml_replay *replay, uint64_t run_start_ns)
{
    EACH_ITEM (file, replay->files)
        if (file->run_start_ns == run_start_ns)
            return file;
    return NULL;
}

void contents_take(struct ggml_replay *replay, const struct record_ggml_contents *record)
{
    if (!record->offset && !find(replay, record->run_start_ns) &&
        replay->files.count < FILES_WAITING_MAX)
        LIST_APPEND(replay->files, (struct waiting_file){record->run_start_ns, record->bytes});
    struct waiting_file *file = find(replay, record->run_start_ns);
    if (!file || record->offset != file->bytes.count || !record->piece.size ||
        record->piece.size > CONTENTS_BYTES_MAX - replay->contents_bytes)
        return;
    while (file->bytes.capacity < file->bytes.count + record->piece.size)
        file->bytes.items = heap_grow(file->bytes.items, &file->bytes.capacity, 1);
    memcpy(file->bytes.items + file->bytes.count, record->piece.data, record->piece.size);
    file->bytes.count += record->piece.size;
    replay->contents_bytes += record->piece.size;
}

void contents_give(struct ggml_replay *replay, uint64_t run_start_ns, struct graph *graph)
{
    struct waiting_file *file = find(replay, run_start_ns);
    if (!file)
        return;
    if (file->bytes.count == file->claimed_bytes && !graph->contents) {
        graph->contents = file->bytes.items;
        graph->contents_bytes = file->bytes.count;
    } else {
        free(file->bytes.items);
    }
    *file = replay->files.items[--replay->files.count];
}
