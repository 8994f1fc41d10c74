#include "daemon/worker/metrics_sink.h"

#include "daemon/series.h"
#include "daemon/worker/follow.h"
#include "engine/analysis/fallbacks.h"
#include "engine/analysis/flow.h"
#include "engine/analysis/ranking.h"
#include "schemas/message.h"

enum { LABEL_BYTES_MAX = 128, CHANGE_BYTES_MAX = 640 };

/* Equal labels have one address, since they are the model's texts or constants. */
struct change_key {
    uint64_t metric;
    const char *labels[3];
};

struct pending_change {
    UT_hash_handle hh;
    struct change_key key;
    struct series_change sums;
};

struct metrics_sink {
    struct run_sink sink;
    const struct model *model;
    int link;
    bool is_counting;
    struct totals *recent;
    struct pending_change *changes;
};

static struct series_change *change_at(struct metrics_sink *self, struct change_key key)
{
    struct pending_change *change;
    HASH_FIND(hh, self->changes, &key, sizeof key, change);
    if (!change) {
        change = heap_new(1, sizeof *change);
        change->key = key;
        HASH_ADD(hh, self->changes, key, sizeof key, change);
    }
    return &change->sums;
}

static struct series_change *change_for(struct metrics_sink *self, enum metric metric,
                                        const char *first, const char *second)
{
    return change_at(self, (struct change_key){.metric = metric, .labels = {first, second}});
}

static void add_graph(struct metrics_sink *self, const struct graph_totals *sums)
{
    struct op_ranking ops = rank_ops(sums);
    EACH_ITEM (op, ops)
        change_for(self, METRIC_OP_SECONDS, op->op ? op->op : "whole splits",
                   model_device_name(self->model, op->device))
            ->amount += op->time_ns;
    free(ops.items);
    for (size_t i = 0; i < sums->graph->nodes.count; i++) {
        uint64_t bytes = flow_copied_bytes(sums, i);
        if (bytes)
            change_for(self, METRIC_COPIED_BYTES,
                       model_device_name(self->model, sums->graph->nodes.items[i].device), NULL)
                ->amount += bytes;
    }
}

static void add_recent(struct metrics_sink *self)
{
    SINK_CALL(&self->recent->sink, end);
    EACH_ITEM (sums, self->recent->graphs)
        add_graph(self, *sums);
    for (size_t i = 0; i < self->recent->devices.count; i++) {
        const struct device_totals *device = &self->recent->devices.items[i];
        if (device->compute_ns + device->transfer_ns)
            change_for(self, METRIC_DEVICE_BUSY_SECONDS, model_device_name(self->model, i), NULL)
                ->amount += device->compute_ns + device->transfer_ns;
    }
    struct fallback_costs costs = fallbacks_find(self->recent);
    EACH_ITEM (cost, costs)
        change_for(self, METRIC_FALLBACK_SECONDS, cost->sums->graph->nodes.items[cost->node].op,
                   cause_names[cost->cause])
            ->amount += cost->time_ns;
    fallbacks_fini(&costs);
    SINK_CALL(&self->recent->sink, free);
    self->recent = totals_new(self->model);
}

static uint8_t *put_change(uint8_t *at, const struct pending_change *change)
{
    uint8_t rows[sizeof change->sums.buckets * 2], *end = rows;
    for (size_t i = 0; change->key.metric == METRIC_RUN_SECONDS && i <= RUN_BUCKETS; i++)
        end = wire_put_uint(end, change->sums.buckets[i]);
    const char *const *labels = change->key.labels;
    return record_metric_change_put(
        at, &(struct record_metric_change){
                .metric = change->key.metric,
                .first_label = span_of_text(labels[0] ? labels[0] : "", LABEL_BYTES_MAX),
                .second_label = span_of_text(labels[1] ? labels[1] : "", LABEL_BYTES_MAX),
                .third_label = span_of_text(labels[2] ? labels[2] : "", LABEL_BYTES_MAX),
                .amount = change->sums.amount,
                .buckets = span_between(rows, end)});
}

void metrics_sink_set_counting(struct metrics_sink *metrics, bool is_counting)
{
    metrics->is_counting = is_counting;
}

void metrics_sink_send(struct metrics_sink *metrics)
{
    uint8_t message[FOLLOW_MESSAGE_BYTES], *end = message;
    add_recent(metrics);
    for (const struct pending_change *change = metrics->changes; change; change = change->hh.next) {
        end = put_change(end, change);
        if (!change->hh.next || end + CHANGE_BYTES_MAX > message + sizeof message) {
            message_send(metrics->link, span_between(message, end), -1);
            end = message;
        }
    }
    HASH_TABLE_FREE(metrics->changes, NO_FINI);
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct metrics_sink *self = (struct metrics_sink *)sink;
    if (!self->is_counting)
        return;
    SINK_CALL(&self->recent->sink, run, run);
    const struct graph *graph = run->graph;
    if (run->tokens != ABSENT)
        change_for(self, METRIC_TOKENS, graph->phase, graph->model)->amount += run->tokens;
    if (run->at.time_ns == ABSENT)
        return;
    struct series_change *runs = change_at(
        self,
        (struct change_key){.metric = METRIC_RUN_SECONDS,
                            .labels = {graph->runtime, batch_names[graph->batch], graph->phase}});
    runs->amount += run->at.time_ns;
    runs->buckets[series_bucket_of(run->at.time_ns)]++;
}

static void on_event(struct run_sink *sink, const struct event *event)
{
    struct metrics_sink *self = (struct metrics_sink *)sink;
    if (event->kind == EVENT_LOSS && self->is_counting)
        change_for(self, METRIC_LOST, loss_names[event->loss.cause], NULL)->amount +=
            event->loss.count;
    else if (event->kind == EVENT_MEMORY)
        change_for(self, METRIC_BUFFER_BYTES, event->memory.name, NULL)->amount =
            event->memory.bytes;
}

static void on_retire(struct run_sink *sink, const struct graph *graph)
{
    struct metrics_sink *self = (struct metrics_sink *)sink;
    if (graph_slot_get(&self->recent->slots, graph))
        add_recent(self);
}

static void on_end(struct run_sink *sink)
{
    metrics_sink_send((struct metrics_sink *)sink);
}

static void on_free(struct run_sink *sink)
{
    struct metrics_sink *self = (struct metrics_sink *)sink;
    SINK_CALL(&self->recent->sink, free);
    HASH_TABLE_FREE(self->changes, NO_FINI);
    free(self);
}

struct metrics_sink *metrics_sink_new(const struct model *model, int link)
{
    struct metrics_sink *self = heap_new(1, sizeof *self);
    *self = (struct metrics_sink){.sink = {.run = on_run,
                                           .event = on_event,
                                           .retire = on_retire,
                                           .end = on_end,
                                           .free = on_free},
                                  .model = model,
                                  .link = link,
                                  .is_counting = true,
                                  .recent = totals_new(model)};
    /* An alert on an increase needs the series to be there before the first loss. */
    change_for(self, METRIC_LOST, loss_names[LOSS_RING_FULL], NULL);
    return self;
}
