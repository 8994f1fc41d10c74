/* The graphs that lib/graph describes, for graphtap.h and for drivers. It hands each record to the
 * description that it names, and puts the runs together. */
#include "engine/import/api/description.h"

enum {
    DESCRIPTIONS_MAX = 1 << 17, /* Beyond it, the one that has not run for longest is forgotten. */
    FORGOTTEN_DIVISOR = 4, /* This part of them goes likewise when their graphs fill the store. */
    DRAFT_BYTES_MAX = 256 << 20 /* Records of all descriptions that have not ended. */
};

struct api_importer {
    struct import *import;
    struct description *descriptions;
    size_t draft_bytes;
};

static void *create(struct import *import)
{
    struct api_importer *importer = heap_new(1, sizeof *importer);
    importer->import = import;
    return importer;
}

static struct description *find(const struct api_importer *importer, uint64_t number)
{
    struct description *description;
    HASH_FIND(hh, importer->descriptions, &number, sizeof number, description);
    return description;
}

static void drop_run(struct api_importer *importer, struct description *description)
{
    run_assembler_discard(importer->import->assembler, description->run);
    description->run = NULL;
}

static void forget(struct api_importer *importer, struct description *description)
{
    if (!description)
        return;
    drop_run(importer, description);
    importer->draft_bytes -= description->draft_bytes;
    HASH_DEL(importer->descriptions, description);
    description_fini(description);
    free(description);
}

static void finish(void *data)
{
    struct api_importer *importer = data;
    while (importer->descriptions)
        forget(importer, importer->descriptions);
    free(importer);
}

/* The missing records may have belonged to a description or a run in progress. */
static void interrupt(void *data)
{
    struct api_importer *importer = data;
    for (struct description *description = importer->descriptions; description;
         description = description->hh.next) {
        description->broken |= !description->entry;
        drop_run(importer, description);
    }
}

/* A program that never frees its descriptions fills the graph store with graphs that are held. */
static void make_room(struct api_importer *importer)
{
    const struct graph_store *store = &importer->import->model->graphs;
    size_t count = HASH_COUNT(importer->descriptions);
    bool is_full =
        store->bytes > GRAPH_STORE_BYTES_MAX / 4UL * 3 && !store->used_once && !store->used_often;
    for (size_t left = is_full ? count / FORGOTTEN_DIVISOR : count == DESCRIPTIONS_MAX;
         left && importer->descriptions; left--)
        forget(importer, importer->descriptions);
}

static void begin(struct api_importer *importer, const struct record_api_graph *record)
{
    forget(importer, find(importer, record->graph));
    make_room(importer);
    struct description *description = heap_new(1, sizeof *description);
    description->number = record->graph;
    HASH_ADD(hh, importer->descriptions, number, sizeof description->number, description);
    description_begin(importer->import->model, description, record);
}

static void describe(struct api_importer *importer, struct description *description,
                     const struct record *record, struct span body)
{
    size_t bytes = body.size + sizeof(struct operand);
    description->draft_bytes += bytes;
    importer->draft_bytes += bytes;
    if (importer->draft_bytes > DRAFT_BYTES_MAX) {
        forget(importer, description);
    } else if (record->type == RECORD_API_DETAIL) {
        const struct description *other = find(importer, record->api_detail.subgraph);
        bool is_defined = other && !other->broken && other->entry && other->entry->graph;
        description_take_detail(description, &record->api_detail, is_defined ? other->entry : NULL);
    } else if (record->type == RECORD_API_END) {
        importer->draft_bytes -= description->draft_bytes;
        description->draft_bytes = 0;
        description_end(importer->import, description, &record->api_end);
    } else {
        description_take(importer->import, description, record, body);
    }
}

/* If the last run is still not whole, the host has counted it as dropped. */
static void begin_run(struct api_importer *importer, struct description *description,
                      const struct record_api_run *record)
{
    const struct graph *graph = description->entry->graph;
    drop_run(importer, description);
    if (description->hh.next && HASH_COUNT(importer->descriptions) >= FORGOTTEN_DIVISOR) {
        HASH_DEL(importer->descriptions, description);
        HASH_ADD(hh, importer->descriptions, number, sizeof description->number, description);
    }
    if (record->timed_nodes > graph->nodes.count || record->timed_splits > graph->splits.count ||
        (record->timed_kernels && record->timed_kernels != graph->kernels.count)) {
        import_lose(importer->import, LOSS_UNREADABLE, 1);
        return;
    }
    import_note_time(importer->import, record->start_ns);
    description->record = *record;
    description->times_taken = 0;
    description->run =
        run_assembler_begin(importer->import->assembler, description->entry, description->shapes);
    description->run->thread = record->thread;
    description->run->at =
        (struct interval){.start_ns = record->start_ns, .time_ns = record->time_ns};
}

static void take_times(struct description *description, struct span rows)
{
    struct run *run = description->run;
    uint64_t nodes = description->record.timed_nodes, next = description->times_taken;
    enum timing timing = run->graph->traits->cpu_devices ? TIMING_HOOK : TIMING_REPORTED;
    struct row_api_times_times row;
    for (; next < nodes && row_api_times_times_next(&rows, &row); next++) {
        run->nodes[next].at.time_ns = row.time_ns;
        run->nodes[next].timing = row.time_ns == ABSENT ? TIMING_NONE : timing;
    }
    for (; next >= nodes && next - nodes < description->record.timed_splits &&
           row_api_times_times_next(&rows, &row);
         next++)
        run->splits[next - nodes].at.time_ns = row.time_ns;
    for (uint64_t first = nodes + description->record.timed_splits;
         next >= first && next - first < description->record.timed_kernels &&
         row_api_times_times_next(&rows, &row);
         next++)
        LIST_APPEND(run->kernel_ns, row.time_ns);
    description->times_taken = next;
}

static void take_run(struct api_importer *importer, struct description *description,
                     const struct record *record)
{
    if (record->type == RECORD_API_RUN)
        begin_run(importer, description, &record->api_run);
    else if (description->run)
        take_times(description, record->api_times.times);
    if (!description->run || description->times_taken < description->record.timed_nodes +
                                                            description->record.timed_splits +
                                                            description->record.timed_kernels)
        return;
    if (import_admits_run(importer->import, description->entry, description->record.start_ns)) {
        run_assembler_add(importer->import->assembler, description->run, 0, (struct run_parts){0});
        description->run = NULL;
    }
    drop_run(importer, description);
}

static void take(void *data, const struct record *record, struct span body)
{
    struct api_importer *importer = data;
    if (record->type == RECORD_API_GRAPH) {
        begin(importer, &record->api_graph);
        return;
    }
    uint64_t number;
    wire_get_uint(&body, &number); /* each of these records starts with its graph */
    struct description *description = find(importer, number);
    bool is_whole = description && !description->broken, has_ended = is_whole && description->entry;
    bool has_graph = has_ended && description->entry->graph;
    if (record->type == RECORD_API_FORGET)
        forget(importer, description);
    else if ((record->type < RECORD_API_RUN || record->type == RECORD_API_KERNEL) && is_whole &&
             !has_ended)
        describe(importer, description, record, body);
    else if (record->type == RECORD_API_SHAPE && has_graph)
        description_set_shape(description, &record->api_shape);
    else if ((record->type == RECORD_API_RUN || record->type == RECORD_API_TIMES) && has_graph)
        take_run(importer, description, record);
    else if (record->type == RECORD_API_RUN)
        import_lose(importer->import, has_ended ? LOSS_MODEL_LIMIT : LOSS_UNREADABLE, 1);
}

const struct importer_type importer_api = {.first_record = RECORD_API_GRAPH,
                                           .last_record = RECORD_API_KERNEL,
                                           .create = create,
                                           .take = take,
                                           .interrupt = interrupt,
                                           .finish = finish};
