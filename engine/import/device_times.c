#include "engine/import/device_times.h"

#include "engine/base/scope.h"

static struct device_history *history_of(struct device_times *times, uint64_t device)
{
    while (times->count <= device)
        LIST_APPEND(*times, (struct device_history){.last_run = INTERVAL_ABSENT});
    return &times->items[device];
}

/* Flags the nodes whose work is on the timeline as commands. NULL if there are none. */
static bool *find_commanded(const struct run *run)
{
    bool *is_commanded =
        run->commands.count ? heap_new(run->graph->nodes.count, sizeof(bool)) : NULL;
    EACH_ITEM (command, run->commands)
        if (command->node != ABSENT && (!command->is_launch || command->at.time_ns != ABSENT))
            is_commanded[command->node] = true;
    return is_commanded;
}

/* A device that its runtime reaches through OpenCL has its timeline under that name. */
static void mark_opencl_splits(const struct model *model, struct run *run)
{
    EACH_ITEM (command, run->commands) {
        const struct node *node =
            command->is_launch ? NULL : &run->graph->nodes.items[command->node];
        if (node && !node->inserted && node->split != ABSENT &&
            model_is_offload_device(model, node->device))
            run->splits[node->split].is_in_commands = true;
    }
}

static void drop_spans_in_commands(struct run *run, const bool *is_commanded)
{
    size_t kept = 0;
    EACH_ITEM (span, run->spans)
        if (span->node == ABSENT ? !run->splits[span->split].is_in_commands
                                 : !is_commanded[span->node])
            run->spans.items[kept++] = *span;
    run->spans.count = kept;
}

/* Nodes that ran one by one leave out the checks between them. */
static uint64_t working_time_of(const struct run *run, size_t index)
{
    const struct split *split = &run->graph->splits.items[index];
    uint64_t own_ns = run->splits[index].at.time_ns, nodes_ns = ABSENT;
    if (own_ns != ABSENT && run->splits[index].threads != ABSENT)
        return own_ns;
    for (size_t i = split->first; i < split->first + split->count; i++)
        if (run->nodes[i].timing == TIMING_SERIALIZED ||
            (own_ns == ABSENT && run->nodes[i].timing == TIMING_REPORTED))
            add_if_present(&nodes_ns, run->nodes[i].at.time_ns);
    return nodes_ns == ABSENT ? own_ns : nodes_ns;
}

static bool has_work(const struct run *run, size_t index)
{
    const struct split *split = &run->graph->splits.items[index];
    for (size_t i = split->first; i < split->first + split->count; i++)
        if (run_computes_node(run, i))
            return true;
    return false;
}

/* Splits whose starts were not measured are laid end to end. */
static void add_splits(struct run *run)
{
    uint64_t next_ns = run->at.start_ns;
    for (size_t i = 0; i < run->graph->splits.count; i++) {
        struct split_run *own = &run->splits[i];
        uint64_t device = run->graph->splits.items[i].device;
        if (own->is_in_commands || own->is_shared || device == ABSENT)
            continue;
        struct interval at = {.start_ns = own->at.start_ns == ABSENT ? next_ns : own->at.start_ns,
                              .time_ns = working_time_of(run, i)};
        own->is_untimed = at.time_ns == ABSENT && has_work(run, i);
        if (at.time_ns == ABSENT || own->has_spans)
            continue;
        next_ns = at.start_ns == ABSENT ? ABSENT : at.start_ns + at.time_ns;
        LIST_APPEND(run->spans, (struct device_span){.kind = DEVICE_SPAN_COMPUTE,
                                                     .device = device,
                                                     .split = i,
                                                     .node = ABSENT,
                                                     .at = at});
    }
}

/* A scheduler's copies come after the other nodes. */
static void add_blocking_copies(const struct model *model, struct run *run,
                                const bool *is_commanded)
{
    const struct graph *graph = run->graph;
    for (size_t i = graph->nodes.count; i-- > 0 && graph->nodes.items[i].inserted;) {
        const struct node_run *own = &run->nodes[i];
        uint64_t device = model_copying_device(model, graph, run->shapes, i);
        if (own->at.time_ns != ABSENT && !own->has_spans && device != ABSENT &&
            !(is_commanded && is_commanded[i]))
            LIST_APPEND(run->spans, (struct device_span){.kind = DEVICE_SPAN_TRANSFER,
                                                         .device = device,
                                                         .split = graph->nodes.items[i].split,
                                                         .node = i,
                                                         .at = own->at});
    }
}

static void place_work(struct device_times *times, struct run *run, bool is_computing)
{
    EACH_ITEM (span, run->spans)
        if ((span->kind == DEVICE_SPAN_COMPUTE) == is_computing)
            span->busy_ns = busy_time_add(&history_of(times, span->device)->work, span->at);
    EACH_ITEM (command, run->commands)
        if (command->is_launch && command->at.time_ns != ABSENT &&
            (command->kind == NODE_COMPUTE) == is_computing)
            command->busy_ns =
                busy_time_add(&history_of(times, command->device)->work, command->at);
}

/* Otherwise the runs of a long prompt would add up to more than the wall time. */
static void start_behind_earlier_run(struct device_times *times, const struct model *model,
                                     struct run *run)
{
    const struct interval called = run->at;
    uint64_t end_ns = called.start_ns + called.time_ns;
    EACH_ITEM (split, run->graph->splits) {
        if (!model_is_offload_device(model, split->device))
            continue;
        struct device_history *history = history_of(times, split->device);
        uint64_t last_end_ns = history->last_run.start_ns + history->last_run.time_ns;
        if (history->last_thread == run->thread && history->last_run.start_ns < called.start_ns &&
            last_end_ns > run->at.start_ns && last_end_ns < end_ns)
            run->at = (struct interval){.start_ns = last_end_ns, .time_ns = end_ns - last_end_ns};
        history->last_run = called;
        history->last_thread = run->thread;
    }
}

static void add_run_spans(struct device_times *times, struct run *run)
{
    size_t first = run->spans.count;
    EACH_ITEM (split, run->graph->splits) {
        struct device_history *history =
            split->device == ABSENT ? NULL : history_of(times, split->device);
        if (!history || history->counted == run)
            continue;
        history->counted = run;
        LIST_APPEND(run->spans,
                    (struct device_span){.kind = DEVICE_SPAN_RUN,
                                         .device = split->device,
                                         .split = ABSENT,
                                         .node = ABSENT,
                                         .at = run->at,
                                         .busy_ns = busy_time_add(&history->runs, run->at)});
    }
    for (size_t i = first; i < run->spans.count; i++)
        times->items[run->spans.items[i].device].counted = NULL;
}

void device_times_place(struct device_times *times, const struct model *model, struct run *run)
{
    if (run->graph->traits->nodes_are_commands)
        return;
    AUTO_FREE bool *is_commanded = find_commanded(run);
    if (is_commanded) {
        mark_opencl_splits(model, run);
        drop_spans_in_commands(run, is_commanded);
    }
    add_splits(run);
    add_blocking_copies(model, run, is_commanded);
    place_work(times, run, true);
    place_work(times, run, false);
    if (run->has_queued_work)
        start_behind_earlier_run(times, model, run);
    if (run->at.time_ns != ABSENT)
        add_run_spans(times, run);
}

void device_times_fini(struct device_times *times)
{
    EACH_ITEM (history, *times) {
        busy_time_fini(&history->work);
        busy_time_fini(&history->runs);
    }
    free(times->items);
}
