#include "lib/graph/description.h"

#include <xxhash.h>

enum { DEPTH_MAX = 32, COUNT_MAX = 1 << 24 };

static struct span text(const char *characters)
{
    return span_of_text(characters, DESCRIPTION_TEXT_MAX);
}

struct description *description_new(struct description_head head)
{
    static _Atomic uint64_t count;
    struct description *graph = calloc(1, sizeof *graph);
    if (!graph)
        return NULL;
    graph->number = atomic_fetch_add(&count, 1);
    graph->runtime = head.runtime;
    atomic_init(&graph->references, 1);
    STAGE_RECORD(&graph->definition.records, api_graph, graph->number, text(head.runtime_name),
                 text(head.name), head.origin, text(head.model));
    return graph;
}

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it
void description_free(struct description *graph)
{
    if (!graph || atomic_fetch_sub(&graph->references, 1) != 1)
        return;
    uint8_t bytes[32];
    rings_publish(graph->definition.epoch,
                  span_between(bytes, record_api_forget_put(
                                          bytes, &(struct record_api_forget){graph->number})));
    for (size_t i = 0; i < graph->subgraphs.count; i++)
        description_free(graph->subgraphs.items[i]);
    free(graph->subgraphs.items);
    free(graph->operand_is_used.items);
    stage_fini(&graph->definition.records);
    if (lock_take(&graph->lock)) { /* else a thread of the parent's may have been growing them */
        free(graph->sent_shapes.hashes.items);
        stage_fini(&graph->stage);
    }
    free(graph);
}

static int check_open(struct description *graph)
{
    if (!graph || graph->definition.records.failed)
        return -ENOMEM;
    return atomic_load(&graph->is_fixed) ? -EBUSY : 0;
}

static int check_operand(struct description *graph, int operand)
{
    int result = check_open(graph);
    return result < 0 || description_is_operand(graph, operand) ? result : -EINVAL;
}

static int outcome(const struct description *graph, size_t number)
{
    return graph->definition.records.failed ? -ENOMEM : (int)number;
}

int description_add_buffer(struct description *graph, const char *name, const char *device,
                           uint64_t bytes)
{
    int result = check_open(graph);
    if (result < 0 || graph->buffers == COUNT_MAX)
        return result < 0 ? result : -EINVAL;
    STAGE_RECORD(&graph->definition.records, api_buffer, graph->number, text(name), text(device),
                 bytes);
    return outcome(graph, graph->buffers++);
}

struct span description_encode_shape(const uint64_t *shape, size_t dimensions, uint8_t *rows)
{
    uint8_t *end = rows;
    for (size_t i = 0; i < dimensions; i++)
        end = row_api_operand_shape_put(end, &(struct row_api_operand_shape){shape[i]});
    return span_between(rows, end);
}

int description_add_operand(struct description *graph, const struct described_operand *operand)
{
    int result = check_open(graph);
    if (result < 0)
        return result;
    if ((unsigned)operand->role > GRAPHTAP_STATE ||
        !description_is_shape(operand->shape, operand->dimensions) ||
        graph->operand_is_used.count == COUNT_MAX)
        return -EINVAL;
    uint8_t rows[SHAPE_BYTES_MAX];
    STAGE_RECORD(&graph->definition.records, api_operand, graph->number, text(operand->name),
                 operand->role, text(operand->type),
                 description_encode_shape(operand->shape, operand->dimensions, rows),
                 operand->bytes, operand->number);
    graph->definition.records.failed |= !ARRAY_PUSH(graph->operand_is_used, false);
    return outcome(graph, graph->operand_is_used.count - 1);
}

int description_set_buffer(struct description *graph, int operand, int buffer, uint64_t offset)
{
    int result = check_operand(graph, operand);
    if (result < 0 || buffer < 0 || (size_t)buffer >= graph->buffers)
        return result < 0 ? result : -EINVAL;
    STAGE_RECORD(&graph->definition.records, api_detail, graph->number, (uint64_t)operand,
                 (uint64_t)buffer, offset, .subgraph = ABSENT);
    return outcome(graph, 0);
}

int description_set_value(struct description *graph, int operand, const char *value)
{
    int result = check_operand(graph, operand);
    if (result < 0)
        return result;
    STAGE_RECORD(&graph->definition.records, api_detail, graph->number, (uint64_t)operand, ABSENT,
                 ABSENT, text(value), ABSENT);
    return outcome(graph, 0);
}

/* Since the other is fixed first, references form no cycle. */
int description_set_subgraph(struct description *graph, int operand, struct description *subgraph)
{
    int result = check_operand(graph, operand);
    if (result < 0 || subgraph == graph || (subgraph && subgraph->depth == DEPTH_MAX))
        return result < 0 ? result : -EINVAL;
    if (!subgraph || !description_fix(subgraph) || !ARRAY_PUSH(graph->subgraphs, subgraph))
        return -ENOMEM;
    atomic_fetch_add(&subgraph->references, 1);
    graph->depth = subgraph->depth + 1 > graph->depth ? subgraph->depth + 1 : graph->depth;
    STAGE_RECORD(&graph->definition.records, api_detail, graph->number, (uint64_t)operand, ABSENT,
                 ABSENT, .subgraph = subgraph->number);
    return outcome(graph, 0);
}

static bool is_among(int operand, const int *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (operands[i] == operand)
            return true;
    return false;
}

static bool are_valid(const struct description *graph, const int *inputs, size_t input_count,
                      const int *outputs, size_t output_count)
{
    if (input_count > DESCRIPTION_OPERANDS_OF_A_NODE_MAX ||
        output_count > DESCRIPTION_OPERANDS_OF_A_NODE_MAX || (input_count && !inputs) ||
        (output_count && !outputs))
        return false;
    for (size_t i = 0; i < input_count; i++)
        if (inputs[i] != GRAPHTAP_OMITTED && !description_is_operand(graph, inputs[i]))
            return false;
    for (size_t i = 0; i < output_count; i++)
        if (!description_is_operand(graph, outputs[i]) ||
            graph->operand_is_used.items[outputs[i]] || is_among(outputs[i], inputs, input_count) ||
            is_among(outputs[i], outputs, i))
            return false;
    return true;
}

static struct span list(struct description *graph, const int *operands, size_t count, uint8_t *rows)
{
    uint8_t *end = rows;
    for (size_t i = 0; i < count; i++) {
        end = wire_put_maybe(end, operands[i] < 0 ? ABSENT : (uint64_t)operands[i]);
        if (operands[i] >= 0)
            graph->operand_is_used.items[operands[i]] = true;
    }
    return span_between(rows, end);
}

int description_add_node(struct description *graph, const struct described_node *node)
{
    int result = check_open(graph);
    if (result < 0)
        return result;
    if (!node->op || graph->nodes == COUNT_MAX ||
        !are_valid(graph, node->inputs, node->input_count, node->outputs, node->output_count))
        return -EINVAL;
    uint8_t *read = stage_rows(&graph->definition.records,
                               (node->input_count + node->output_count + 1) * WIRE_NUMBER_MAX);
    if (!read)
        return -ENOMEM;
    uint8_t *written = read + node->input_count * WIRE_NUMBER_MAX;
    struct span device = text(node->device);
    STAGE_RECORD(&graph->definition.records, api_node, graph->number, text(node->op),
                 text(node->name), device, list(graph, node->inputs, node->input_count, read),
                 list(graph, node->outputs, node->output_count, written), node->number);
    uint64_t hash = device.size ? XXH3_64bits(device.data, device.size) | 1 : 0;
    graph->splits += hash && hash != graph->last_device;
    graph->last_device = hash;
    return outcome(graph, graph->nodes++);
}

int description_add_kernel(struct description *graph, const char *name)
{
    int result = check_open(graph);
    if (result < 0 || !graph->last_device || graph->kernels == COUNT_MAX)
        return result < 0 ? result : -EINVAL;
    STAGE_RECORD(&graph->definition.records, api_kernel, graph->number, text(name));
    return outcome(graph, graph->kernels++);
}

bool description_fix(struct description *graph)
{
    /* Pairs with the store below. */
    if (!atomic_load_explicit(&graph->is_fixed, memory_order_acquire)) {
        lock_take(&lock_against_fork);
        if (!atomic_load(&graph->is_fixed))
            STAGE_RECORD(&graph->definition.records, api_end, graph->number, graph->nodes,
                         graph->operand_is_used.count);
        atomic_store(&graph->is_fixed, true);
        lock_release(&lock_against_fork);
    }
    return !graph->definition.records.failed;
}
