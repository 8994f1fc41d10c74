#include "daemon/worker/history_sink.h"

#include "engine/analysis/minutes.h"
#include "schemas/message.h"

struct history_sink {
    struct run_sink sink;
    struct minutes *unsent;
    bool is_counting;
    int link;
};

void history_sink_send(struct history_sink *history)
{
    EACH_ITEM (minute, history->unsent->rows) {
        struct record_minute_change change = {.minute = minute->number,
                                              .runs = minute->runs,
                                              .time_ns = minute->time_ns,
                                              .worst_ns = minute->worst_ns,
                                              .lost = minute->lost};
        uint8_t bytes[sizeof change * 2];
        message_send(history->link, span_between(bytes, record_minute_change_put(bytes, &change)),
                     -1);
    }
    history->unsent->rows.count = 0;
}

void history_sink_set_counting(struct history_sink *history, bool is_counting)
{
    history->is_counting = is_counting;
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct history_sink *self = (struct history_sink *)sink;
    if (self->is_counting)
        SINK_CALL(&self->unsent->sink, run, run);
}

static void on_event(struct run_sink *sink, const struct event *event)
{
    struct history_sink *self = (struct history_sink *)sink;
    if (self->is_counting)
        SINK_CALL(&self->unsent->sink, event, event);
}

static void on_end(struct run_sink *sink)
{
    history_sink_send((struct history_sink *)sink);
}

static void on_free(struct run_sink *sink)
{
    struct history_sink *self = (struct history_sink *)sink;
    SINK_CALL(&self->unsent->sink, free);
    free(self);
}

struct history_sink *history_sink_new(const struct model *model, int link)
{
    struct history_sink *self = heap_new(1, sizeof *self);
    *self = (struct history_sink){
        .sink = {.run = on_run, .event = on_event, .end = on_end, .free = on_free},
        .unsent = minutes_new(model),
        .is_counting = true,
        .link = link};
    return self;
}
