#include "engine/model/run_sink.h"

#define TO_MEMBERS(sink, ...)                                  \
    EACH_ITEM (member, ((struct sink_group *)(sink))->members) \
    SINK_CALL(*member, __VA_ARGS__)

static void on_graph(struct run_sink *sink, const struct graph *graph)
{
    TO_MEMBERS(sink, graph, graph);
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    TO_MEMBERS(sink, run, run);
}

static void on_event(struct run_sink *sink, const struct event *event)
{
    TO_MEMBERS(sink, event, event);
}

static void on_retire(struct run_sink *sink, const struct graph *graph)
{
    TO_MEMBERS(sink, retire, graph);
}

static void on_end(struct run_sink *sink)
{
    TO_MEMBERS(sink, end);
}

static void on_free(struct run_sink *sink)
{
    TO_MEMBERS(sink, free);
    free(((struct sink_group *)sink)->members.items);
    free(sink);
}

struct sink_group *sink_group_new(void)
{
    struct sink_group *group = heap_new(1, sizeof *group);
    group->sink = (struct run_sink){.graph = on_graph,
                                    .run = on_run,
                                    .event = on_event,
                                    .retire = on_retire,
                                    .end = on_end,
                                    .free = on_free};
    return group;
}
