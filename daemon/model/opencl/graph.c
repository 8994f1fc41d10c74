/* Counts each run in the graph of its outline, and makes that graph at its first run. */
#include "daemon/model/opencl/outline.h"

#include <uthash.h>

struct entry {
    UT_hash_handle hh;
    uint64_t signature;
    struct graph *graph;
    uint64_t shown_size; /* of the run that the graph shows */
};

struct graphs {
    struct model *model;
    struct entry *entries;
    struct outline outline;
};

struct graphs *graphs_new(struct model *model)
{
    struct graphs *graphs = heap_new(1, sizeof *graphs);
    graphs->model = model;
    return graphs;
}

void graphs_free(struct graphs *graphs)
{
    TABLE_FREE(graphs->entries, NO_FINI);
    outline_fini(&graphs->outline);
    free(graphs);
}

static void add_node(struct graph *graph, const struct command *command)
{
    if (!graph->splits.count ||
        graph->splits.items[graph->splits.count - 1].device != command->device)
        LIST_APPEND(graph->splits, (struct split){.device = command->device, .wait_ns = ABSENT});
    struct node node = node_blank();
    node.kind = command_is_kernel(command) ? NODE_COMPUTE : NODE_COPY;
    node.name = node.op =
        command->kernel ? command->kernel->name : command_kind_names[command->kind];
    node.device = command->device;
    node.split = graph->splits.count - 1;
    LIST_APPEND(graph->order, graph->nodes.count);
    LIST_APPEND(graph->nodes, node);
}

static void add_edge(struct graph *graph, const struct command *command,
                     const struct outline_edge *edge)
{
    struct node *node = &graph->nodes.items[edge->node];
    struct operand *operand = &graph->operands.items[edge->operand];
    const struct row_opencl_command_uses *range = &command->uses[edge->use].range;
    if (!operand->name && command->kernel && range->argument < command->kernel->arguments.count)
        operand->name = command->kernel->arguments.items[range->argument];
    if (!edge->is_output) {
        LIST_APPEND(node->inputs, edge->operand);
        operand->role = operand->producer == ABSENT ? ROLE_INPUT : ROLE_TEMPORARY;
        return;
    }
    LIST_APPEND(node->outputs, edge->operand);
    if (!use_writes_for_certain(&command->uses[edge->use]))
        LIST_APPEND(node->may_write, edge->operand);
    operand->producer = edge->node;
    operand->role = ROLE_OUTPUT;
}

static struct entry *entry_for(struct graphs *graphs, struct command *const *commands, size_t count)
{
    const struct outline *outline = &graphs->outline;
    struct entry *entry;
    HASH_FIND(hh, graphs->entries, &outline->signature, sizeof outline->signature, entry);
    if (entry) /* only a forged collision of hashes differs in size */
        return entry->graph->nodes.count == count &&
                       entry->graph->operands.count == outline->operands.count
                   ? entry
                   : NULL;

    struct graph *graph = model_add_graph(graphs->model, "opencl",
                                          count + outline->operands.count + outline->edges.count);
    if (!graph)
        return NULL;
    for (size_t i = 0; i < count; i++)
        add_node(graph, commands[i]);
    for (size_t i = 0; i < outline->operands.count; i++)
        LIST_APPEND(graph->operands, operand_blank());
    EACH_ITEM (edge, outline->edges)
        add_edge(graph, commands[edge->node], edge);
    entry = heap_new(1, sizeof *entry);
    entry->signature = outline->signature;
    entry->graph = graph;
    HASH_ADD(hh, graphs->entries, signature, sizeof entry->signature, entry);
    return entry;
}

static void show_run(struct graph *graph, const struct outline *outline,
                     struct command *const *commands)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = &graph->nodes.items[i];
        node->queue = commands[i]->queue;
        node->work_dimensions = commands[i]->dimensions;
        memcpy(node->global_size, commands[i]->global_size, sizeof node->global_size);
        memcpy(node->local_size, commands[i]->local_size, sizeof node->local_size);
    }
    for (size_t i = 0; i < graph->operands.count; i++) {
        const struct row_opencl_command_uses *range = &outline->operands.items[i].use->range;
        struct operand *operand = &graph->operands.items[i];
        operand->type = "u8";
        operand->dimensions = 1;
        operand->shape[0] = operand->bytes = range->bytes;
        operand->offset = range->offset;
        operand->home =
            (struct buffer){range->buffer, NULL, range->buffer_bytes, BUFFER_USE_UNKNOWN};
    }
}

/* A graph shows its largest run, by bytes and work-items; of equal ones, the first. */
static void note_shapes(struct entry *entry, const struct outline *outline,
                        struct command *const *commands)
{
    struct graph *graph = entry->graph;
    uint64_t size = 0;
    for (size_t i = 0; i < graph->operands.count; i++) {
        const struct outline_operand *operand = &outline->operands.items[i];
        operand_note_shape(&graph->operands.items[i], &operand->use->range.bytes, 1);
        if (operand->carried)
            graph->operands.items[i].role = ROLE_STATE;
        size += operand->use->range.bytes;
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        size += numbers_product(commands[i]->global_size, commands[i]->dimensions);
    if (graph->runs == 1 || size > entry->shown_size) {
        entry->shown_size = size;
        show_run(graph, outline, commands);
    }
}

/* From the first start to the last end. One device's own clock is exact, so the host's is used only
 * between devices. */
static void add_span(struct timed *timed, struct command *const *commands, size_t count)
{
    bool one_device = true;
    for (size_t i = 1; i < count; i++)
        one_device &= commands[i]->device == commands[0]->device;
    uint64_t first_ns = UINT64_MAX, last_ns = 0;
    for (size_t i = 0; i < count; i++) {
        if (commands[i]->time_ns == ABSENT)
            continue;
        uint64_t start_ns =
            commands[i]->start_ns + (one_device ? 0 : (uint64_t)commands[i]->to_host_ns);
        first_ns = start_ns < first_ns ? start_ns : first_ns;
        last_ns =
            start_ns + commands[i]->time_ns > last_ns ? start_ns + commands[i]->time_ns : last_ns;
    }
    if (first_ns <= last_ns)
        timed_add(timed, last_ns - first_ns);
}

static void add_times(struct graph *graph, struct command *const *commands)
{
    add_span(&graph->time, commands, graph->nodes.count);
    for (size_t i = 0, split_first = 0; i < graph->nodes.count; i++) {
        struct node *node = &graph->nodes.items[i];
        if (commands[i]->time_ns != ABSENT) {
            node->timing = TIMING_DEVICE;
            timed_add(&node->time, commands[i]->time_ns);
        }
        if (i + 1 == graph->nodes.count || node[1].split != node->split) {
            add_span(&graph->splits.items[node->split].time, commands + split_first,
                     i + 1 - split_first);
            split_first = i + 1;
        }
    }
}

void graphs_count_run(struct graphs *graphs, struct command *const *commands, size_t count,
                      bool follows_round)
{
    outline_describe(&graphs->outline, commands, count, follows_round);
    struct entry *entry = entry_for(graphs, commands, count);
    if (!entry) {
        graphs->model->lost[LOSS_MODEL_LIMIT] += count;
        return;
    }
    if (!model_keeps_run(graphs->model, entry->graph->runs_seen++))
        return;
    entry->graph->runs++;
    note_shapes(entry, &graphs->outline, commands);
    add_times(entry->graph, commands);
}
