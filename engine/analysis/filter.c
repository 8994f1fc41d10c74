#include "engine/analysis/filter.h"

#include "engine/base/units.h"

#include <inttypes.h>

enum { PHASES_LISTED = 8 };

struct phase_seen {
    const char *name;
    uint64_t runs, first_graph, last_graph;
};

struct filter_sink {
    struct run_sink sink;
    const struct model *model;
    struct filter filter;
    struct run_sink *next;
    uint64_t runs, selected_runs, first_ns, last_ns, most_runs;
    bool has_selected_graph;
    LIST_OF(struct phase_seen) phases;
    /* The last level of each device's memory before the window, which still holds at its start. */
    LIST_OF(struct event) levels;
};

bool filter_is_none(const struct filter *filter)
{
    return !filter->from.kind && !filter->to.kind && !filter->phase && filter->graph == ABSENT &&
           !filter->skip_runs;
}

uint64_t filter_time_of(const struct model *model, const struct moment *moment)
{
    return moment->kind == MOMENT_SPAN
               ? zero_if_absent(model->start_ns) + moment->ns
               : excess_of(moment->ns + model->clock.monotonic_ns, model->clock.realtime_ns);
}

static bool is_before(const struct model *model, uint64_t at_ns, const struct moment *moment)
{
    return (moment->kind == MOMENT_SPAN ? model_since_start(model, at_ns)
                                        : model_realtime_of(model, at_ns)) < moment->ns;
}

static bool is_too_early(const struct filter_sink *self, uint64_t at_ns)
{
    return self->filter.from.kind && is_before(self->model, at_ns, &self->filter.from);
}

static bool is_in_window(const struct filter_sink *self, uint64_t at_ns)
{
    return !is_too_early(self, at_ns) &&
           (!self->filter.to.kind || is_before(self->model, at_ns, &self->filter.to));
}

static bool selects_graph(const struct filter *filter, const struct graph *graph)
{
    return (filter->graph == ABSENT || filter->graph == graph->id) &&
           (!filter->phase || strcasecmp(filter->phase, graph->phase) == 0);
}

/* A graph that never runs can still be asked for by its number. */
static void on_graph(struct run_sink *sink, const struct graph *graph)
{
    struct filter_sink *self = (struct filter_sink *)sink;
    const struct filter *filter = &self->filter;
    if (filter->from.kind || filter->to.kind || filter->skip_runs || filter->graph != graph->id ||
        !selects_graph(filter, graph))
        return;
    self->has_selected_graph = true;
    SINK_CALL(self->next, graph, graph);
}

static void note_run(struct filter_sink *self, const struct run *run)
{
    size_t place = 0;
    while (place < self->phases.count && self->phases.items[place].name != run->graph->phase)
        place++;
    if (place == self->phases.count && place < PHASES_LISTED)
        LIST_APPEND(self->phases,
                    (struct phase_seen){.name = run->graph->phase, .first_graph = ABSENT});
    if (place < self->phases.count) {
        struct phase_seen *phase = &self->phases.items[place];
        phase->runs++;
        phase->first_graph = least_of(phase->first_graph, run->graph->id);
        phase->last_graph = greatest_of(phase->last_graph, run->graph->id);
    }
    self->first_ns = self->runs++ ? least_of(self->first_ns, run->order_ns) : run->order_ns;
    self->last_ns = greatest_of(self->last_ns, run->order_ns);
    self->most_runs = greatest_of(self->most_runs, run->number + 1);
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct filter_sink *self = (struct filter_sink *)sink;
    note_run(self, run);
    if (!selects_graph(&self->filter, run->graph) || run->number < self->filter.skip_runs ||
        !is_in_window(self, run->order_ns))
        return;
    self->selected_runs++;
    SINK_CALL(self->next, run, run);
}

static void keep_level(struct filter_sink *self, const struct event *event)
{
    const struct moment *from = &self->filter.from;
    size_t place = 0;
    while (place < self->levels.count &&
           self->levels.items[place].memory.device != event->memory.device)
        place++;
    if (place == self->levels.count)
        LIST_APPEND(self->levels, *event);
    self->levels.items[place] = *event;
    self->levels.items[place].at_ns +=
        from->ns - (from->kind == MOMENT_SPAN ? model_since_start(self->model, event->at_ns)
                                              : model_realtime_of(self->model, event->at_ns));
}

static void hand_on_levels(struct filter_sink *self)
{
    EACH_ITEM (level, self->levels)
        SINK_CALL(self->next, event, level);
    self->levels.count = 0;
}

static void on_event(struct run_sink *sink, const struct event *event)
{
    struct filter_sink *self = (struct filter_sink *)sink;
    struct event passed = *event;
    uint64_t warm_up = event->graph ? excess_of(self->filter.skip_runs, event->run_number) : 0;
    if (event->kind == EVENT_MEMORY && is_too_early(self, event->at_ns))
        keep_level(self, event);
    if (event->graph && !selects_graph(&self->filter, event->graph))
        return;
    /* A graph's file is taken once, and holds for all of its runs. */
    if (event->kind != EVENT_GRAPH_FILE &&
        (!is_in_window(self, event->at_ns) ||
         warm_up >= (event->kind == EVENT_SKIPPED_RUNS ? event->skipped.count : 1)))
        return;
    if (event->kind == EVENT_SKIPPED_RUNS) {
        passed.skipped.count -= warm_up;
        passed.skipped.checked = least_of(passed.skipped.checked, passed.skipped.count);
    }
    if (event->kind == EVENT_MEMORY)
        hand_on_levels(self);
    SINK_CALL(self->next, event, &passed);
}

static void on_retire(struct run_sink *sink, const struct graph *graph)
{
    SINK_CALL(((struct filter_sink *)sink)->next, retire, graph);
}

static void on_end(struct run_sink *sink)
{
    hand_on_levels((struct filter_sink *)sink);
    SINK_CALL(((struct filter_sink *)sink)->next, end);
}

static void on_free(struct run_sink *sink)
{
    free(((struct filter_sink *)sink)->phases.items);
    free(((struct filter_sink *)sink)->levels.items);
    free(sink);
}

struct filter_sink *filter_sink_new(const struct model *model, struct filter filter,
                                    struct run_sink *next)
{
    struct filter_sink *self = heap_new(1, sizeof *self);
    *self = (struct filter_sink){.sink = {.graph = on_graph,
                                          .run = on_run,
                                          .event = on_event,
                                          .retire = on_retire,
                                          .end = on_end,
                                          .free = on_free},
                                 .model = model,
                                 .filter = filter,
                                 .next = next};
    return self;
}

bool filter_selects_any(const struct filter_sink *sink)
{
    return sink->selected_runs || sink->has_selected_graph;
}

static void write_moment(FILE *out, const char *option, const struct moment *moment)
{
    if (moment->kind)
        fprintf(out, "%s %s ", option,
                moment->kind == MOMENT_SPAN ? moment->text : show_local_time(moment->ns).text);
}

char *filter_describe(const struct filter_sink *sink)
{
    const struct filter *filter = &sink->filter;
    char *text;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    write_moment(out, "--from", &filter->from);
    write_moment(out, "--to", &filter->to);
    if (filter->phase)
        fprintf(out, "--phase %s ", filter->phase);
    if (filter->graph != ABSENT)
        fprintf(out, "--graph %" PRIu64 " ", filter->graph);
    if (filter->skip_runs)
        fprintf(out, "--skip-runs %" PRIu64 " ", filter->skip_runs);
    if (sink->selected_runs)
        fprintf(out, "selects %" PRIu64 " of %s", sink->selected_runs,
                show_count(sink->runs, "run").text);
    else
        fputs("selects no run", out);
    fclose(out);
    return text;
}

char *filter_describe_capture(const struct filter_sink *sink)
{
    const struct model *model = sink->model;
    if (!sink->runs)
        return heap_text("the capture has no runs");
    char *text;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    if (sink->filter.graph != ABSENT && sink->filter.graph >= model->graphs.next_id)
        fprintf(out, "there is no graph %" PRIu64 "; ", sink->filter.graph);
    fprintf(out, "the capture has %s, which start from %s to %s",
            show_count(sink->runs, "run").text,
            show_time(model_since_start(model, sink->first_ns)).text,
            show_time(model_since_start(model, sink->last_ns)).text);
    if (model->clock.realtime_ns)
        fprintf(out, " (%s to %s)", show_local_time(model_realtime_of(model, sink->first_ns)).text,
                show_local_time(model_realtime_of(model, sink->last_ns)).text);
    EACH_ITEM (phase, sink->phases) {
        fprintf(out, "%s %" PRIu64 " in the phase %s ", phase == sink->phases.items ? ":" : ",",
                phase->runs, phase->name);
        if (phase->first_graph == phase->last_graph)
            fprintf(out, "(graph %" PRIu64 ")", phase->first_graph);
        else
            fprintf(out, "(graphs from %" PRIu64 " to %" PRIu64 ")", phase->first_graph,
                    phase->last_graph);
    }
    if (sink->filter.skip_runs)
        fprintf(out, "; no graph has more than %s", show_count(sink->most_runs, "run").text);
    fclose(out);
    return text;
}
