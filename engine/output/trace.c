/* A timeline for Perfetto. The model holds only sums, so this replays the capture once more. */
#include "engine/base/scope.h"
#include "engine/output/formats.h"
#include "engine/output/phrase.h"
#include "engine/output/timeline.h"

#include <inttypes.h>

struct tracer {
    struct watcher watcher; /* first */
    const struct dump_job *job;
    struct timeline timeline;
};

static bool is_wanted(const struct tracer *tracer, const struct graph *graph)
{
    return !tracer->job->graph || tracer->job->graph->id == graph->id;
}

static const char *device_name(const struct tracer *tracer, uint64_t device)
{
    const struct model *model = tracer->job->model;
    return device < model->devices.count ? model->devices.items[device].name : "unknown";
}

/* A launch is a moment on the thread, from which a flow leads to the work on the device. */
static void write_command(struct tracer *tracer, struct slice slice, const struct node_run *run,
                          uint64_t device, uint64_t thread)
{
    struct timeline *timeline = &tracer->timeline;
    uint64_t to = timeline_slice(timeline, GROUP_DEVICES, &slice, "queue %" PRIu64 " on %s",
                                 run->queue, device_name(tracer, device));
    slice.category = "launch";
    slice.at = (struct interval){run->queued_ns, 0};
    uint64_t from =
        to ? timeline_slice(timeline, GROUP_HOST, &slice, "thread %" PRIu64 " launches", thread)
           : 0;
    if (from)
        timeline_flow(timeline, from, run->queued_ns, to, run->at.start_ns);
}

static void on_command(struct watcher *watcher, const struct graph *graph,
                       const struct node_command *command)
{
    struct tracer *tracer = (struct tracer *)watcher;
    if (is_wanted(tracer, graph))
        write_command(tracer,
                      (struct slice){command->name, command->is_kernel ? "kernel" : "transfer",
                                     command->run.at, graph->id, command->node,
                                     graph->nodes.items[command->node].name},
                      &command->run, command->device, command->thread);
}

static void on_split(struct watcher *watcher, const struct graph *graph, uint64_t thread,
                     size_t split, struct interval at)
{
    struct tracer *tracer = (struct tracer *)watcher;
    struct slice slice = {device_name(tracer, graph->splits.items[split].device), "split", at,
                          graph->id, split};
    if (is_wanted(tracer, graph))
        timeline_slice(&tracer->timeline, GROUP_HOST, &slice, "thread %" PRIu64 " splits", thread);
}

static void on_run(struct watcher *watcher, const struct graph_run *run)
{
    struct tracer *tracer = (struct tracer *)watcher;
    struct timeline *timeline = &tracer->timeline;
    const struct graph *graph = run->graph;
    if (!is_wanted(tracer, graph) || timeline->cut)
        return;
    AUTO_FREE char *name = heap_format("graph %zu%s%s", graph->id, graph->name ? " " : "",
                                       graph->name ? graph->name : "");
    timeline_slice(timeline, GROUP_HOST, &(struct slice){name, "run", run->at, graph->id, ABSENT},
                   "thread %" PRIu64 " runs", run->thread);
    for (size_t i = 0; i < graph->splits.count; i++)
        on_split(watcher, graph, run->thread, i, run->splits[i]);
    EACH_ITEM (index, graph->order) {
        const struct node *node = &graph->nodes.items[*index];
        struct slice slice = {node->op,  "node", run->nodes[*index].at,
                              graph->id, *index, node->name};
        if (run->nodes[*index].queue != ABSENT)
            write_command(tracer, slice, &run->nodes[*index], node->device, run->thread);
        else
            timeline_slice(timeline, GROUP_HOST, &slice, "thread %" PRIu64 " nodes", run->thread);
    }
    for (const struct thread_run *work = run->threads;
         work && work < run->threads + run->thread_count; work++) {
        struct slice slice = {graph->nodes.items[work->node].op,
                              "work",
                              {run->nodes[work->node].at.start_ns, work->busy_ns},
                              graph->id,
                              work->node};
        timeline_slice(timeline, GROUP_HOST, &slice, "thread %" PRIu64 " worker %" PRIu64,
                       run->thread, work->thread);
    }
}

static void on_wait(struct watcher *watcher, uint64_t thread, const char *call, struct interval at)
{
    timeline_slice(&((struct tracer *)watcher)->timeline, GROUP_HOST,
                   &(struct slice){call, "wait", at, ABSENT, ABSENT}, "thread %" PRIu64 " waits",
                   thread);
}

static void on_memory(struct watcher *watcher, const char *device, uint64_t at_ns, uint64_t bytes)
{
    AUTO_FREE char *name = heap_format("memory of %s", device);
    timeline_counter(&((struct tracer *)watcher)->timeline, name, at_ns, bytes);
}

int trace_write(FILE *out, const struct dump_job *job)
{
    const struct model *model = job->model;
    struct tracer tracer = {
        {on_run, on_command, on_wait, on_split, on_memory},
        job,
        {out, model->start_ns == ABSENT ? 0 : model->start_ns, .events_max = job->dump->events}};
    timeline_open(&tracer.timeline, model->program ? model->program : "unknown process");
    struct phrases warnings = phrase_warnings(model);
    EACH_ITEM (warning, warnings)
        timeline_remark(&tracer.timeline, *warning);
    phrases_free(&warnings);
    int result = model_watch(model, &tracer.watcher);
    timeline_close(&tracer.timeline);
    return result;
}
