/* Makes a graph of a family: its nodes, the scheduler's copies, and operands with their roles. */
#include "engine/base/scope.h"
#include "engine/import/ggml/family.h"

static const uint64_t *sources_of(const struct family *family, const struct tensor *tensor)
{
    return tensor->source_count ? family->sources.items + tensor->first_source : NULL;
}

static size_t first_node_after(const struct family *family, size_t copy)
{
    uint64_t split = family->copies.items[copy].split;
    return split < family->splits.count ? family->splits.items[split].first : family->claimed.nodes;
}

static int compare_copies(const void *left, const void *right, void *family)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    size_t a_node = first_node_after(family, a), b_node = first_node_after(family, b);
    return a_node != b_node ? order_of(a_node, b_node) : order_of(a, b);
}

/* Calls `visit` with each node's index in the graph, copies before the split that needs them. */
static void each_in_order(const struct family *family, void (*visit)(size_t node, void *data),
                          void *data)
{
    AUTO_FREE size_t *copies = heap_new(family->copies.count, sizeof *copies);
    for (size_t i = 0; i < family->copies.count; i++)
        copies[i] = i;
    qsort_r(copies, family->copies.count, sizeof *copies, compare_copies, (void *)family);

    size_t next = 0;
    for (size_t node = 0; node <= family->claimed.nodes; node++) {
        for (; next < family->copies.count && first_node_after(family, copies[next]) <= node;
             next++)
            visit(family->claimed.nodes + copies[next], data);
        if (node < family->claimed.nodes)
            visit(node, data);
    }
}

struct numbering {
    struct family *family;
    uint64_t next;
};

static void number_tensor(struct numbering *numbering, uint64_t index)
{
    if (index != ABSENT && numbering->family->tensors.items[index].operand == ABSENT)
        numbering->family->tensors.items[index].operand = numbering->next++;
}

static void number_node(size_t node, void *data)
{
    struct numbering *numbering = data;
    const struct family *family = numbering->family;
    if (node >= family->claimed.nodes) {
        number_tensor(numbering, family->copies.items[node - family->claimed.nodes].source);
        number_tensor(numbering, family->copies.items[node - family->claimed.nodes].target);
        return;
    }
    const struct tensor *tensor = &family->tensors.items[node];
    for (size_t i = 0; i < tensor->source_count; i++)
        number_tensor(numbering, sources_of(family, tensor)[i]);
    number_tensor(numbering, node);
}

void family_number_operands(struct family *family)
{
    struct numbering numbering = {.family = family};
    each_in_order(family, number_node, &numbering);
    for (size_t i = 0; i < family->tensors.count; i++)
        number_tensor(&numbering, i);
    family->operand_count = family->tensors.count;
    EACH_ITEM (source, family->sources)
        family->operand_count += *source == ABSENT;
}

static uint64_t input_for(struct graph *graph, const struct family *family, uint64_t source)
{
    if (source != ABSENT)
        return family->tensors.items[source].operand;
    LIST_APPEND(graph->operands, OPERAND_BLANK);
    graph->operands.items[graph->operands.count - 1].role = ROLE_OMITTED;
    return graph->operands.count - 1;
}

static void add_node(struct graph *graph, struct node node, const struct tensor *result)
{
    node.name = graph->operands.items[result->operand].name;
    node.outputs = graph_copy_list(graph, &result->operand, 1);
    graph->operands.items[result->operand].producer = graph->nodes.count;
    LIST_APPEND(graph->nodes, node);
}

static void add_nodes(struct graph *graph, const struct family *family)
{
    struct numbers inputs = {0};
    for (size_t i = 0; i < family->claimed.nodes; i++) {
        const struct tensor *tensor = &family->tensors.items[i];
        struct node node = NODE_BLANK;
        node.kind = tensor->is_view ? NODE_VIEW : NODE_COMPUTE;
        node.op = tensor->op;
        node.unselected = tensor->is_unselected;
        node.hinted = tensor->is_hinted;
        inputs.count = 0;
        for (size_t k = 0; k < tensor->source_count; k++)
            LIST_APPEND(inputs, input_for(graph, family, sources_of(family, tensor)[k]));
        node.inputs = graph_copy_list(graph, inputs.items, inputs.count);
        add_node(graph, node, tensor);
    }
    free(inputs.items);
}

/* A node's device is its split's, not its buffer's: BLAS works in the CPU's buffers. */
static void add_splits_and_copies(struct graph *graph, const struct family *family)
{
    EACH_ITEM (split, family->splits) {
        for (size_t i = split->first; i < split->first + split->count; i++) {
            graph->nodes.items[i].split = graph->splits.count;
            graph->nodes.items[i].device = split->device;
        }
        LIST_APPEND(
            graph->splits,
            (struct split){.device = split->device, .first = split->first, .count = split->count});
    }
    EACH_ITEM (copy, family->copies) {
        struct node node = NODE_BLANK;
        node.kind = NODE_COPY;
        node.op = "COPY";
        node.inserted = true;
        if (copy->split < family->splits.count) {
            node.split = copy->split;
            node.device = family->splits.items[copy->split].device;
        }
        if (copy->source != ABSENT)
            node.inputs = graph_copy_list(graph, &family->tensors.items[copy->source].operand, 1);
        add_node(graph, node, &family->tensors.items[copy->target]);
    }
}

static struct operand *operand_of(const struct graph *graph, const struct family *family,
                                  uint64_t tensor)
{
    return &graph->operands.items[family->tensors.items[tensor].operand];
}

/* State is a leaf that the graph writes into, and whatever shares its memory. */
static void find_state(const struct graph *graph, const struct family *family)
{
    for (size_t i = 0; i < family->claimed.nodes; i++) {
        uint64_t storage = family->tensors.items[i].storage;
        if (!family->tensors.items[i].is_view && storage != ABSENT &&
            !family->tensors.items[storage].is_input &&
            operand_of(graph, family, storage)->producer == ABSENT)
            operand_of(graph, family, storage)->role = ROLE_STATE;
    }
    for (size_t i = 0; i < family->tensors.count; i++) {
        uint64_t storage = family->tensors.items[i].storage;
        if (storage != ABSENT && operand_of(graph, family, storage)->role == ROLE_STATE)
            operand_of(graph, family, i)->role = ROLE_STATE;
    }
}

/* In a program that marks no inputs, every leaf is one unless its buffer says otherwise. */
static enum role leaf_role(const struct family *family, const struct tensor *tensor,
                           bool marks_inputs)
{
    const struct buffer *buffer = family->shapes->extents.items[tensor->operand].buffer;
    if (buffer && buffer->use == BUFFER_USE_WEIGHTS)
        return ROLE_CONSTANT;
    return tensor->is_input || !marks_inputs || (buffer && buffer->use == BUFFER_USE_COMPUTE)
               ? ROLE_INPUT
               : ROLE_CONSTANT;
}

static void assign_roles(const struct graph *graph, const struct family *family)
{
    AUTO_FREE bool *is_read = heap_new(graph->operands.count, sizeof *is_read);
    bool marks_inputs = false;
    EACH_ITEM (node, graph->nodes)
        EACH_ITEM (input, node->inputs)
            is_read[*input] = true;
    EACH_ITEM (tensor, family->tensors)
        marks_inputs |= tensor->is_input;

    find_state(graph, family);
    EACH_ITEM (tensor, family->tensors) {
        struct operand *operand = &graph->operands.items[tensor->operand];
        if (operand->role == ROLE_STATE)
            continue;
        if (operand->producer == ABSENT)
            operand->role = leaf_role(family, tensor, marks_inputs);
        else if (!graph->nodes.items[operand->producer].inserted &&
                 (tensor->is_output || !is_read[tensor->operand]))
            operand->role = ROLE_OUTPUT;
    }
}

static void append_to_order(size_t node, void *graph)
{
    LIST_APPEND(((struct graph *)graph)->order, node);
}

static struct graph *build(const struct family *family, enum run_class kind)
{
    struct graph *graph = graph_new(&runtime_ggml);
    graph->batch = kind == RUN_BATCHED_DECODE ? BATCH_BATCH : (enum batch)kind;
    graph->phase = family_phase(family, kind);
    graph->model = family->model;
    graph->shapes = shapes_keep(family->shapes);
    for (size_t i = 0; i < family->tensors.count; i++)
        LIST_APPEND(graph->operands, OPERAND_BLANK);
    EACH_ITEM (tensor, family->tensors) {
        struct operand *operand = &graph->operands.items[tensor->operand];
        operand->name = arena_text(&graph->arena, span_of_text(tensor->name, SIZE_MAX));
        operand->type = tensor->type;
        if (tensor->storage != ABSENT)
            operand->storage = family->tensors.items[tensor->storage].operand;
    }
    add_nodes(graph, family);
    add_splits_and_copies(graph, family);
    assign_roles(graph, family);
    each_in_order(family, append_to_order, graph);
    return graph;
}

/* The host numbers families as it pleases, and defines one again after it has forgotten it. So a
 * graph's key is its definition's hash. Captures store these keys. */
static struct family_graph *hold(struct ggml_importer *importer, struct family *family,
                                 enum run_class kind)
{
    struct family_graph *own = &family->graphs[kind];
    if (!own->entry)
        own->entry = graph_store_hold(&importer->import->model->graphs, family->content + kind);
    return own;
}

/* Only a forged collision of hashes fails this. */
static bool fits(const struct graph *graph, const struct family *family)
{
    return graph->traits == &runtime_ggml &&
           graph->nodes.count == family->claimed.nodes + family->copies.count &&
           graph->splits.count == family->splits.count &&
           graph->operands.count == family->operand_count;
}

struct graph_entry *family_graph(struct ggml_importer *importer, struct family *family,
                                 enum run_class kind)
{
    struct family_graph *own = hold(importer, family, kind);
    struct graph_entry *entry = own->entry;
    bool is_usable = (entry->graph || graph_store_define(entry, build(family, kind))) &&
                     fits(entry->graph, family);
    if (own->skipped_runs && is_usable)
        import_event(importer->import, (struct event){.kind = EVENT_SKIPPED_RUNS,
                                                      .at_ns = own->skipped_at_ns,
                                                      .graph = entry->graph,
                                                      .run_number = entry->runs,
                                                      .skipped = {.count = own->skipped_runs,
                                                                  .checked = own->checked_runs}});
    else
        import_lose(importer->import, LOSS_MODEL_LIMIT, own->skipped_runs);
    entry->runs += own->skipped_runs;
    own->skipped_runs = own->checked_runs = 0;
    return is_usable ? entry : NULL;
}

void family_skip_run(struct ggml_importer *importer, struct family *family)
{
    struct family_graph *own = hold(importer, family, run_class_of(&family->record));
    own->skipped_runs++;
    own->checked_runs += family->record.checked_nodes != 0;
    own->skipped_at_ns = family->record.start_ns;
    if (own->entry->graph)
        family_graph(importer, family, run_class_of(&family->record));
}
