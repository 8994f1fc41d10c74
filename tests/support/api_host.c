/* A program for the tests that describes graphs through graphtap.h. Besides the arguments of
 * scenario.h:
 *
 *     graph=features   every feature of the API once
 *     graph=hostile    every text is hostile
 *     graph=mistakes   prints what wrong calls return
 *     graph=shapes     runs of 1 to 4 tokens in 7 dimensions, with the times of two splits
 *     layers=N         else: so many layers of 5 nodes, of which node K takes 1000 (K + 1) ns
 *     odd=N moved=N    that layer has one more node; is on another device
 *     slow=N           that round takes a second
 *     moves=N          with anew=1: from that round on, the first layer is on another device
 *     rounds=N  anew=1 describes the graph again for each round
 */
#include "tests/support/scenario.h"

#include <errno.h>
#include <graphtap.h>
#include <stdio.h>
#include <stdlib.h>

static const uint64_t shape[] = {8, 2};
static _Thread_local bool has_moved;

static int operand(graphtap_graph *graph, const char *name, enum graphtap_role role)
{
    return graphtap_add_operand(graph, name, role, "f32", shape, 2, 64);
}

static graphtap_graph *with_features(void)
{
    graphtap_graph *body = graphtap_graph_new("toy", "body"),
                   *graph = graphtap_graph_new("toy", "main");
    int from = operand(body, "from", GRAPHTAP_INPUT), to = operand(body, "to", GRAPHTAP_OUTPUT);
    graphtap_add_node(body, "NEG", NULL, "NPU", &from, 1, &to, 1);

    int x = operand(graph, "x", GRAPHTAP_INPUT),
        axis = graphtap_add_operand(graph, "axis", GRAPHTAP_CONSTANT, "i32", NULL, 0, 4);
    int left = operand(graph, "left", GRAPHTAP_TEMPORARY),
        right = operand(graph, "right", GRAPHTAP_OUTPUT);
    int weights = operand(graph, "weights", GRAPHTAP_CONSTANT),
        bias = operand(graph, "bias", GRAPHTAP_CONSTANT);
    int product = operand(graph, "product", GRAPHTAP_TEMPORARY);
    int callee =
        graphtap_add_operand(graph, "callee", GRAPHTAP_CONSTANT, NULL, NULL, 0, GRAPHTAP_UNKNOWN);
    int y = operand(graph, "y", GRAPHTAP_OUTPUT);
    operand(graph, "unused", GRAPHTAP_INPUT);
    graphtap_set_value(graph, axis, "1");
    graphtap_set_buffer(graph, weights, graphtap_add_buffer(graph, "mapped", "CPU", 4096), 128);
    graphtap_set_subgraph(graph, callee, body);
    graphtap_graph_free(body);
    graphtap_add_node(graph, "SPLIT", "halves", "CPU", (int[]){x, axis}, 2, (int[]){left, right},
                      2);
    graphtap_add_node(graph, "CONV", NULL, "NPU", (int[]){left, weights, GRAPHTAP_OMITTED, bias}, 4,
                      &product, 1);
    graphtap_add_node(graph, "CALL", NULL, NULL, (int[]){callee, product}, 2, &y, 1);
    return graph;
}

static graphtap_graph *with_hostile_texts(void)
{
    const char *text = "=1+1 \"q\" \\N <b>&amp; \n\x1b[31m \xff, é ]]> </script><img src=x> \\";
    graphtap_graph *graph = graphtap_graph_new(text, text);
    int x = graphtap_add_operand(graph, text, GRAPHTAP_INPUT, text, shape, 2, 64),
        y = operand(graph, text, GRAPHTAP_OUTPUT);
    graphtap_set_value(graph, x, text);
    graphtap_set_buffer(graph, x, graphtap_add_buffer(graph, text, text, 64), 0);
    graphtap_add_node(graph, text, text, text, &x, 1, &y, 1);
    return graph;
}

static graphtap_graph *with_mistakes(void)
{
    graphtap_graph *graph = graphtap_graph_new(NULL, NULL);
    int x = operand(graph, NULL, GRAPHTAP_INPUT), y = operand(graph, NULL, GRAPHTAP_OUTPUT),
        missing = 7;
    printf("%d", graphtap_add_node(graph, "A", NULL, NULL, &missing, 1, &y, 1));
    printf(" %d", graphtap_add_node(graph, NULL, NULL, NULL, &x, 1, &y, 1));
    printf(" %d", graphtap_add_node(graph, "A", NULL, NULL, &x, 1, &x, 1));
    printf(" %d", graphtap_add_node(graph, "A", NULL, NULL, &x, 1, &y, 1));
    printf(" %d", graphtap_add_node(graph, "B", NULL, NULL, &y, 1, &x, 1));
    printf(" %d", graphtap_add_operand(graph, NULL, GRAPHTAP_INPUT, NULL, shape,
                                       GRAPHTAP_DIMENSIONS_MAX + 1, 0));
    printf(" %d", graphtap_set_buffer(graph, x, 0, 0));
    printf(" %d", graphtap_set_subgraph(graph, x, graph));
    printf(" %d", graphtap_set_value(NULL, x, ""));
    graphtap_report_run(graph, 1, 1, NULL);
    printf(" %d %d\n", graphtap_set_value(graph, x, ""), graphtap_is_capturing());
    return graph;
}

static graphtap_graph *with_layers(size_t *nodes)
{
    static const char *const ops[] = {"NORM", "UP", "GATE", "DOWN", "ADD"};
    graphtap_graph *graph = graphtap_graph_new("toy", NULL);
    int tokens = operand(graph, NULL, GRAPHTAP_INPUT), x = operand(graph, NULL, GRAPHTAP_TEMPORARY);
    graphtap_add_node(graph, "EMBED", NULL, "CPU", &tokens, 1, &x, 1);
    for (long layer = 0; layer < scenario_number("layers", 10); layer++) {
        const char *device =
            layer == (has_moved ? 0 : scenario_number("moved", -1)) ? "NPU" : "CPU";
        int y = x;
        for (size_t i = 0; i < 5; i++) {
            int other = i == 4 ? x : operand(graph, NULL, GRAPHTAP_CONSTANT),
                z = operand(graph, NULL, GRAPHTAP_TEMPORARY);
            graphtap_add_node(graph, ops[i], NULL, device, (int[]){y, other}, 2, &z, 1);
            y = z;
            if (i == 2 && layer == scenario_number("odd", -1)) {
                y = operand(graph, NULL, GRAPHTAP_TEMPORARY);
                graphtap_add_node(graph, "CLAMP", NULL, device, &z, 1, &y, 1);
            }
        }
        x = y;
    }
    *nodes = 1 + (size_t)graphtap_add_node(graph, "HEAD", NULL, "CPU", &x, 1,
                                           (int[]){operand(graph, NULL, GRAPHTAP_OUTPUT)}, 1);
    return graph;
}

static graphtap_graph *describe(size_t *nodes)
{
    *nodes = 3;
    return scenario_is("graph", "features")   ? with_features()
           : scenario_is("graph", "hostile")  ? with_hostile_texts()
           : scenario_is("graph", "mistakes") ? with_mistakes()
                                              : with_layers(nodes);
}

/* A run of N tokens takes 1000 N ns on the CPU, and then 3000 N ns in two nodes on the NPU. */
static uint64_t report_shapes(long worker)
{
    uint64_t sizes[] = {8, 1, 2, 3, 1, 2, 0};
    int operands[4];
    graphtap_graph *graph = graphtap_graph_new("toy", "shapes");
    for (int i = 0; i < 4; i++)
        operands[i] = graphtap_add_operand(graph, NULL, i ? GRAPHTAP_TEMPORARY : GRAPHTAP_INPUT,
                                           "u8", sizes, 7, 0);
    for (int i = 0; i < 3; i++)
        graphtap_add_node(graph, i ? "CONV" : "PAD", NULL, i ? "NPU" : "CPU", &operands[i], 1,
                          &operands[i + 1], 1);
    for (long round = 0; round < scenario_number("rounds", 4); round++) {
        scenario_before_round(round);
        uint64_t tokens = sizes[6] = (uint64_t)round % 4 + 1;
        struct graphtap_shape shapes[4];
        for (int i = 0; i < 4; i++)
            shapes[i] = (struct graphtap_shape){
                .operand = operands[i], .shape = sizes, .dimensions = 7, .bytes = 96 * tokens};
        struct graphtap_run run = {.size = sizeof run,
                                   .start_ns = scenario_now_ns(),
                                   .time_ns = 4000 * tokens,
                                   .split_ns = (uint64_t[]){1000 * tokens, 3000 * tokens},
                                   .split_count = 2,
                                   .shapes = shapes,
                                   .shape_count = 4};
        /* A caller with an older header has a shorter struct. */
        if (scenario_number("short", 0))
            run.size = offsetof(struct graphtap_run, split_ns);
        if (graphtap_report(graph, &run) != 0)
            scenario_fail("graphtap_report", round);
        run.size = sizeof run;
        run.split_count = 3;
        if (graphtap_report(graph, &run) != -EINVAL)
            scenario_fail("a wrong number of splits", round);
    }
    graphtap_graph_free(graph);
    return (uint64_t)worker;
}

static uint64_t work(long worker)
{
    size_t nodes;
    graphtap_graph *graph = describe(&nodes);
    uint64_t *times = calloc(nodes, sizeof *times), all_ns = 0;
    for (size_t i = 0; times && i < nodes; i++)
        all_ns += times[i] = 1000 * (i % 1000 + 1);
    uint64_t start_ns = scenario_now_ns();
    for (long round = 0, rounds = scenario_number("rounds", 4); round < rounds; round++) {
        scenario_before_round(round);
        has_moved |= round == scenario_number("moves", -1);
        if (scenario_number("anew", 0)) {
            graphtap_graph_free(graph);
            graph = describe(&nodes);
        }
        graphtap_report_run(graph, start_ns + (uint64_t)round * all_ns,
                            round == scenario_number("slow", -1) ? 1000000000 : all_ns, times);
    }
    free(times);
    graphtap_graph_free(graph);
    return (uint64_t)worker;
}

int main(int argc, char **argv)
{
    scenario_init(argc, argv);
    scenario_run_workers(scenario_is("graph", "shapes") ? report_shapes : work);
    return scenario_end();
}
