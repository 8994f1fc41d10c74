#include "engine/import/api/description.h"

static void add_to_key(struct description *description, struct span bytes)
{
    description->key = XXH3_64bits_withSeed(bytes.data, bytes.size, hash_step(description->key, 0));
}

void description_begin(struct model *model, struct description *description,
                       const struct record_api_graph *record)
{
    const char *runtime = model_text_or_null(model, record->runtime);
    const struct runtime_traits *traits =
        runtime ? runtime_of_description(runtime, record->origin != API_ORIGIN_PROGRAM) : NULL;
    struct graph *draft = description->draft = graph_new(traits ? traits : &runtime_described);
    if (traits)
        draft->runtime = draft->phase = runtime;
    draft->is_nested = record->origin == API_ORIGIN_NESTED;
    if (record->origin != API_ORIGIN_PROGRAM)
        draft->phase = draft->is_nested ? "subgraph" : "inference";
    draft->model = model_text_or_null(model, record->model);
    draft->name = graph_copy_name(draft, record->name);
    description->shapes = shapes_new(0);
    add_to_key(description, record->runtime);
    add_to_key(description, record->name);
    if (record->origin != API_ORIGIN_PROGRAM) {
        description->key = hash_step(description->key, record->origin);
        add_to_key(description, record->model);
    }
}

static void add_number(struct numbers *numbers, size_t index, uint64_t number)
{
    if (number == ABSENT)
        return;
    while (numbers->count < index)
        LIST_APPEND(*numbers, ABSENT);
    LIST_APPEND(*numbers, number);
}

static void drop_draft(struct description *description)
{
    graph_free(description->draft);
    EACH_ITEM (subgraph, description->subgraphs)
        graph_entry_release(*subgraph);
    free(description->subgraphs.items);
    free(description->touched.items);
    free(description->omissions.items);
    free(description->buffer_devices.items);
    description->draft = NULL;
}

void description_fini(struct description *description)
{
    if (!description->entry)
        drop_draft(description);
    shapes_release(description->shapes);
    graph_entry_release(description->entry);
}

/* Buffers of one name, device and size are one buffer, whichever graph describes them. */
static void add_buffer(struct model *model, struct description *description,
                       const struct record_api_buffer *record)
{
    struct shapes *shapes = description->shapes;
    uint64_t key = XXH3_64bits_withSeed(
        record->name.data, record->name.size,
        XXH3_64bits_withSeed(record->device.data, record->device.size, record->bytes));
    key = record->name.size ? key : hash_step(key, shapes->buffers.count);
    LIST_APPEND(shapes->buffers,
                buffer_new(description->draft->runtime, key | 1, record->name, record->bytes));
    LIST_APPEND(description->buffer_devices, model_text(model, record->device));
    add_to_key(description, record->name);
    add_to_key(description, record->device);
}

static void set_extent(struct shapes *shapes, size_t operand, struct span rows, uint64_t bytes)
{
    uint64_t dimensions[RANK_MAX];
    size_t rank = 0;
    for (struct row_api_operand_shape row;
         rank < RANK_MAX && row_api_operand_shape_next(&rows, &row);)
        dimensions[rank++] = row.elements;
    shapes_set(shapes, operand, dimensions, rank, NULL, 0);
    shapes->extents.items[operand].bytes = bytes;
}

/* Other weights make another model, but other sizes of the rest only another run. */
static void add_operand(struct model *model, struct description *description,
                        const struct record_api_operand *record)
{
    struct graph *draft = description->draft;
    struct operand operand = OPERAND_BLANK;
    operand.name = graph_copy_name(draft, record->name);
    operand.type = model_text_or_null(model, record->type);
    operand.role = record->role < ROLE_OMITTED ? (enum role)record->role : ROLE_TEMPORARY;
    shapes_add_operands(description->shapes, 1);
    set_extent(description->shapes, draft->operands.count, record->shape, record->bytes);
    add_number(&draft->operand_numbers, draft->operands.count, record->number);
    LIST_APPEND(draft->operands, operand);
    LIST_APPEND(description->touched, false);
    add_to_key(description, record->name);
    add_to_key(description, record->type);
    description->key = hash_step(description->key, operand.role);
    if (operand.role == ROLE_CONSTANT) {
        add_to_key(description, record->shape);
        description->key = hash_step(description->key, record->bytes);
    }
}

static struct index_list take_inputs(struct description *description, struct span rows,
                                     struct numbers *list)
{
    struct graph *draft = description->draft;
    list->count = 0;
    for (struct row_api_node_inputs row; row_api_node_inputs_next(&rows, &row);) {
        description->broken |= row.operand != ABSENT && row.operand >= draft->operands.count;
        if (row.operand < draft->operands.count)
            description->touched.items[row.operand] = true;
        else
            LIST_APPEND(description->omissions, draft->nodes.count);
        LIST_APPEND(*list, row.operand);
    }
    return graph_copy_list(draft, list->items, list->count);
}

static struct index_list take_outputs(struct description *description, struct span rows,
                                      struct numbers *list)
{
    struct graph *draft = description->draft;
    list->count = 0;
    for (struct row_api_node_outputs row; row_api_node_outputs_next(&rows, &row);) {
        description->broken |=
            row.operand >= draft->operands.count || description->touched.items[row.operand];
        if (description->broken)
            break;
        description->touched.items[row.operand] = true;
        draft->operands.items[row.operand].producer = draft->nodes.count;
        LIST_APPEND(*list, row.operand);
    }
    return graph_copy_list(draft, list->items, list->count);
}

static void add_node(struct import *import, struct description *description,
                     const struct record_api_node *record)
{
    struct graph *draft = description->draft;
    struct numbers list = {0};
    struct node node = NODE_BLANK;
    node.op = model_text(import->model, record->op);
    node.name = graph_copy_name(draft, record->name);
    node.device = import_device_named(import, draft->traits, draft->runtime, record->device);
    node.inputs = take_inputs(description, record->inputs, &list);
    node.outputs = take_outputs(description, record->outputs, &list);
    free(list.items);
    add_number(&draft->node_numbers, draft->nodes.count, record->number);
    graph_append_node(draft, node);
}

void description_take(struct import *import, struct description *description,
                      const struct record *record, struct span body)
{
    description->key = hash_step(description->key, record->type);
    if (record->type == RECORD_API_BUFFER) {
        add_buffer(import->model, description, &record->api_buffer);
    } else if (record->type == RECORD_API_OPERAND) {
        add_operand(import->model, description, &record->api_operand);
    } else if (record->type == RECORD_API_KERNEL) {
        struct graph *draft = description->draft;
        description->broken |= !draft->splits.count;
        LIST_APPEND(
            draft->kernels,
            (struct split_kernel){.split = draft->splits.count - 1,
                                  .name = model_text(import->model, record->api_kernel.name)});
        add_to_key(description, record->api_kernel.name);
    } else {
        add_node(import, description, &record->api_node);
        add_to_key(description, body);
    }
}

void description_take_detail(struct description *description,
                             const struct record_api_detail *detail, struct graph_entry *subgraph)
{
    struct shapes *shapes = description->shapes;
    description->broken |= detail->operand >= description->draft->operands.count ||
                           (detail->buffer != ABSENT && detail->buffer >= shapes->buffers.count) ||
                           (detail->subgraph != ABSENT && !subgraph);
    if (description->broken)
        return;
    struct operand *operand = &description->draft->operands.items[detail->operand];
    if (detail->buffer != ABSENT) {
        shapes->extents.items[detail->operand].buffer = shapes->buffers.items[detail->buffer];
        shapes->extents.items[detail->operand].offset = detail->offset;
    }
    if (detail->value.size)
        operand->value = graph_copy_name(description->draft, detail->value);
    if (subgraph) {
        operand->subgraph = subgraph->graph;
        graph_entry_hold(subgraph);
        LIST_APPEND(description->subgraphs, subgraph);
    }
    description->key = hash_step(hash_step(description->key, detail->operand), detail->buffer);
    description->key = hash_step(description->key, subgraph ? subgraph->key : 0);
    add_to_key(description, detail->value);
}

/* They come last, so that the others keep the program's numbers. */
static void add_omitted_operands(struct description *description)
{
    struct graph *draft = description->draft;
    struct operand omitted = OPERAND_BLANK;
    omitted.role = ROLE_OMITTED;
    EACH_ITEM (node, description->omissions) {
        EACH_ITEM (input, draft->nodes.items[*node].inputs) {
            if (*input == ABSENT) {
                *(uint64_t *)input = draft->operands.count;
                LIST_APPEND(draft->operands, omitted);
                shapes_add_operands(description->shapes, 1);
            }
        }
    }
}

/* These runtimes give a node to the CPU only if the device has refused it. */
static void mark_refused(const struct model *model, const struct graph *draft,
                         struct shapes *shapes)
{
    bool offloads = false;
    EACH_ITEM (split, draft->splits)
        offloads |= model_is_offload_device(model, split->device);
    for (size_t i = 0; offloads && i < draft->nodes.count; i++) {
        const struct node *node = &draft->nodes.items[i];
        bool is_refused = !model_is_offload_device(model, node->device) &&
                          !(runtime_op_traits(draft->traits, node->op) & OP_HOLDS_GRAPHS);
        LIST_APPEND(shapes->plans, (struct node_plan){.tasks = ABSENT,
                                                      .fallback = is_refused ? FALLBACK_UNSUPPORTED
                                                                             : FALLBACK_NONE});
    }
}

/* Only a forged collision of hashes fails this. */
static bool fits(const struct graph *graph, const struct graph *draft)
{
    return graph->traits == draft->traits && graph->nodes.count == draft->nodes.count &&
           graph->operands.count == draft->operands.count &&
           graph->kernels.count == draft->kernels.count;
}

void description_end(struct import *import, struct description *description,
                     const struct record_api_end *record)
{
    struct graph *draft = description->draft;
    struct shapes *shapes = description->shapes;
    description->broken =
        record->nodes != draft->nodes.count || record->operands != draft->operands.count;
    if (description->broken)
        return;
    add_omitted_operands(description);
    mark_refused(import->model, draft, shapes);
    for (size_t i = 0; i < shapes->buffers.count; i++)
        shapes->buffers.items[i]->device =
            import_device_named(import, draft->traits, draft->runtime,
                                span_of_text(description->buffer_devices.items[i], SIZE_MAX));
    for (size_t i = 0; i < draft->operands.count; i++)
        if (draft->operands.items[i].producer != ABSENT)
            shapes->size += zero_if_absent(shapes->extents.items[i].bytes);

    description->entry = graph_store_hold(&import->model->graphs, description->key);
    if (description->entry->graph) {
        description->broken = !fits(description->entry->graph, draft);
    } else {
        draft->shapes = shapes_keep(shapes);
        description->draft = NULL;
        graph_store_define(description->entry, draft);
    }
    drop_draft(description);
}

void description_set_shape(struct description *description, const struct record_api_shape *record)
{
    const struct graph *graph = description->entry->graph;
    if (record->operand >= graph->operands.count)
        return;
    struct shapes *shapes = shapes_edit(&description->shapes);
    if (graph->operands.items[record->operand].producer != ABSENT)
        shapes->size += zero_if_absent(record->bytes) -
                        zero_if_absent(shapes->extents.items[record->operand].bytes);
    set_extent(shapes, record->operand, record->shape, record->bytes);
}
