#include "drivers/ggml/contents.h"

#include "drivers/ggml/placement.h"
#include "lib/notice.h"
#include "lib/session.h"

#include <inttypes.h>

enum {
    FILE_MAGIC = 0x67676d6c,
    FILE_HEAD_BYTES = 24,
    FILE_SOURCES = 10,
    FILE_NAME_BYTES = 64,
    PARAMETER_BYTES = 64, /* they follow the op */
    FLAG_TRAINED = 4,     /* such a node would have its data in the file too */
    ALIGNMENT = 16,
    PIECE_BYTES = 8000,
    GRAPHS_MAX = 64,
};

struct file {
    const struct run *run;
    const struct families *index;
    uint32_t version;
    uint64_t bytes, sent;
    bool failed;
    size_t used;
    uint8_t *piece; /* It has room for PIECE_BYTES. */
};

static void flush(struct file *file)
{
    struct record_ggml_contents record = {.run = file->run->id,
                                          .bytes = file->bytes,
                                          .offset = file->sent,
                                          .piece = {file->piece, file->used}};
    file->failed = file->failed ||
                   !RINGS_PUBLISH_LONG(rings_publish, file->run->epoch, ggml_contents, &record);
    file->sent += file->used;
    file->used = 0;
}

static void put(struct file *file, const void *bytes, size_t size)
{
    for (const uint8_t *at = bytes; size && !file->failed;) {
        size_t part = size < PIECE_BYTES - file->used ? size : PIECE_BYTES - file->used;
        memcpy(file->piece + file->used, at, part);
        at += part;
        size -= part;
        if ((file->used += part) == PIECE_BYTES)
            flush(file);
    }
}

static void put_u32(struct file *file, uint32_t value)
{
    put(file, &value, sizeof value);
}

static size_t tensor_bytes(uint32_t version)
{
    return (version + 1) * sizeof(uint32_t) + sizeof(uint64_t) * 2 * DIMENSIONS + FILE_NAME_BYTES +
           PARAMETER_BYTES;
}

static void put_tensor(struct file *file, const struct tensor *tensor, bool is_leaf)
{
    const struct library *library = file->run->library;
    char name[FILE_NAME_BYTES] = "";
    put_u32(file, read_u32(tensor, library->at.type));
    put_u32(file, is_leaf ? 0 : read_u32(tensor, library->at.op));
    if (file->version > 1)
        put_u32(file, library->at.input_flag
                          ? read_u32(tensor, library->at.flags) & ~(uint32_t)FLAG_TRAINED
                          : 0);
    for (size_t i = 0; i < DIMENSIONS; i++) {
        put(file, tensor_sizes(library, tensor) + i, sizeof(uint64_t));
        put(file, tensor_sizes(library, tensor) + DIMENSIONS + i, sizeof(uint64_t));
    }
    memcpy(name, tensor_name(library, tensor),
           strnlen(tensor_name(library, tensor), sizeof name - 1));
    put(file, name, sizeof name);
    put(file, (const char *)tensor + library->at.op + sizeof(uint32_t), PARAMETER_BYTES);
}

static void put_graph(struct file *file)
{
    const struct run *run = file->run;
    const struct library *library = run->library;
    size_t leaves = file->index->leaves.count;
    uint64_t eval_bytes = 0;
    for (size_t i = 0; i < run->nodes.count; i++)
        eval_bytes +=
            (library->call.nbytes(run->nodes.items[i]) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    put(file, (uint32_t[]){FILE_MAGIC, file->version, (uint32_t)leaves, (uint32_t)run->nodes.count},
        4 * sizeof(uint32_t));
    put(file, &eval_bytes, sizeof eval_bytes);
    for (size_t i = 0; i < leaves; i++) {
        const struct tensor *leaf = file->index->leaves.items[i];
        put_tensor(file, leaf, true);
        put(file, read_pointer(leaf, library->at.data), library->call.nbytes(leaf));
    }
    for (size_t i = 0; i < run->nodes.count; i++) {
        put_tensor(file, run->nodes.items[i], false);
        for (size_t k = 0; k < FILE_SOURCES; k++) {
            uint64_t index =
                family_index_of(file->index, tensor_sources(library, run->nodes.items[i])[k]);
            put_u32(file, (uint32_t)(index == ABSENT            ? ABSENT
                                     : index < run->nodes.count ? leaves + index
                                                                : index - run->nodes.count));
        }
    }
    if (file->used)
        flush(file);
}

/* NULL if every leaf can be read. The scheduler's copies have "#" in their names, and are still
 * empty. */
static const char *measure(struct file *file)
{
    const struct library *library = file->run->library;
    file->bytes = FILE_HEAD_BYTES + file->run->nodes.count * (tensor_bytes(file->version) +
                                                              FILE_SOURCES * sizeof(int32_t));
    for (size_t i = 0; i < file->index->leaves.count; i++) {
        const struct tensor *leaf = file->index->leaves.items[i];
        size_t bytes = library->call.nbytes(leaf);
        if (bytes && !read_pointer(leaf, library->at.data))
            return "its tensors get their memory only when it runs";
        if (strchr(tensor_name(library, leaf), '#') || !placement_is_host_memory(library, leaf))
            return "some of its tensors are on a device or repacked";
        file->bytes += tensor_bytes(file->version) + bytes;
    }
    return NULL;
}

/* By its ops, and whether its last node has one row or several. */
static bool is_new(const struct run *run)
{
    static _Atomic uint64_t seen[GRAPHS_MAX];
    uint64_t hash = run->epoch;
    for (size_t i = 0; i < run->nodes.count; i++) {
        const struct tensor *node = run->nodes.items[i];
        hash = (hash + read_u32(node, run->library->at.op) * 2ULL +
                (!i && tensor_sizes(run->library, node)[1] > 1)) *
               0x9e3779b97f4a7c15U;
    }
    for (size_t i = 0; i < GRAPHS_MAX; i++) {
        uint64_t known = 0;
        if (atomic_compare_exchange_strong(&seen[i], &known, hash | 1) || known == (hash | 1))
            return !known;
    }
    return false;
}

void contents_publish(struct recorder *recorder)
{
    const struct run *run = &recorder->run;
    const struct functions *call = &run->library->call;
    if (!run->nodes.count || !is_new(run))
        return;
    /* The file gained the flags in the change that brought this function. */
    struct file file = {run, &recorder->families, call->graph_export && !call->im2col_back ? 1 : 2};
    file.piece = stage_rows(&recorder->stage, PIECE_BYTES);
    const char *problem =
        file.piece && family_index(&recorder->families, run) ? measure(&file) : "memory is short";
    uint64_t left = atomic_load(&session_contents_bytes);
    while (!problem && file.bytes <= left &&
           !atomic_compare_exchange_weak(&session_contents_bytes, &left, left - file.bytes))
        continue;
    if (!problem && file.bytes > left) {
        notice_add(NOTICE_PROBLEM,
                   "a graph has no ggml file: it needs %" PRIu64 " bytes, and %" PRIu64
                   " of the dump's limit are left",
                   file.bytes, left);
        return;
    }
    if (!problem)
        put_graph(&file);
    if (problem || file.failed)
        notice_add(NOTICE_PROBLEM, "a graph has no ggml file: %s",
                   problem ? problem : "the daemon fell behind");
}
