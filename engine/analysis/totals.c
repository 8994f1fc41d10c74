#include "engine/analysis/totals.h"

enum { EXPERT_LAYERS_MAX = 4096 };

/* A graph is drawn with those that it refers to, whether or not they ran. */
// NOLINTNEXTLINE(misc-no-recursion): each graph is entered once
static struct graph_totals *sums_for(struct totals *totals, const struct graph *graph)
{
    struct graph_totals *sums = graph_slot_get(&totals->slots, graph);
    if (sums)
        return sums;
    *graph_slot(&totals->slots, graph) = sums = graph_totals_new(graph);
    EACH_ITEM (operand, graph->operands)
        if (operand->subgraph)
            sums_for(totals, operand->subgraph);
    return sums;
}

static struct device_totals *device_for(struct totals *totals, uint64_t device)
{
    while (totals->devices.count <= device)
        LIST_APPEND(totals->devices, (struct device_totals){0});
    return &totals->devices.items[device];
}

static void on_graph(struct run_sink *sink, const struct graph *graph)
{
    sums_for((struct totals *)sink, graph);
}

static void add_activity(struct activity *activity, const struct command *command)
{
    if (command->kind == NODE_COMPUTE) {
        histogram_add(&activity->kernels, command->at.time_ns);
    } else {
        timed_add(&activity->transfers, command->at.time_ns);
        activity->transferred_bytes += zero_if_absent(command->bytes);
    }
    if (!command->gap_ns)
        return;
    histogram_add(&activity->gaps[command->gap], command->gap_ns);
    if (command->queue_delay_ns <= command->gap_ns)
        histogram_add(&activity->latency, command->queue_delay_ns);
}

static void add_command(struct device_totals *device, const struct command *command)
{
    *(command->kind == NODE_COMPUTE ? &device->compute_ns : &device->transfer_ns) +=
        command->busy_ns;
    if (command->is_launch)
        device->launches++;
    else
        add_activity(&device->activity, command);
}

static void add_spans(struct totals *totals, const struct run *run)
{
    for (size_t i = 0; i < run->graph->splits.count; i++)
        if (run->splits[i].is_untimed)
            device_for(totals, run->graph->splits.items[i].device)->untimed_splits++;
    EACH_ITEM (span, run->spans) {
        struct device_totals *device = device_for(totals, span->device);
        *(span->kind == DEVICE_SPAN_COMPUTE    ? &device->compute_ns
          : span->kind == DEVICE_SPAN_TRANSFER ? &device->transfer_ns
                                               : &device->run_ns) += span->busy_ns;
        device->untimed_splits = excess_of(device->untimed_splits, span->earlier_splits);
    }
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct totals *totals = (struct totals *)sink;
    graph_totals_add(sums_for(totals, run->graph), run);
    totals->runs++;
    totals->runs_seen++;
    totals->checked_runs += run->is_checked;
    totals->unfinished_runs += run->is_unfinished;
    totals->time_ns += run->graph->is_nested ? 0 : zero_if_absent(run->at.time_ns);
    EACH_ITEM (command, run->commands) {
        totals->opaque_commands += command->opaque;
        if (command->at.time_ns != ABSENT && command->kind != NODE_SYNC)
            add_command(device_for(totals, command->device), command);
    }
    add_spans(totals, run);
    api_use_take_run(&totals->api, run);
}

static void add_bad_value(struct totals *totals, const struct event *event)
{
    const struct value_range *result = event->bad_value.items;
    struct bad_value *bad = result->nans ? &totals->first_nan : &totals->first_infinity;
    if (bad->runs++)
        return;
    graph_entry_hold(event->graph->entry);
    bad->sums = sums_for(totals, event->graph);
    bad->node = event->bad_value.node;
    bad->run = event->run_number;
    bad->start_ns = event->at_ns;
    bad->result = *result;
    LIST_EXTEND(bad->inputs, result + 1, event->bad_value.count - 1);
}

static void add_experts(struct totals *totals, const struct event *event)
{
    struct expert_counts wanted = {.graph = event->graph->id, .node = event->experts.node};
    size_t place = totals->experts.count;
    while (place && (totals->experts.items[place - 1].graph > wanted.graph ||
                     (totals->experts.items[place - 1].graph == wanted.graph &&
                      totals->experts.items[place - 1].node >= wanted.node)))
        place--;
    if (place == totals->experts.count || totals->experts.items[place].graph != wanted.graph ||
        totals->experts.items[place].node != wanted.node) {
        if (totals->experts.count == EXPERT_LAYERS_MAX)
            return;
        LIST_APPEND(totals->experts, wanted);
        memmove(totals->experts.items + place + 1, totals->experts.items + place,
                (totals->experts.count - 1 - place) * sizeof wanted);
        totals->experts.items[place] = wanted;
    }
    struct numbers *counts = &totals->experts.items[place].counts;
    for (size_t i = 0; i < event->experts.counts.count; i++) {
        if (i == counts->count)
            LIST_APPEND(*counts, 0);
        counts->items[i] += event->experts.counts.items[i];
    }
}

static void take_graph_event(struct totals *totals, const struct event *event)
{
    struct graph_totals *sums = sums_for(totals, event->graph);
    if (event->kind == EVENT_SKIPPED_RUNS) {
        sums->runs_seen += event->skipped.count;
        sums->checked_runs += event->skipped.checked;
        totals->runs_seen += event->skipped.count;
        totals->checked_runs += event->skipped.checked;
    } else if (event->kind == EVENT_OVERDUE_RUN) {
        totals->overdue_runs++;
    } else if (event->kind == EVENT_EXPERTS) {
        add_experts(totals, event);
    } else if (event->kind == EVENT_BAD_VALUE) {
        add_bad_value(totals, event);
    } else if (event->kind == EVENT_GRAPH_FILE && !sums->file.data) {
        sums->file =
            (struct span){heap_copy(event->file.data, event->file.size, 1), event->file.size};
    }
}

static void on_event(struct run_sink *sink, const struct event *event)
{
    struct totals *totals = (struct totals *)sink;
    if (api_use_take_event(&totals->api, event))
        return;
    if (event->graph) {
        take_graph_event(totals, event);
    } else if (event->kind == EVENT_LOSS) {
        totals->lost[event->loss.cause] += event->loss.count;
    } else if (event->kind == EVENT_UNFINISHED_RUN) {
        totals->died_in =
            event->at_ns < totals->died_in.start_ns ? event->unfinished : totals->died_in;
    } else if (event->kind == EVENT_BUFFER) {
        LIST_APPEND(totals->other_buffers, buffer_keep(event->buffer));
    } else if (event->kind == EVENT_MEMORY && event->memory.is_allocated) {
        struct device_totals *device = device_for(totals, event->memory.device);
        device->peak_bytes = greatest_of(device->peak_bytes, event->memory.bytes);
    }
}

static void on_retire(struct run_sink *sink, const struct graph *graph)
{
    struct totals *totals = (struct totals *)sink;
    struct graph_totals *sums = graph_slot_take(&totals->slots, graph);
    totals->retired_graphs += sums != NULL;
    totals->retired_runs += sums ? sums->runs : 0;
    graph_totals_free(sums);
}

static int compare_ids(const void *left, const void *right)
{
    return order_of((*(struct graph_totals *const *)left)->graph->id,
                    (*(struct graph_totals *const *)right)->graph->id);
}

static void on_end(struct run_sink *sink)
{
    struct totals *totals = (struct totals *)sink;
    EACH_ITEM (sums, totals->slots)
        if (*sums)
            LIST_APPEND(totals->graphs, *sums);
    LIST_SORT(totals->graphs, compare_ids);
    if (totals->model->devices.count)
        device_for(totals, totals->model->devices.count - 1);
    EACH_ITEM (choices, totals->experts)
        choices->layer = choices > totals->experts.items && choices[-1].graph == choices->graph
                             ? choices[-1].layer + 1
                             : 0;
    totals_list_buffers(totals);
    api_use_end(&totals->api);
}

static void bad_value_fini(struct bad_value *bad)
{
    if (bad->sums)
        graph_entry_release(bad->sums->graph->entry);
    free(bad->inputs.items);
}

static void on_free(struct run_sink *sink)
{
    struct totals *totals = (struct totals *)sink;
    bad_value_fini(&totals->first_nan);
    bad_value_fini(&totals->first_infinity);
    EACH_ITEM (sums, totals->slots)
        graph_totals_free(*sums);
    EACH_ITEM (buffer, totals->other_buffers)
        buffer_release(*buffer);
    EACH_ITEM (device, totals->devices) {
        histogram_fini(&device->activity.kernels);
        histogram_fini(&device->activity.latency);
        for (size_t gap = 0; gap < GAP_COUNT; gap++)
            histogram_fini(&device->activity.gaps[gap]);
    }
    EACH_ITEM (choices, totals->experts)
        free(choices->counts.items);
    void *const lists[] = {totals->experts.items, totals->slots.items,
                           totals->graphs.items,  totals->buffers.items,
                           totals->devices.items, totals->other_buffers.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    api_use_fini(&totals->api);
    free(totals);
}

struct totals *totals_new(const struct model *model)
{
    struct totals *totals = heap_new(1, sizeof *totals);
    totals->model = model;
    totals->died_in.start_ns = ABSENT;
    totals->sink = (struct run_sink){.graph = on_graph,
                                     .run = on_run,
                                     .event = on_event,
                                     .retire = on_retire,
                                     .end = on_end,
                                     .free = on_free};
    return totals;
}

static int compare_to_id(const void *id, const void *sums)
{
    return order_of(*(const uint64_t *)id, (*(struct graph_totals *const *)sums)->graph->id);
}

const struct graph_totals *totals_graph(const struct totals *totals, uint64_t id)
{
    struct graph_totals **found = totals->graphs.count
                                      ? bsearch(&id, totals->graphs.items, totals->graphs.count,
                                                sizeof(struct graph_totals *), compare_to_id)
                                      : NULL;
    return found ? *found : NULL;
}

uint64_t totals_lost(const struct totals *totals)
{
    uint64_t lost = 0;
    for (size_t cause = 0; cause < LOSS_COUNT; cause++)
        lost += totals->lost[cause];
    return lost;
}
