#include "engine/import/api/description.h"

static const char *text_or_null(struct model *model, struct span text)
{
    return text.size ? model_text(model, text) : NULL;
}

void description_begin(struct model *model, struct description *description,
                       const struct record_api_graph *record)
{
    const char *runtime = text_or_null(model, record->runtime);
    bool is_taken = runtime && (strcmp(runtime, "ggml") == 0 || strcmp(runtime, "opencl") == 0);
    description->draft = heap_new(1, sizeof *description->draft);
    description->draft->runtime = runtime && !is_taken ? runtime : "other";
    description->draft->name = text_or_null(model, record->name);
}

void description_fini(struct description *description)
{
    graph_free(description->draft);
    free(description->buffers.items);
    free(description->touched.items);
    free(description->omissions.items);
    free(description->times.items);
}

/* Buffers of one name, device and size are one buffer, whichever graph describes them. */
static void add_buffer(struct model *model, struct description *description,
                       const struct record_api_buffer *record)
{
    uint64_t key = XXH3_64bits_withSeed(
        record->name.data, record->name.size,
        XXH3_64bits_withSeed(record->device.data, record->device.size, record->bytes));
    key = record->name.size ? key : hash_step(key, description->buffers.count);
    struct buffer buffer = buffer_blank(description->draft->runtime, key | 1, record->bytes);
    buffer.name = text_or_null(model, record->name);
    buffer.device_name = text_or_null(model, record->device);
    LIST_APPEND(description->buffers, buffer);
}

static void add_operand(struct model *model, struct description *description,
                        struct record_api_operand record)
{
    struct operand operand = operand_blank();
    operand.name = text_or_null(model, record.name);
    operand.type = text_or_null(model, record.type);
    operand.role = record.role < ROLE_OMITTED ? (enum role)record.role : ROLE_TEMPORARY;
    operand.bytes = record.bytes;
    for (struct row_api_operand_shape row;
         operand.dimensions < SHAPE_DIMENSIONS && row_api_operand_shape_next(&record.shape, &row);)
        operand.shape[operand.dimensions++] = row.elements;
    LIST_APPEND(description->draft->operands, operand);
    LIST_APPEND(description->touched, false);
}

static uint64_t device_for(struct model *model, const struct graph *graph, struct span name)
{
    if (!name.size)
        return ABSENT;
    const char *text = model_text(model, name);
    return model_device_named(
        model, (struct device){graph->runtime, text, NULL,
                               strcmp(text, "CPU") == 0 ? DEVICE_KIND_CPU : DEVICE_KIND_UNKNOWN});
}

static void add_node(struct model *model, struct description *description,
                     struct record_api_node record)
{
    struct graph *graph = description->draft;
    struct node node = node_blank();
    node.op = model_text(model, record.op);
    node.name = text_or_null(model, record.name);
    node.device = device_for(model, graph, record.device);
    if (node.device != ABSENT &&
        (!graph->nodes.count || graph->nodes.items[graph->nodes.count - 1].device != node.device))
        LIST_APPEND(graph->splits, (struct split){.device = node.device, .wait_ns = ABSENT});
    node.split = node.device == ABSENT ? ABSENT : graph->splits.count - 1;

    for (struct row_api_node_inputs row; row_api_node_inputs_next(&record.inputs, &row);) {
        description->broken |= row.operand != ABSENT && row.operand >= graph->operands.count;
        if (row.operand < graph->operands.count)
            description->touched.items[row.operand] = true;
        else
            LIST_APPEND(description->omissions, graph->nodes.count);
        LIST_APPEND(node.inputs, row.operand);
    }
    for (struct row_api_node_outputs row;
         row_api_node_outputs_next(&record.outputs, &row) && !description->broken;) {
        description->broken =
            row.operand >= graph->operands.count || description->touched.items[row.operand];
        if (description->broken)
            break;
        description->touched.items[row.operand] = true;
        graph->operands.items[row.operand].producer = graph->nodes.count;
        LIST_APPEND(node.outputs, row.operand);
    }
    description->size += node.inputs.count + node.outputs.count;
    LIST_APPEND(graph->order, graph->nodes.count);
    LIST_APPEND(graph->nodes, node);
}

void description_take(struct model *model, struct description *description,
                      const struct record *record)
{
    description->size++;
    if (record->type == RECORD_API_BUFFER)
        add_buffer(model, description, &record->api_buffer);
    else if (record->type == RECORD_API_OPERAND)
        add_operand(model, description, record->api_operand);
    else
        add_node(model, description, record->api_node);
}

void description_take_detail(struct model *model, struct description *description,
                             const struct record_api_detail *detail, const struct graph *subgraph)
{
    description->broken |=
        detail->operand >= description->draft->operands.count ||
        (detail->buffer != ABSENT && detail->buffer >= description->buffers.count) ||
        (detail->subgraph != ABSENT && !subgraph);
    if (description->broken)
        return;
    struct operand *operand = &description->draft->operands.items[detail->operand];
    if (detail->buffer != ABSENT) {
        operand->home = description->buffers.items[detail->buffer];
        operand->offset = detail->offset;
    }
    if (detail->value.size)
        operand->value = model_text(model, detail->value);
    if (subgraph)
        operand->subgraph = subgraph->id;
}

/* Omitted operands come last, so that the others keep the program's numbers. */
bool description_end(struct description *description, const struct record_api_end *record)
{
    struct graph *graph = description->draft;
    if (record->nodes != graph->nodes.count || record->operands != graph->operands.count)
        return false;
    struct operand omitted = operand_blank();
    omitted.role = ROLE_OMITTED;
    EACH_ITEM (node, description->omissions) {
        EACH_ITEM (input, graph->nodes.items[*node].inputs) {
            if (*input == ABSENT) {
                *input = graph->operands.count;
                LIST_APPEND(graph->operands, omitted);
            }
        }
    }
    return true;
}
