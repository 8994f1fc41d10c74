/* Shows a run that has just been counted to the watcher. */
#include "engine/base/scope.h"
#include "engine/import/ggml/family.h"

static void show_memory(struct watcher *watcher, const struct family *family)
{
    EACH_ITEM (buffer, family->buffers) {
        uint64_t bytes = 0;
        bool is_first = true;
        EACH_ITEM (other, family->buffers) {
            is_first &= other >= buffer || other->device_name != buffer->device_name;
            bytes += other->device_name == buffer->device_name ? other->bytes : 0;
        }
        if (is_first)
            watcher->memory(watcher, buffer->device_name ? buffer->device_name : "ggml",
                            family->run.start_ns, bytes);
    }
}

/* Only lengths are recorded of CPU nodes. They follow each other without gaps, so they are laid end
 * to end from their split's start. */
static void place_split(const struct family *family, size_t index, struct interval *at,
                        struct node_run *nodes)
{
    const struct family_split *split = &family->splits.items[index];
    uint64_t next_ns = split->start_ns == ABSENT ? ABSENT : family->run.start_ns + split->start_ns;
    *at = (struct interval){next_ns, split->time_unknown ? ABSENT : split->time_ns};
    for (size_t i = split->first; i < split->first + split->count; i++) {
        const struct node_sample *sample = &family->samples[i];
        if (sample->timing == TIMING_HOOK || sample->timing == TIMING_SERIALIZED) {
            nodes[i].at = (struct interval){next_ns, sample->time_ns};
            next_ns += next_ns == ABSENT ? 0 : sample->time_ns;
        } else if (i == split->only_worker && !split->has_node_times) {
            nodes[i].at = *at;
        }
    }
}

static void note_sizes(struct family *family, const struct graph *graph)
{
    if (family->sizes_version == family->shapes_version &&
        family->sizes_count == graph->operands.count)
        return;
    free(family->sizes);
    family->sizes = heap_new(graph->operands.count, sizeof *family->sizes);
    family->sizes_count = graph->operands.count;
    family->sizes_version = family->shapes_version;
    EACH_ITEM (tensor, family->tensors) {
        const struct row_ggml_shapes_tensors *row = &tensor->shape;
        family->sizes[tensor->operand] = (struct operand_size){
            {row->ne0, row->ne1, row->ne2, row->ne3}, tensor->has_shape ? row->bytes : ABSENT};
    }
}

static bool may_be_amended(const struct family *family)
{
    EACH_ITEM (split, family->splits)
        if (split->asynchronous)
            return true;
    return family->run.commands;
}

void watch_run(struct watcher *watcher, struct family *family, const struct graph *graph)
{
    if (watcher->memory && family->buffers.count <= WATCHED_BUFFERS_MAX)
        show_memory(watcher, family);
    struct graph_run run = {graph,
                            family->run.thread,
                            {family->run.start_ns, family->run.time_ns},
                            .size = family->result_bytes};
    if (watcher->run && watcher->wants_only_totals)
        watcher->run(watcher, &run);
    if (!watcher->run || watcher->wants_only_totals)
        return;
    AUTO_FREE struct interval *splits = heap_new(graph->splits.count, sizeof *splits);
    AUTO_FREE struct node_run *nodes = heap_new(graph->nodes.count, sizeof *nodes);
    AUTO_FREE struct thread_run *threads = heap_new(family->thread_times.count, sizeof *threads);
    for (size_t i = 0; i < graph->nodes.count; i++)
        nodes[i] = (struct node_run){{ABSENT, ABSENT}, ABSENT, ABSENT};
    for (size_t i = 0; i < graph->splits.count; i++)
        place_split(family, i, &splits[i], nodes);
    EACH_ITEM (step, family->steps) {
        struct interval at = {family->run.start_ns + step->start_ns, step->time_ns};
        struct node_run *copy =
            step->kind == STEP_KIND_COPY ? &nodes[family->claimed.nodes + step->index] : NULL;
        if (copy)
            copy->at = at;
        else if (step->kind != STEP_KIND_SPLIT && watcher->wait)
            watcher->wait(watcher, family->run.thread, "ggml_backend_synchronize", at);
    }
    for (size_t i = 0; i < family->thread_times.count; i++) {
        const struct row_ggml_threads_times *row = &family->thread_times.items[i];
        threads[i] = (struct thread_run){row->node, row->thread, row->busy_ns};
    }
    note_sizes(family, graph);
    watcher->run(watcher, &(struct graph_run){graph, run.thread, run.at, splits, nodes, threads,
                                              family->thread_times.count, run.size, family->sizes,
                                              family->sizes_version, may_be_amended(family)});
}
