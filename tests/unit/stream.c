#include "tests/unit/stream.h"

#include <check.h>

enum { WEIGHT_BYTES = 1 << 20 };

void stream_init(struct stream *stream, struct filter filter, struct run_sink *last)
{
    struct model *model = model_new(NULL);
    model->start_ns = 0;
    model->ended = true;
    model_add_device(
        model, (struct device){.traits = &runtime_ggml, .name = "CPU", .kind = DEVICE_KIND_CPU});
    model_add_device(model, (struct device){.traits = &runtime_ggml,
                                            .name = "GPU",
                                            .kind = DEVICE_KIND_GPU,
                                            .is_offload = true});
    *stream = (struct stream){.analysis = analysis_new(model)};
    if (last)
        analysis_add_sink(stream->analysis, last, last);
    stream->sink =
        (struct run_sink *)filter_sink_new(model, filter, &stream->analysis->sinks->sink);
    model->graphs.sink = stream->sink;
    stream->assembler = run_assembler_new(model, stream->sink, true);
}

void stream_end(struct stream *stream)
{
    run_assembler_finish(stream->assembler);
    SINK_CALL(stream->sink, end);
}

void stream_fini(struct stream *stream)
{
    SINK_CALL(stream->sink, free);
    analysis_free(stream->analysis);
}

static void add_operand(struct graph *graph, enum role role, uint64_t bytes)
{
    struct operand operand = OPERAND_BLANK;
    operand.role = role;
    operand.type = "u8";
    operand.producer = graph->operands.count - 1;
    LIST_APPEND(graph->operands, operand);
    shapes_add_operands(graph->shapes, 1);
    shapes_set(graph->shapes, graph->operands.count - 1, &bytes, 1, NULL, 0);
    graph->shapes->extents.items[graph->operands.count - 1].bytes = bytes;
}

const struct graph *stream_graph(struct stream *stream, const struct runtime_traits *traits,
                                 const char *phase, const struct link *links)
{
    struct graph_store *store = &stream->analysis->model->graphs;
    struct graph *graph = graph_new(traits);
    graph->phase = phase;
    graph->shapes = shapes_new(0);
    add_operand(graph, ROLE_CONSTANT, WEIGHT_BYTES);
    for (uint64_t i = 0; links[i].op; i++) {
        struct node node = NODE_BLANK;
        node.op = links[i].op;
        node.kind = links[i].kind;
        node.device = links[i].device;
        node.inputs = graph_copy_list(graph, &i, 1);
        node.outputs = graph_copy_list(graph, &(uint64_t){i + 1}, 1);
        graph_append_node(graph, node);
        add_operand(graph, ROLE_TEMPORARY, links[i].bytes);
        LIST_APPEND(graph->shapes->plans,
                    (struct node_plan){.tasks = ABSENT, .fallback = links[i].fallback});
    }
    struct graph_entry *entry = graph_store_hold(store, store->next_id);
    ck_assert(graph_store_define(entry, graph));
    graph_entry_release(entry);
    return graph;
}

struct run *stream_begin_run(struct stream *stream, const struct graph *graph,
                             const uint64_t *times_ns)
{
    struct run *run = run_assembler_begin(stream->assembler, graph->entry, graph->shapes);
    run->at.start_ns = stream->now_ns;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct interval *split = &run->splits[graph->nodes.items[i].split].at;
        run->nodes[i].at = (struct interval){.start_ns = stream->now_ns, .time_ns = times_ns[i]};
        run->nodes[i].timing = TIMING_HOOK;
        split->start_ns = least_of(split->start_ns, stream->now_ns);
        add_if_present(&split->time_ns, times_ns[i]);
        stream->now_ns += times_ns[i];
    }
    run->at.time_ns = stream->now_ns - run->at.start_ns;
    return run;
}

void stream_add_run(struct stream *stream, struct run *run)
{
    run_assembler_add(stream->assembler, run, 0, (struct run_parts){0});
}

void stream_add_event(struct stream *stream, struct event event)
{
    SINK_CALL(stream->sink, event, &event);
}
