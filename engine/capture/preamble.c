#include "engine/capture/preamble.h"

#include "engine/base/hash_table.h"
#include "engine/base/heap.h"

#include <stdlib.h>

/* Definitions beyond these are left out, and the runs that need them count as lost. */
enum {
    BYTES_MAX = 64 << 20,
    GRAPH_NUMBERS_MAX = 1 << 16,
    NOTICES_MAX = 32,
    SHAPES_PER_RECORD = 48
};

/* What one definition needs, filed under the type of its first record and the host's number. */
struct entry {
    UT_hash_handle hh;
    uint64_t key[3];
    LIST_OF(uint8_t) records;
    uint64_t content; /* of a ggml family: the model's hash of it */
    LIST_OF(struct row_ggml_shapes_tensors)
    shapes;                    /* likewise, by tensor; one never sent has ABSENT there */
    uint64_t tensors, missing; /* the second counts what a run in progress lacks */
};

struct preamble {
    struct entry *entries;
    size_t bytes, open_runs, graphs, notices;
};

struct preamble *preamble_new(void)
{
    return heap_new(1, sizeof(struct preamble));
}

static void entry_fini(struct entry *entry)
{
    free(entry->records.items);
    free(entry->shapes.items);
}

void preamble_free(struct preamble *preamble)
{
    if (preamble)
        TABLE_FREE(preamble->entries, entry_fini);
    free(preamble);
}

static struct entry *find(const struct preamble *preamble, unsigned type, uint64_t number,
                          uint64_t part)
{
    const uint64_t key[3] = {type, number, part};
    struct entry *entry;
    HASH_FIND(hh, preamble->entries, key, sizeof key, entry);
    return entry;
}

static void set_missing(struct preamble *preamble, struct entry *entry, uint64_t missing)
{
    if (!entry)
        return;
    preamble->open_runs += (size_t)(missing != 0) - (entry->missing != 0);
    entry->missing = missing;
}

static void forget(struct preamble *preamble, struct entry *entry)
{
    if (!entry)
        return;
    set_missing(preamble, entry, 0);
    preamble->bytes -=
        sizeof *entry + entry->records.count + entry->shapes.count * sizeof *entry->shapes.items;
    HASH_DEL(preamble->entries, entry);
    entry_fini(entry);
    free(entry);
}

static void append(struct preamble *preamble, struct entry *entry, struct span record)
{
    if (!entry || preamble->bytes > BYTES_MAX)
        return;
    while (entry->records.capacity < entry->records.count + record.size)
        entry->records.items = heap_grow(entry->records.items, &entry->records.capacity, 1);
    memcpy(entry->records.items + entry->records.count, record.data, record.size);
    entry->records.count += record.size;
    preamble->bytes += record.size;
}

/* It goes after all others, in the place of any earlier one. */
static struct entry *set(struct preamble *preamble, unsigned type, uint64_t number, uint64_t part,
                         struct span record)
{
    forget(preamble, find(preamble, type, number, part));
    if (preamble->bytes > BYTES_MAX)
        return NULL;
    struct entry *entry = heap_new(1, sizeof *entry);
    memcpy(entry->key, (uint64_t[]){type, number, part}, sizeof entry->key);
    HASH_ADD(hh, preamble->entries, key, sizeof entry->key, entry);
    preamble->bytes += sizeof *entry;
    append(preamble, entry, record);
    return entry;
}

static void take_shapes(struct preamble *preamble, struct entry *family, struct span rows)
{
    for (struct row_ggml_shapes_tensors row;
         row_ggml_shapes_tensors_next(&rows, &row) && row.tensor < family->tensors;) {
        for (; family->shapes.count <= row.tensor && preamble->bytes <= BYTES_MAX;
             preamble->bytes += sizeof row)
            LIST_APPEND(family->shapes, (struct row_ggml_shapes_tensors){ABSENT});
        if (row.tensor < family->shapes.count)
            family->shapes.items[row.tensor] = row;
    }
}

/* Graphs are numbered as they first run, which a later file cannot know by itself. */
static void number_graph(struct preamble *preamble, uint64_t key)
{
    uint8_t bytes[32];
    if (preamble->graphs < GRAPH_NUMBERS_MAX && !find(preamble, RECORD_GRAPH_ID, key, 0))
        set(preamble, RECORD_GRAPH_ID, key, 0,
            span_between(bytes, record_graph_id_put(
                                    bytes, &(struct record_graph_id){key, preamble->graphs++})));
}

static void take_ggml(struct preamble *preamble, const struct record *record, struct span whole,
                      struct span body)
{
    uint64_t number;
    wire_get_uint(&body, &number);
    for (uint64_t slot = 0;
         record->type == RECORD_GGML_FAMILY && find(preamble, RECORD_GGML_BUFFER, number, slot);
         slot++)
        forget(preamble, find(preamble, RECORD_GGML_BUFFER, number, slot));
    struct entry *family = record->type == RECORD_GGML_FAMILY
                               ? set(preamble, RECORD_GGML_FAMILY, number, 0, whole)
                               : find(preamble, RECORD_GGML_FAMILY, number, 0);
    if (!family)
        return;
    if (record->type <= RECORD_GGML_COPY) {
        family->content = XXH3_64bits_withSeed(body.data, body.size, family->content);
        family->tensors += record->type == RECORD_GGML_TENSOR;
        if (record->type != RECORD_GGML_FAMILY)
            append(preamble, family, whole);
    } else if (record->type == RECORD_GGML_BUFFER) {
        struct entry *known = find(preamble, RECORD_GGML_BUFFER, number, record->ggml_buffer.slot);
        if (known) { /* slots must keep their order */
            preamble->bytes -= known->records.count;
            known->records.count = 0;
        }
        known ? append(preamble, known, whole)
              : (void)set(preamble, RECORD_GGML_BUFFER, number, record->ggml_buffer.slot, whole);
    } else if (record->type == RECORD_GGML_SHAPES) {
        take_shapes(preamble, family, record->ggml_shapes.tensors);
    } else if (record->type == RECORD_GGML_RUN) {
        number_graph(preamble, family->content + record->ggml_run.batch);
        set_missing(preamble, family, record->ggml_run.pieces);
    } else if (record->type != RECORD_GGML_WAIT && family->missing) {
        set_missing(preamble, family, family->missing - 1);
    }
}

static void take_api(struct preamble *preamble, const struct record *record, struct span whole,
                     struct span body)
{
    uint64_t number;
    wire_get_uint(&body, &number);
    struct entry *graph = find(preamble, RECORD_API_GRAPH, number, 0);
    if (record->type == RECORD_API_GRAPH) {
        set(preamble, RECORD_API_GRAPH, number, 0, whole);
    } else if (record->type == RECORD_API_FORGET) {
        forget(preamble, graph);
    } else if (record->type == RECORD_API_RUN) {
        set_missing(preamble, graph, record->api_run.timed_nodes);
    } else if (record->type == RECORD_API_TIMES) {
        size_t count = wire_count_numbers(record->api_times.times);
        set_missing(preamble, graph, graph && graph->missing > count ? graph->missing - count : 0);
    } else {
        append(preamble, graph, whole);
    }
}

static void forget_memory(struct preamble *preamble)
{
    for (struct entry *entry = preamble->entries, *next; entry; entry = next) {
        next = entry->hh.next;
        if (entry->key[0] == RECORD_OPENCL_MEMORY)
            forget(preamble, entry);
    }
}

static void take_other(struct preamble *preamble, const struct record *record, struct span whole)
{
    unsigned type = record->type;
    uint64_t number = type == RECORD_OPENCL_DEVICE   ? record->opencl_device.device
                      : type == RECORD_OPENCL_KERNEL ? record->opencl_kernel.kernel
                                                     : 0;
    if (type == RECORD_OPENCL_MEMORY)
        set(preamble, type, record->opencl_memory.memory,
            record->opencl_memory.kind == MEMORY_KIND_SVM, whole);
    else if (type == RECORD_OPENCL_RELEASE)
        forget(preamble, find(preamble, RECORD_OPENCL_MEMORY, record->opencl_release.memory,
                              record->opencl_release.is_svm != 0));
    else if (type == RECORD_OPENCL_INVENTORY)
        forget_memory(preamble);
    else if (type == RECORD_NOTICE && preamble->notices < NOTICES_MAX)
        set(preamble, type, preamble->notices++, 0, whole);
    else if ((type == RECORD_PROCESS || type == RECORD_COMMAND_LINE ||
              type == RECORD_OPENCL_DEVICE || type == RECORD_OPENCL_KERNEL) &&
             !find(preamble, type, number, 0))
        set(preamble, type, number, 0, whole);
}

void preamble_take(struct preamble *preamble, struct span records)
{
    struct span body;
    for (unsigned type; wire_next_record(&records, &type, &body);) {
        struct span whole = {body.data - WIRE_HEAD_BYTES, body.size + WIRE_HEAD_BYTES};
        struct record record = {type};
        bool is_frequent = type == RECORD_OPENCL_LAUNCH || type == RECORD_OPENCL_COMMAND ||
                           type == RECORD_OPENCL_TIMES;
        bool is_piece =
            type == RECORD_GGML_STEPS || type == RECORD_GGML_NODES || type == RECORD_GGML_THREADS;
        if (is_frequent || (!is_piece && !record_decode(type, body, &record)))
            continue;
        if (type >= RECORD_GGML_FAMILY && type <= RECORD_GGML_THREADS)
            take_ggml(preamble, &record, whole, body);
        else if (type >= RECORD_API_GRAPH && type <= RECORD_API_FORGET)
            take_api(preamble, &record, whole, body);
        else
            take_other(preamble, &record, whole);
    }
}

bool preamble_is_between_runs(const struct preamble *preamble)
{
    return !preamble->open_runs;
}

size_t preamble_bytes(const struct preamble *preamble)
{
    return preamble->bytes;
}

static int write_shapes(const struct entry *family, struct capture_writer *writer)
{
    int result = 0;
    for (size_t first = 0; first < family->shapes.count && result == 0;
         first += SHAPES_PER_RECORD) {
        uint8_t rows[SHAPES_PER_RECORD * ROW_GGML_SHAPES_TENSORS_MAX], *end = rows,
                                                                       bytes[WIRE_RECORD_MAX];
        for (size_t i = first; i < first + SHAPES_PER_RECORD && i < family->shapes.count; i++)
            if (family->shapes.items[i].tensor != ABSENT)
                end = row_ggml_shapes_tensors_put(end, &family->shapes.items[i]);
        struct record_ggml_shapes record = {family->key[1], span_between(rows, end)};
        result = capture_writer_append(writer,
                                       span_between(bytes, record_ggml_shapes_put(bytes, &record)));
    }
    return result;
}

/* Shapes name buffers, so they come last. */
int preamble_write(const struct preamble *preamble, struct capture_writer *writer)
{
    int result = 0;
    for (const struct entry *entry = preamble->entries; entry && result == 0;
         entry = entry->hh.next)
        result = capture_writer_append(writer,
                                       (struct span){entry->records.items, entry->records.count});
    for (const struct entry *entry = preamble->entries; entry && result == 0;
         entry = entry->hh.next)
        result = write_shapes(entry, writer);
    return result;
}
