/* A timeline of all runs, in one of two encodings. Its events wait in a temporary file until the
 * capture has been read. */
#include "engine/findings/warnings.h"
#include "engine/output/formats.h"
#include "engine/output/trace/timeline.h"

#include <inttypes.h>

struct tracer {
    struct run_sink sink;
    struct timeline timeline;
    int error;
    uint64_t flows;
    LIST_OF(struct interval) places; /* Those of the current run's nodes. */
};

static const char *device_name(const struct tracer *tracer, uint64_t device)
{
    return device == ABSENT ? "unknown" : model_device_name(tracer->timeline.model, device);
}

/* A launch is a moment on the thread, from which a flow leads to the work on the device. */
static void write_command(struct tracer *tracer, const struct graph *graph,
                          const struct command *command)
{
    struct timeline *timeline = &tracer->timeline;
    uint64_t queued_ns = command_time_before(command, command->queue_delay_ns);
    struct slice slice = {
        .name = command->name,
        .category = graph->traits->nodes_are_commands ? "node"
                    : command->kind == NODE_COMPUTE   ? "kernel"
                                                      : "transfer",
        .at = command->at,
        .graph = graph->id,
        .index = command->node,
        .detail = command->node == ABSENT ? NULL : graph->nodes.items[command->node].name};
    slice.flow = queued_ns != ABSENT && command->at.time_ns != ABSENT ? ++tracer->flows : 0;
    bool is_placed = timeline_slice(timeline, GROUP_DEVICES, &slice, "queue %" PRIu64 " on %s",
                                    command->queue, device_name(tracer, command->device));
    slice.category = "launch";
    slice.at = (struct interval){.start_ns = queued_ns};
    if (is_placed)
        timeline_slice(timeline, GROUP_HOST, &slice, "thread %" PRIu64 " launches",
                       command->thread);
}

/* Each kind of slice has a track of its own under the thread. */
static void write_on_thread(struct tracer *tracer, uint64_t thread, struct slice slice)
{
    timeline_slice(&tracer->timeline, GROUP_HOST, &slice, "thread %" PRIu64 " %ss", thread,
                   slice.category);
}

static void write_wait(struct tracer *tracer, uint64_t thread, const char *call, struct interval at)
{
    write_on_thread(
        tracer, thread,
        (struct slice){
            .name = call, .category = "wait", .at = at, .graph = ABSENT, .index = ABSENT});
}

static bool is_off_thread(const struct tracer *tracer, uint64_t device)
{
    return model_is_offload_device(tracer->timeline.model, device);
}

/* A device's splits, and beside them its transfers. Its kernels are on the tracks of its queues. */
static void write_spans(struct tracer *tracer, const struct run *run)
{
    const struct graph *graph = run->graph;
    for (size_t i = 0; i < graph->splits.count; i++) {
        const char *device = device_name(tracer, graph->splits.items[i].device);
        struct slice slice = {.name = device,
                              .category = "split",
                              .at = run->splits[i].at,
                              .graph = graph->id,
                              .index = i};
        if (!is_off_thread(tracer, graph->splits.items[i].device))
            write_on_thread(tracer, run->thread, slice);
        else if (run->splits[i].is_in_commands)
            timeline_slice(&tracer->timeline, GROUP_DEVICES, &slice, "%s", device);
    }
    EACH_ITEM (span, run->spans) {
        const char *device = device_name(tracer, span->device);
        bool is_split = span->kind == DEVICE_SPAN_COMPUTE;
        if (span->kind == DEVICE_SPAN_RUN || !is_off_thread(tracer, span->device))
            continue;
        const struct node *copy = is_split ? NULL : &graph->nodes.items[span->node];
        timeline_slice(&tracer->timeline, GROUP_DEVICES,
                       &(struct slice){.name = is_split ? device : copy->op,
                                       .category = is_split ? "split" : "transfer",
                                       .at = span->at,
                                       .graph = graph->id,
                                       .index = is_split ? span->split : span->node,
                                       .detail = is_split ? NULL : copy->name},
                       "%s%s", device, is_split ? "" : " transfers");
    }
}

static void write_nodes(struct tracer *tracer, const struct run *run)
{
    const struct graph *graph = run->graph;
    LIST_RESERVE(tracer->places, graph->nodes.count);
    run_place_nodes(run, tracer->places.items);
    EACH_ITEM (index, graph->order) {
        const struct node *node = &graph->nodes.items[*index];
        struct slice slice = {.name = node->op,
                              .category = "node",
                              .at = tracer->places.items[*index],
                              .graph = graph->id,
                              .index = *index,
                              .detail = node->name};
        if (!node->inserted && is_off_thread(tracer, node->device))
            timeline_slice(&tracer->timeline, GROUP_DEVICES, &slice, "%s nodes",
                           device_name(tracer, node->device));
        else if (!run->nodes[*index].has_spans &&
                 !(node->inserted && run->nodes[*index].timing == TIMING_DEVICE))
            write_on_thread(tracer, run->thread, slice);
    }
    EACH_ITEM (work, run->threads) {
        struct slice slice = {
            .name = graph->nodes.items[work->node].op,
            .category = "work",
            .at = {.start_ns = tracer->places.items[work->node].start_ns, .time_ns = work->busy_ns},
            .graph = graph->id,
            .index = work->node};
        timeline_slice(&tracer->timeline, GROUP_HOST, &slice, "thread %" PRIu64 " worker %" PRIu64,
                       run->thread, work->thread);
    }
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct tracer *tracer = (struct tracer *)sink;
    const struct graph *graph = run->graph;
    if (tracer->timeline.cut)
        return;
    AUTO_FREE char *name = heap_format("graph %zu%s%s", graph->id, graph->name ? " " : "",
                                       graph->name ? graph->name : "");
    write_on_thread(tracer, run->thread,
                    (struct slice){.name = name,
                                   .category = "run",
                                   .at = run_span(run),
                                   .graph = graph->id,
                                   .index = ABSENT});
    write_spans(tracer, run);
    if (!graph->traits->nodes_are_commands)
        write_nodes(tracer, run);
    EACH_ITEM (command, run->commands)
        write_command(tracer, graph, command);
    EACH_ITEM (wait, run->waits)
        write_wait(tracer, run->thread, graph->traits->wait_call, *wait);
}

static void on_event(struct run_sink *sink, const struct event *event)
{
    struct tracer *tracer = (struct tracer *)sink;
    AUTO_FREE char *name = NULL;
    if (event->kind == EVENT_WAIT) {
        write_wait(tracer, event->wait.thread, event->wait.call, event->wait.at);
    } else if (event->kind == EVENT_MEMORY) {
        name = heap_format("memory of %s", event->memory.name);
        timeline_counter(&tracer->timeline, name, event->at_ns, event->memory.bytes);
    } else if (event->kind == EVENT_OVERDUE_RUN && !tracer->timeline.cut) {
        name = heap_format("run %" PRIu64 " of graph %zu is overdue", event->run_number,
                           event->graph->id);
        timeline_remark(&tracer->timeline, name, event->at_ns);
    }
}

static void on_free(struct run_sink *sink)
{
    struct tracer *tracer = (struct tracer *)sink;
    timeline_fini(&tracer->timeline);
    free(tracer->places.items);
    free(tracer);
}

struct run_sink *trace_sink_new(const struct model *model, const struct profile_dump *dump)
{
    struct tracer *tracer = heap_new(1, sizeof *tracer);
    tracer->error = dump->format == FORMAT_TRACE
                        ? timeline_init(&tracer->timeline, model, &chrome_encoding, dump->events)
                        : timeline_init(&tracer->timeline, model, &perfetto_encoding, ABSENT);
    if (!tracer->error)
        tracer->sink = (struct run_sink){.run = on_run, .event = on_event};
    tracer->sink.free = on_free;
    return &tracer->sink;
}

int trace_write(FILE *out, const struct dump_job *job)
{
    struct tracer *tracer = (struct tracer *)analysis_sink(job->analysis, job->dump);
    AUTO(texts_fini) struct texts warnings = warnings_of(job->totals);
    return tracer->error ? tracer->error : timeline_write(&tracer->timeline, out, &warnings);
}
