#include "engine/analysis/minutes.h"

/* The daemon reads the clocks at least once an hour. A time beyond that, or before the process, is
 * one that a program has reported on another clock. */
#define AHEAD_MAX_NS (7200 * SECOND_NS)

static void add(struct minutes *self, uint64_t at_ns, struct minute more)
{
    const struct model *model = self->model;
    struct minute_list *rows = &self->rows;
    if (!model->clock.realtime_ns)
        return;
    if (at_ns < model->start_ns || excess_of(at_ns, model->clock.monotonic_ns) > AHEAD_MAX_NS)
        at_ns = model->clock.monotonic_ns;
    more.number = model_realtime_of(model, at_ns) / MINUTE_NS;
    size_t place = rows->count;
    while (place && rows->items[place - 1].number > more.number)
        place--;
    if (place && rows->items[place - 1].number == more.number) {
        minute_add(&rows->items[place - 1], &more);
        return;
    }
    LIST_APPEND(*rows, more);
    memmove(rows->items + place + 1, rows->items + place, (rows->count - 1 - place) * sizeof more);
    rows->items[place] = more;
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    uint64_t time_ns = run_time_ns(run);
    add((struct minutes *)sink, run->order_ns,
        (struct minute){.runs = 1, .time_ns = time_ns, .worst_ns = time_ns});
}

static void on_event(struct run_sink *sink, const struct event *event)
{
    if (event->kind == EVENT_LOSS)
        add((struct minutes *)sink, event->at_ns, (struct minute){.lost = event->loss.count});
}

static void on_free(struct run_sink *sink)
{
    free(((struct minutes *)sink)->rows.items);
    free(sink);
}

struct minutes *minutes_new(const struct model *model)
{
    struct minutes *self = heap_new(1, sizeof *self);
    *self = (struct minutes){.sink = {.run = on_run, .event = on_event, .free = on_free},
                             .model = model};
    return self;
}

void minutes_restore(struct minutes *minutes, const struct history *history, uint64_t from_ns,
                     uint64_t to_ns)
{
    const struct model *model = minutes->model;
    struct minute_list rows = {0};
    if (!model->lacks_start)
        return;
    uint64_t kept_from_ns =
        model->first_file_ns == ABSENT ? ABSENT : model_realtime_of(model, model->first_file_ns);
    EACH_ITEM (minute, history->minutes) {
        uint64_t start_ns = minute->number * MINUTE_NS;
        if (start_ns < least_of(kept_from_ns, to_ns) && from_ns < kept_from_ns &&
            minute->number >= from_ns / MINUTE_NS)
            LIST_APPEND(rows, *minute);
    }
    minutes->restored = rows.count;
    EACH_ITEM (minute, minutes->rows) {
        struct minute *last = rows.count ? &rows.items[rows.count - 1] : NULL;
        if (!last || minute->number > last->number)
            LIST_APPEND(rows, *minute);
        else if (minute->number == last->number && minute->runs > last->runs)
            *last = *minute; /* the history can lag behind the files */
    }
    free(minutes->rows.items);
    minutes->rows = rows;
}
