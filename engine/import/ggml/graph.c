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

void graph_number_operands(struct family *family)
{
    struct numbering numbering = {family, 0};
    each_in_order(family, number_node, &numbering);
    for (size_t i = 0; i < family->tensors.count; i++)
        number_tensor(&numbering, i);
}

static uint64_t input_for(struct graph *graph, const struct family *family, uint64_t source)
{
    if (source != ABSENT)
        return family->tensors.items[source].operand;
    struct operand omitted = operand_blank();
    omitted.role = ROLE_OMITTED;
    LIST_APPEND(graph->operands, omitted);
    return graph->operands.count - 1;
}

static void add_node(struct graph *graph, struct node node, const struct tensor *result)
{
    node.name = result->name;
    LIST_APPEND(node.outputs, result->operand);
    graph->operands.items[result->operand].producer = graph->nodes.count;
    LIST_APPEND(graph->nodes, node);
}

static void add_nodes(struct graph *graph, const struct family *family)
{
    for (size_t i = 0; i < family->claimed.nodes; i++) {
        const struct tensor *tensor = &family->tensors.items[i];
        struct node node = node_blank();
        node.kind = tensor->is_view ? NODE_VIEW : NODE_COMPUTE;
        node.op = tensor->op;
        for (size_t k = 0; k < tensor->source_count; k++)
            LIST_APPEND(node.inputs, input_for(graph, family, sources_of(family, tensor)[k]));
        add_node(graph, node, tensor);
    }
    /* A node's device is its split's, not its buffer's: BLAS works in the CPU's buffers. */
    EACH_ITEM (split, family->splits) {
        for (size_t i = split->first; i < split->first + split->count; i++) {
            graph->nodes.items[i].split = graph->splits.count;
            graph->nodes.items[i].device = split->device;
        }
        LIST_APPEND(graph->splits, (struct split){.device = split->device});
    }
    EACH_ITEM (copy, family->copies) {
        struct node node = node_blank();
        node.kind = NODE_COPY;
        node.op = "COPY";
        node.inserted = true;
        if (copy->split < family->splits.count) {
            node.split = copy->split;
            node.device = family->splits.items[copy->split].device;
        }
        if (copy->source != ABSENT)
            LIST_APPEND(node.inputs, family->tensors.items[copy->source].operand);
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

/* In a program that marks no inputs, every leaf is one until its buffer says otherwise. */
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
            operand->role = tensor->is_input || !marks_inputs ? ROLE_INPUT : ROLE_CONSTANT;
        else if (!graph->nodes.items[operand->producer].inserted &&
                 (tensor->is_output || !is_read[tensor->operand]))
            operand->role = ROLE_OUTPUT;
    }
}

static void append_to_order(size_t node, void *graph)
{
    LIST_APPEND(((struct graph *)graph)->order, node);
}

static struct graph *build(struct model *model, const struct family *family, enum batch batch)
{
    struct graph *graph = model_add_graph(model, "ggml",
                                          2 * family->tensors.count + family->sources.count +
                                              family->splits.count + 2 * family->copies.count);
    if (!graph)
        return NULL;
    graph->batch = batch;
    for (size_t i = 0; i < family->tensors.count; i++)
        LIST_APPEND(graph->operands, operand_blank());
    EACH_ITEM (tensor, family->tensors) {
        graph->operands.items[tensor->operand].name = tensor->name;
        graph->operands.items[tensor->operand].type = tensor->type;
        if (tensor->storage != ABSENT)
            graph->operands.items[tensor->operand].storage =
                family->tensors.items[tensor->storage].operand;
    }
    add_nodes(graph, family);
    assign_roles(graph, family);
    each_in_order(family, append_to_order, graph);
    return graph;
}

static struct ggml_graph *new_entry(struct ggml_replay *replay, uint64_t key)
{
    struct ggml_graph *entry = heap_new(1, sizeof *entry);
    entry->key = key;
    HASH_ADD(hh, replay->graphs, key, sizeof key, entry);
    return entry;
}

/* They come in rising order, so no id is given twice. */
void graph_take_id(struct ggml_replay *replay, const struct record_graph_id *record)
{
    struct ggml_graph *known;
    HASH_FIND(hh, replay->graphs, &record->key, sizeof record->key, known);
    if (known || record->id < replay->model->next_id || record->id >= MODEL_GRAPHS_MAX)
        return;
    new_entry(replay, record->key)->given_id = record->id;
    replay->model->next_id = record->id + 1;
}

/* The host numbers families as it pleases, and defines one again after it has forgotten it. */
struct ggml_graph *graph_for(struct ggml_replay *replay, struct family *family, enum batch batch)
{
    uint64_t key = family->content + batch;
    struct ggml_graph *entry = family->graphs[batch];
    if (!entry)
        HASH_FIND(hh, replay->graphs, &key, sizeof key, entry);
    if (!entry || !entry->graph) {
        struct graph *graph = build(replay->model, family, batch);
        if (!graph)
            return NULL;
        if (entry) {
            graph->id = entry->given_id;
            replay->model->next_id--;
        }
        entry = entry ? entry : new_entry(replay, key);
        entry->graph = graph;
    }
    /* Only a forged collision of hashes fails this. */
    bool fits = entry->graph->nodes.count == family->claimed.nodes + family->copies.count &&
                entry->graph->splits.count == family->splits.count &&
                entry->graph->operands.count >= family->tensors.count;
    return family->graphs[batch] = fits ? entry : NULL;
}
