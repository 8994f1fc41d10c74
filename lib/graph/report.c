/* Publishes the runs of a described graph, and first what the daemon lacks of its definition and of
 * its shapes. */
#include "lib/graph/description.h"
#include "lib/session.h"

#include <xxhash.h>

enum { TIMES_PER_PIECE = 512 };

/* A thread of the parent's may have been growing the arrays, so they are left behind. */
static void take_lock(struct description *graph)
{
    if (LIKELY(lock_take(&graph->lock)))
        return;
    graph->stage = (struct stage){0};
    graph->sent_shapes = (struct sent_shapes){0};
    graph->shapes_source = NULL;
}

static void forget_shapes(struct description *graph)
{
    sent_shapes_forget(&graph->sent_shapes, 0, graph->sent_shapes.hashes.count);
    graph->shapes_source = NULL;
}

/* Under the graph's lock. */
// NOLINTNEXTLINE(misc-no-recursion): the depth of references is bounded
static bool publish_definition(struct description *graph, uint32_t epoch)
{
    if (definition_enter_epoch(&graph->definition, epoch))
        forget_shapes(graph);
    for (size_t i = 0; !graph->definition.sent_bytes && i < graph->subgraphs.count; i++) {
        struct description *subgraph = graph->subgraphs.items[i];
        take_lock(subgraph);
        bool sent = publish_definition(subgraph, epoch);
        lock_release(&subgraph->lock);
        if (!sent)
            return false;
    }
    return definition_publish(&graph->definition);
}

static void stage_changed_shapes(struct description *graph, const struct graphtap_run *run)
{
    struct sent_shapes *sent = &graph->sent_shapes;
    if (run->shape_count && !sent->hashes.count) {
        graph->stage.failed |= !ARRAY_RESIZE(sent->hashes, graph->operand_is_used.count);
        sent_shapes_forget(sent, 0, sent->hashes.count);
    }
    for (size_t i = 0; i < run->shape_count && !graph->stage.failed; i++) {
        const struct graphtap_shape *shape = &run->shapes[i];
        if (shape->operand < 0)
            continue;
        uint64_t hash = XXH3_64bits_withSeed(shape->shape, shape->dimensions * sizeof *shape->shape,
                                             shape->bytes);
        if (sent_shapes_has(sent, (size_t)shape->operand, hash))
            continue;
        uint8_t *rows = stage_rows(&graph->stage, SHAPE_BYTES_MAX);
        if (!rows)
            return;
        STAGE_RECORD(&graph->stage, api_shape, .graph = graph->number,
                     .operand = (uint64_t)shape->operand,
                     .shape = description_encode_shape(shape->shape, shape->dimensions, rows),
                     .bytes = shape->bytes);
        sent_shapes_note(sent, (size_t)shape->operand, hash);
    }
}

static void stage_times(struct description *graph, const uint64_t *times_ns, size_t count)
{
    for (size_t first = 0; first < count; first += TIMES_PER_PIECE) {
        uint8_t *rows =
                    stage_rows(&graph->stage, (count < TIMES_PER_PIECE ? count : TIMES_PER_PIECE) *
                                                  ROW_API_TIMES_TIMES_MAX),
                *end = rows;
        if (!rows)
            return;
        for (size_t i = first; i < first + TIMES_PER_PIECE && i < count; i++)
            end = row_api_times_times_put(end, &(struct row_api_times_times){times_ns[i]});
        STAGE_RECORD(&graph->stage, api_times, .graph = graph->number,
                     .times = span_between(rows, end));
    }
}

/* Each returns why it failed, or LOSS_UNKNOWN if it did not. This one empties the stage. */
static enum loss publish_stage(struct description *graph, uint32_t epoch,
                               size_t (*publish)(uint32_t, struct span))
{
    struct span records = stage_span(&graph->stage);
    enum loss cause = graph->stage.failed                      ? LOSS_HOST_LIMIT
                      : publish(epoch, records) < records.size ? LOSS_RING_FULL
                                                               : LOSS_UNKNOWN;
    stage_clear(&graph->stage);
    return cause;
}

/* The run's record starts a batch of its own, since a capture's file can begin only at one. */
static enum loss publish_run(struct description *graph, uint32_t epoch,
                             const struct described_run *described)
{
    const struct graphtap_run *run = &described->run;
    if (!publish_definition(graph, epoch))
        return LOSS_RING_FULL;
    if (!described->source || described->source != graph->shapes_source ||
        described->has_new_shapes)
        stage_changed_shapes(graph, run);
    graph->shapes_source = described->source;
    enum loss cause = publish_stage(graph, epoch, rings_publish);
    if (cause != LOSS_UNKNOWN) {
        forget_shapes(graph);
        return cause;
    }
    size_t timed_nodes = run->node_ns ? graph->nodes : 0,
           timed_kernels = described->kernel_ns ? graph->kernels : 0;
    STAGE_RECORD(&graph->stage, api_run, .graph = graph->number, .thread = session_thread(),
                 .start_ns = run->start_ns, .time_ns = run->time_ns, .timed_nodes = timed_nodes,
                 .timed_splits = run->split_count, .timed_kernels = timed_kernels);
    stage_times(graph, run->node_ns, timed_nodes);
    stage_times(graph, run->split_ns, run->split_count);
    stage_times(graph, described->kernel_ns, timed_kernels);
    return publish_stage(graph, epoch, rings_publish_work);
}

bool description_fits_run(const struct description *graph, const struct graphtap_run *run)
{
    if ((run->split_count && (!run->split_ns || run->split_count != graph->splits)) ||
        (run->shape_count && !run->shapes))
        return false;
    for (size_t i = 0; i < run->shape_count; i++)
        if (!description_is_operand(graph, run->shapes[i].operand) ||
            !description_is_shape(run->shapes[i].shape, run->shapes[i].dimensions))
            return false;
    return true;
}

int description_report(struct description *graph, const struct described_run *run)
{
    uint32_t epoch = session_epoch();
    if (!session_wants(graph ? graph->runtime : RUNTIME_OTHER))
        return 0;
    if (!epoch && graph && atomic_load_explicit(&graph->is_fixed, memory_order_relaxed)) {
        rings_miss();
        return 0;
    }
    int kept_errno = errno;
    enum loss cause = LOSS_HOST_LIMIT;
    bool is_whole = graph && description_fix(graph);
    if (is_whole && epoch) {
        take_lock(graph);
        cause = publish_run(graph, epoch, run);
        lock_release(&graph->lock);
    }
    if (cause != LOSS_UNKNOWN)
        rings_lose(cause);
    errno = kept_errno;
    return is_whole ? 0 : -ENOMEM;
}
