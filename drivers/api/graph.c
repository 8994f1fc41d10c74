/* The description of a graph, encoded as it is given. */
#include "drivers/api/graph.h"

#include "lib/rings.h"

enum { DEPTH_MAX = 32, COUNT_MAX = 1 << 24 };

static struct span text(const char *characters)
{
    return span_of_text(characters, API_TEXT_MAX);
}

graphtap_graph *graphtap_graph_new(const char *runtime, const char *name)
{
    static _Atomic uint64_t count;
    graphtap_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return NULL;
    graph->number = atomic_fetch_add(&count, 1);
    atomic_init(&graph->references, 1);
    STAGE_RECORD(&graph->definition, api_graph, graph->number, text(runtime), text(name));
    return graph;
}

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it
void graphtap_graph_free(graphtap_graph *graph)
{
    if (!graph || atomic_fetch_sub(&graph->references, 1) != 1)
        return;
    uint8_t bytes[32];
    rings_publish(graph->epoch,
                  span_between(bytes, record_api_forget_put(
                                          bytes, &(struct record_api_forget){graph->number})));
    for (size_t i = 0; i < graph->subgraphs.count; i++)
        graphtap_graph_free(graph->subgraphs.items[i]);
    free(graph->subgraphs.items);
    free(graph->operands.items);
    free(graph->definition.bytes.items);
    free(graph);
}

static int check_open(graphtap_graph *graph)
{
    if (!graph || graph->definition.failed)
        return -ENOMEM;
    return atomic_load(&graph->fixed) ? -EBUSY : 0;
}

static bool is_operand(const graphtap_graph *graph, int operand)
{
    return operand >= 0 && (size_t)operand < graph->operands.count;
}

static int check_operand(graphtap_graph *graph, int operand)
{
    int result = check_open(graph);
    return result < 0 || is_operand(graph, operand) ? result : -EINVAL;
}

static int outcome(const graphtap_graph *graph, size_t number)
{
    return graph->definition.failed ? -ENOMEM : (int)number;
}

int graphtap_add_buffer(graphtap_graph *graph, const char *name, const char *device, uint64_t bytes)
{
    int result = check_open(graph);
    if (result < 0 || graph->buffers == COUNT_MAX)
        return result < 0 ? result : -EINVAL;
    STAGE_RECORD(&graph->definition, api_buffer, graph->number, text(name), text(device), bytes);
    return outcome(graph, graph->buffers++);
}

int graphtap_add_operand(graphtap_graph *graph, const char *name, enum graphtap_role role,
                         const char *type, const uint64_t *shape, size_t dimensions, uint64_t bytes)
{
    int result = check_open(graph);
    if (result < 0)
        return result;
    if ((unsigned)role > GRAPHTAP_STATE || dimensions > API_DIMENSIONS || (dimensions && !shape) ||
        graph->operands.count == COUNT_MAX)
        return -EINVAL;
    uint8_t rows[API_DIMENSIONS * ROW_API_OPERAND_SHAPE_MAX], *end = rows;
    for (size_t i = 0; i < dimensions; i++)
        end = row_api_operand_shape_put(end, &(struct row_api_operand_shape){shape[i]});
    STAGE_RECORD(&graph->definition, api_operand, graph->number, text(name), role, text(type),
                 span_between(rows, end), bytes);
    graph->definition.failed |= !ARRAY_PUSH(graph->operands, OPERAND_UNTOUCHED);
    return outcome(graph, graph->operands.count - 1);
}

int graphtap_set_buffer(graphtap_graph *graph, int operand, int buffer, uint64_t offset)
{
    int result = check_operand(graph, operand);
    if (result < 0 || buffer < 0 || (size_t)buffer >= graph->buffers)
        return result < 0 ? result : -EINVAL;
    STAGE_RECORD(&graph->definition, api_detail, graph->number, (uint64_t)operand, (uint64_t)buffer,
                 offset, .subgraph = ABSENT);
    return outcome(graph, 0);
}

int graphtap_set_value(graphtap_graph *graph, int operand, const char *value)
{
    int result = check_operand(graph, operand);
    if (result < 0)
        return result;
    STAGE_RECORD(&graph->definition, api_detail, graph->number, (uint64_t)operand, ABSENT, ABSENT,
                 text(value), ABSENT);
    return outcome(graph, 0);
}

/* Since the other is fixed first, references form no cycle. */
int graphtap_set_subgraph(graphtap_graph *graph, int operand, graphtap_graph *subgraph)
{
    int result = check_operand(graph, operand);
    if (result < 0 || subgraph == graph || (subgraph && subgraph->depth == DEPTH_MAX))
        return result < 0 ? result : -EINVAL;
    if (!subgraph || !graph_fix(subgraph) || !ARRAY_PUSH(graph->subgraphs, subgraph))
        return -ENOMEM;
    atomic_fetch_add(&subgraph->references, 1);
    graph->depth = subgraph->depth + 1 > graph->depth ? subgraph->depth + 1 : graph->depth;
    STAGE_RECORD(&graph->definition, api_detail, graph->number, (uint64_t)operand, ABSENT, ABSENT,
                 .subgraph = subgraph->number);
    return outcome(graph, 0);
}

static bool is_among(int operand, const int *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (operands[i] == operand)
            return true;
    return false;
}

static bool are_valid(const graphtap_graph *graph, const int *inputs, size_t input_count,
                      const int *outputs, size_t output_count)
{
    if (input_count > API_OPERANDS_OF_A_NODE_MAX || output_count > API_OPERANDS_OF_A_NODE_MAX ||
        (input_count && !inputs) || (output_count && !outputs))
        return false;
    for (size_t i = 0; i < input_count; i++)
        if (inputs[i] != GRAPHTAP_OMITTED && !is_operand(graph, inputs[i]))
            return false;
    for (size_t i = 0; i < output_count; i++)
        if (!is_operand(graph, outputs[i]) ||
            graph->operands.items[outputs[i]] != OPERAND_UNTOUCHED ||
            is_among(outputs[i], inputs, input_count) || is_among(outputs[i], outputs, i))
            return false;
    return true;
}

/* An operand's number takes at most 4 bytes. */
static struct span list(graphtap_graph *graph, const int *operands, size_t count, uint8_t *rows)
{
    uint8_t *end = rows;
    for (size_t i = 0; i < count; i++) {
        end = wire_put_maybe(end, operands[i] < 0 ? ABSENT : (uint64_t)operands[i]);
        if (operands[i] >= 0)
            graph->operands.items[operands[i]] = OPERAND_TOUCHED;
    }
    return span_between(rows, end);
}

int graphtap_add_node(graphtap_graph *graph, const char *op, const char *name, const char *device,
                      const int *inputs, size_t input_count, const int *outputs,
                      size_t output_count)
{
    int result = check_open(graph);
    if (result < 0)
        return result;
    if (!op || graph->nodes == COUNT_MAX ||
        !are_valid(graph, inputs, input_count, outputs, output_count))
        return -EINVAL;
    uint8_t read[4 * API_OPERANDS_OF_A_NODE_MAX], written[4 * API_OPERANDS_OF_A_NODE_MAX];
    STAGE_RECORD(&graph->definition, api_node, graph->number, text(op), text(name), text(device),
                 list(graph, inputs, input_count, read),
                 list(graph, outputs, output_count, written));
    return outcome(graph, graph->nodes++);
}

bool graph_fix(graphtap_graph *graph)
{
    lock_take(&graph->lock);
    if (!atomic_exchange(&graph->fixed, true))
        STAGE_RECORD(&graph->definition, api_end, graph->number, graph->nodes,
                     graph->operands.count);
    bool whole = !graph->definition.failed;
    lock_release(&graph->lock);
    return whole;
}
