/* It is not linked with the library, so that it can also run without it. */
#include "tests/support/acts/work.h"
#include "tests/support/scenario.h"

#include "lib/graphtap.h"

#pragma weak graphtap_graph_new
#pragma weak graphtap_add_node
#pragma weak graphtap_report_run

enum { NODES = 1000 };

static graphtap_graph *graph;

void work_prepare(void)
{
    graph = graphtap_graph_new ? graphtap_graph_new("acts", "nodes") : NULL;
    for (int i = 0; graph && i < NODES; i++)
        graphtap_add_node(graph, "ADD", NULL, "CPU", NULL, 0, NULL, 0);
}

void work_once(void)
{
    static const uint64_t node_ns[NODES];
    if (graph)
        graphtap_report_run(graph, scenario_now_ns(), 1, node_ns);
}
