/* The functions of graphtap.h by which a program describes its own graphs. A graphtap_graph is one
 * of lib/graph's descriptions. */
#include "lib/graph/description.h"
#include "lib/session.h"

static struct description *described(graphtap_graph *graph)
{
    return (struct description *)graph;
}

graphtap_graph *graphtap_graph_new(const char *runtime, const char *name)
{
    return (graphtap_graph *)description_new(
        (struct description_head){.runtime = RUNTIME_OTHER, .runtime_name = runtime, .name = name});
}

void graphtap_graph_free(graphtap_graph *graph)
{
    description_free(described(graph));
}

int graphtap_add_buffer(graphtap_graph *graph, const char *name, const char *device, uint64_t bytes)
{
    return description_add_buffer(described(graph), name, device, bytes);
}

int graphtap_add_operand(graphtap_graph *graph, const char *name, enum graphtap_role role,
                         const char *type, const uint64_t *shape, size_t dimensions, uint64_t bytes)
{
    return description_add_operand(described(graph),
                                   &(struct described_operand){.name = name,
                                                               .type = type,
                                                               .role = role,
                                                               .shape = shape,
                                                               .dimensions = dimensions,
                                                               .bytes = bytes,
                                                               .number = ABSENT});
}

int graphtap_set_buffer(graphtap_graph *graph, int operand, int buffer, uint64_t offset)
{
    return description_set_buffer(described(graph), operand, buffer, offset);
}

int graphtap_set_value(graphtap_graph *graph, int operand, const char *value)
{
    return description_set_value(described(graph), operand, value);
}

int graphtap_set_subgraph(graphtap_graph *graph, int operand, graphtap_graph *subgraph)
{
    return description_set_subgraph(described(graph), operand, described(subgraph));
}

int graphtap_add_node(graphtap_graph *graph, const char *op, const char *name, const char *device,
                      const int *inputs, size_t input_count, const int *outputs,
                      size_t output_count)
{
    return description_add_node(described(graph),
                                &(struct described_node){.op = op,
                                                         .name = name,
                                                         .device = device,
                                                         .inputs = inputs,
                                                         .outputs = outputs,
                                                         .input_count = input_count,
                                                         .output_count = output_count,
                                                         .number = ABSENT});
}

int graphtap_is_capturing(void)
{
    return session_epoch() && session_wants(RUNTIME_OTHER);
}

void graphtap_report_run(graphtap_graph *graph, uint64_t start_ns, uint64_t time_ns,
                         const uint64_t *node_ns)
{
    description_report(described(graph),
                       &(struct described_run){
                           .run = {.start_ns = start_ns, .time_ns = time_ns, .node_ns = node_ns}});
}

/* Members that the caller's header lacks are zero, and those that ours lacks are passed over. */
int graphtap_report(graphtap_graph *graph, const struct graphtap_run *run)
{
    struct described_run own = {0};
    if (!run || run->size < offsetof(struct graphtap_run, node_ns))
        return -EINVAL;
    memcpy(&own.run, run, run->size < sizeof own.run ? run->size : sizeof own.run);
    return graph && !description_fits_run(described(graph), &own.run)
               ? -EINVAL
               : description_report(described(graph), &own);
}
