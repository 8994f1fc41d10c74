/* Gathers the pieces of ggml files, and hands each on with the graph of the run that it preceded.
 */
#include "engine/import/ggml/family.h"

enum { CONTENTS_BYTES_MAX = 1 << 30, FILES_WAITING_MAX = 64 };

static struct waiting_file *find(struct ggml_importer *importer, uint64_t run)
{
    EACH_ITEM (file, importer->files)
        if (file->run == run)
            return file;
    return NULL;
}

void contents_take(struct ggml_importer *importer, const struct record_ggml_contents *record)
{
    if (!record->offset && !find(importer, record->run) &&
        importer->files.count < FILES_WAITING_MAX)
        LIST_APPEND(importer->files,
                    (struct waiting_file){.run = record->run, .claimed_bytes = record->bytes});
    struct waiting_file *file = find(importer, record->run);
    if (!file || record->offset != file->bytes.count ||
        record->piece.size > CONTENTS_BYTES_MAX - importer->contents_bytes)
        return;
    LIST_EXTEND(file->bytes, record->piece.data, record->piece.size);
    importer->contents_bytes += record->piece.size;
}

void contents_give(struct ggml_importer *importer, struct family *family)
{
    struct waiting_file *file = find(importer, family->record.run);
    if (!file)
        return;
    const struct graph_entry *entry = family_graph(importer, family, run_class_of(&family->record));
    if (entry && file->bytes.count && file->bytes.count == file->claimed_bytes)
        import_event(importer->import,
                     (struct event){.kind = EVENT_GRAPH_FILE,
                                    .at_ns = family->record.start_ns,
                                    .graph = entry->graph,
                                    .run_number = entry->runs,
                                    .file = {file->bytes.items, file->bytes.count}});
    free(file->bytes.items);
    *file = importer->files.items[--importer->files.count];
}
