/* Everything that counts is a sink of one stream of final runs, so no two answers can disagree.
 * A sink's struct starts with this one. Any member can be NULL. */
#pragma once

#include "engine/model/event.h"

struct run_sink {
    /* A graph is defined, and may never run. Under a filter, only a run or an event names one. */
    void (*graph)(struct run_sink *sink, const struct graph *graph);
    /* The run lasts as long as the call. A sink can keep its shapes. */
    void (*run)(struct run_sink *sink, const struct run *run);
    void (*event)(struct run_sink *sink, const struct event *event);
    /* The graph is about to be freed, to make room for others. */
    void (*retire)(struct run_sink *sink, const struct graph *graph);
    /* Nothing more will come. The graphs that remain last as long as the model. */
    void (*end)(struct run_sink *sink);
    void (*free)(struct run_sink *sink);
};

#define SINK_CALL(sink, operation, ...)               \
    do {                                              \
        struct run_sink *called = (sink);             \
        if (called && called->operation)              \
            called->operation(called, ##__VA_ARGS__); \
    } while (0)

/* Hands all that it gets to each of several sinks, and frees them with itself. */
struct sink_group {
    struct run_sink sink;
    LIST_OF(struct run_sink *) members;
};

struct sink_group *sink_group_new(void);

/* What a sink keeps for each graph, by the graph's slot. */
struct graph_slots {
    void **items;
    size_t count, capacity;
};

/* The place is NULL at first. */
static inline void **graph_slot(struct graph_slots *slots, const struct graph *graph)
{
    while (slots->count <= graph->slot)
        LIST_APPEND(*slots, NULL);
    return &slots->items[graph->slot];
}

static inline void *graph_slot_get(const struct graph_slots *slots, const struct graph *graph)
{
    return graph->slot < slots->count ? slots->items[graph->slot] : NULL;
}

/* Empties the place, and returns what it held. */
static inline void *graph_slot_take(struct graph_slots *slots, const struct graph *graph)
{
    void *held = graph_slot_get(slots, graph);
    if (held)
        slots->items[graph->slot] = NULL;
    return held;
}
