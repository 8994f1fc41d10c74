/* A tiny runtime of its own that tells graphtap about its graph: it scales a vector, and sums it.
 */
#include <graphtap.h>
#include <stdio.h>
#include <time.h>

enum { ELEMENTS = 4096, RUNS = 100 };

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static graphtap_graph *describe(void)
{
    const uint64_t shape[] = {ELEMENTS}, bytes = ELEMENTS * sizeof(float);
    graphtap_graph *graph = graphtap_graph_new("example", "scaled sum");
    int x = graphtap_add_operand(graph, "x", GRAPHTAP_INPUT, "f32", shape, 1, bytes);
    int factor =
        graphtap_add_operand(graph, "factor", GRAPHTAP_CONSTANT, "f32", NULL, 0, sizeof(float));
    int scaled = graphtap_add_operand(graph, "scaled", GRAPHTAP_TEMPORARY, "f32", shape, 1, bytes);
    int sum = graphtap_add_operand(graph, "sum", GRAPHTAP_OUTPUT, "f32", NULL, 0, sizeof(float));
    graphtap_set_value(graph, factor, "0.5");
    graphtap_set_buffer(graph, scaled, graphtap_add_buffer(graph, "scratch", "CPU", bytes), 0);
    graphtap_add_node(graph, "SCALE", NULL, "CPU", (int[]){x, factor}, 2, &scaled, 1);
    graphtap_add_node(graph, "SUM", NULL, "CPU", &scaled, 1, &sum, 1);
    return graph;
}

int main(void)
{
    static float scratch[ELEMENTS];
    graphtap_graph *graph = describe();
    float sum = 0;
    for (int run = 0; run < RUNS; run++) {
        uint64_t start_ns = now_ns();
        for (int i = 0; i < ELEMENTS; i++)
            scratch[i] = 0.5F * (float)(i + run);
        uint64_t scaled_ns = now_ns();
        sum = 0;
        for (int i = 0; i < ELEMENTS; i++)
            sum += scratch[i];
        uint64_t end_ns = now_ns();
        graphtap_report_run(graph, start_ns, end_ns - start_ns,
                            (uint64_t[]){scaled_ns - start_ns, end_ns - scaled_ns});
    }
    graphtap_graph_free(graph);
    printf("%g\n", sum);
    return 0;
}
