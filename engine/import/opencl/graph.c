/* Counts each run in the graph of its outline, and makes that graph at its first run. */
#include "engine/base/scope.h"
#include "engine/import/opencl/kernels.h"
#include "engine/import/opencl/outline.h"
#include "engine/import/opencl/stages.h"

struct entry {
    UT_hash_handle hh;
    uint64_t signature;
    struct graph *graph;
    uint64_t shown_size;       /* of the run that the graph shows */
    struct allocation **homes; /* of that run's operands */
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

/* Only now are the buffers' lives known. */
static void entry_fini(struct entry *entry)
{
    for (size_t i = 0; i < entry->graph->operands.count; i++) {
        if (entry->homes[i])
            entry->graph->operands.items[i].home = entry->homes[i]->buffer;
        allocation_drop(entry->homes[i]);
    }
    free(entry->homes);
}

void graphs_finish(struct graphs *graphs)
{
    TABLE_FREE(graphs->entries, entry_fini);
    outline_fini(&graphs->outline);
    free(graphs);
}

static void add_node(struct graph *graph, const struct command *command)
{
    if (!graph->splits.count ||
        graph->splits.items[graph->splits.count - 1].device != command->device)
        LIST_APPEND(graph->splits, (struct split){.device = command->device});
    struct node node = node_blank();
    node.kind = command_node_kind(command);
    node.name = node.op = command_op(command);
    node.opaque = command->opaque;
    node.device = command->device;
    node.split = graph->splits.count - 1;
    LIST_APPEND(graph->order, graph->nodes.count);
    LIST_APPEND(graph->nodes, node);
}

static void add_edge(struct graph *graph, const struct command *command,
                     const struct outline_edge *edge)
{
    struct node *node = &graph->nodes.items[edge->node];
    if (edge->kind == EDGE_ORDERING) {
        LIST_APPEND(node->after, edge->operand);
        return;
    }
    struct operand *operand = &graph->operands.items[edge->operand];
    const struct use *use = &command->uses.items[edge->use];
    if (!operand->name && command->kernel && use->argument < command->kernel->parameters.count)
        operand->name = command->kernel->parameters.items[use->argument].name;
    if (edge->kind == EDGE_INPUT) {
        LIST_APPEND(node->inputs, edge->operand);
        operand->role = operand->producer == ABSENT ? ROLE_INPUT : ROLE_TEMPORARY;
        return;
    }
    LIST_APPEND(node->outputs, edge->operand);
    if (!use_writes_for_certain(use))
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
    entry->homes = heap_new(graph->operands.count, sizeof(struct allocation *));
    HASH_ADD(hh, graphs->entries, signature, sizeof entry->signature, entry);
    return entry;
}

static void show_command(struct node *node, const struct command *command)
{
    node->queue = command->queue;
    node->work_dimensions = command->dimensions;
    memcpy(node->global_size, command->global_size, sizeof node->global_size);
    memcpy(node->local_size, command->local_size, sizeof node->local_size);
    node->start_ns = command_start_ns(command);
    node->end_ns = node->start_ns == ABSENT ? ABSENT : node->start_ns + command->time_ns;
    node->queued_ns = command_earlier_ns(command, command->queued_ns);
    node->submitted_ns = command_earlier_ns(command, command->submitted_ns);
    kernel_show_arguments(node, command);
}

static void show_run(struct entry *entry, const struct outline *outline,
                     struct command *const *commands)
{
    struct graph *graph = entry->graph;
    for (size_t i = 0; i < graph->nodes.count; i++)
        show_command(&graph->nodes.items[i], commands[i]);
    EACH_ITEM (edge, outline->edges) {
        struct node *node = &graph->nodes.items[edge->node];
        size_t argument = edge->kind == EDGE_ORDERING
                              ? SIZE_MAX
                              : commands[edge->node]->uses.items[edge->use].argument;
        if (argument < node->arguments.count)
            node->arguments.items[argument].operand = edge->operand;
    }
    for (size_t i = 0; i < graph->operands.count; i++) {
        const struct use *use = outline->operands.items[i].use;
        struct operand *operand = &graph->operands.items[i];
        operand->type = "u8";
        operand->dimensions = 1;
        operand->shape[0] = operand->bytes = use->bytes;
        operand->offset = use->offset;
        operand->written_by = outline->operands.items[i].written_by;
        allocation_drop(entry->homes[i]);
        entry->homes[i] = allocation_keep(use->allocation);
    }
}

/* A graph shows its largest run, by bytes and work-items; of equal ones, the first. */
static uint64_t note_shapes(struct entry *entry, const struct outline *outline,
                            struct command *const *commands)
{
    struct graph *graph = entry->graph;
    uint64_t size = 0;
    for (size_t i = 0; i < graph->operands.count; i++) {
        const struct outline_operand *operand = &outline->operands.items[i];
        operand_note_shape(&graph->operands.items[i], &operand->use->bytes, 1);
        if (operand->carried)
            graph->operands.items[i].role = ROLE_STATE;
        size += operand->use->bytes;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        size += numbers_product(commands[i]->global_size, commands[i]->dimensions);
        kernel_compare_arguments(&graph->nodes.items[i], commands[i]);
    }
    if (graph->runs == 1 || size > entry->shown_size) {
        entry->shown_size = size;
        show_run(entry, outline, commands);
    }
    return size;
}

/* From the first start to the last end. One device's own clock is exact, so the host's is used only
 * between devices. */
static inline struct interval span_of(struct command *const *commands, size_t count)
{
    bool one_device = true;
    for (size_t i = 1; i < count; i++)
        one_device &= commands[i]->device == commands[0]->device;
    uint64_t first_ns = UINT64_MAX, last_ns = 0;
    const int64_t *to_host = NULL;
    for (size_t i = 0; i < count; i++) {
        if (commands[i]->time_ns == ABSENT || !(one_device || commands[i]->aligned))
            continue;
        uint64_t start_ns =
            commands[i]->start_ns + (one_device ? 0 : (uint64_t)commands[i]->to_host_ns);
        to_host = to_host || !commands[i]->aligned ? to_host : &commands[i]->to_host_ns;
        first_ns = start_ns < first_ns ? start_ns : first_ns;
        last_ns =
            start_ns + commands[i]->time_ns > last_ns ? start_ns + commands[i]->time_ns : last_ns;
    }
    if (first_ns > last_ns)
        return (struct interval){ABSENT, ABSENT};
    return (struct interval){!to_host ? ABSENT : first_ns + (one_device ? (uint64_t)*to_host : 0),
                             last_ns - first_ns};
}

static void add_span(struct timed *timed, struct command *const *commands, size_t count)
{
    uint64_t time_ns = span_of(commands, count).time_ns;
    if (time_ns != ABSENT)
        timed_add(timed, time_ns);
}

static void show_to_watcher(struct watcher *watcher, const struct graph *graph,
                            const struct outline *outline, struct command *const *commands,
                            uint64_t size)
{
    AUTO_FREE struct operand_size *sizes = heap_new(graph->operands.count, sizeof *sizes);
    uint64_t version = 0;
    for (size_t i = 0; i < graph->operands.count; i++) {
        uint64_t bytes = outline->operands.items[i].use->bytes;
        sizes[i] = (struct operand_size){{bytes, 1, 1, 1}, bytes};
        version = hash_step(version, bytes);
    }
    AUTO_FREE struct interval *splits = heap_new(graph->splits.count, sizeof *splits);
    AUTO_FREE struct node_run *nodes = heap_new(graph->nodes.count, sizeof *nodes);
    for (size_t i = 0, split_first = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        nodes[i] = command_run(commands[i]);
        version = hash_step(version, nodes[i].work_items);
        if (i + 1 == graph->nodes.count || node[1].split != node->split) {
            splits[node->split] = span_of(commands + split_first, i + 1 - split_first);
            split_first = i + 1;
        }
    }
    watcher->run(watcher, &(struct graph_run){graph, commands[0]->thread,
                                              span_of(commands, graph->nodes.count), splits, nodes,
                                              .size = size, sizes, version});
}

static void add_times(struct graph *graph, struct command *const *commands)
{
    add_span(&graph->time, commands, graph->nodes.count);
    for (size_t i = 0, split_first = 0; i < graph->nodes.count; i++) {
        struct node *node = &graph->nodes.items[i];
        if (commands[i]->time_ns != ABSENT) {
            node->timing = TIMING_DEVICE;
            timed_add(&node->time, commands[i]->time_ns);
            if (commands[i]->queued_ns != ABSENT)
                timed_add(&node->latency, commands[i]->queued_ns);
        }
        node->blocked_ns += commands[i]->blocked_ns;
        graph->splits.items[node->split].wait_ns += commands[i]->blocked_ns;
        if (i + 1 == graph->nodes.count || node[1].split != node->split) {
            add_span(&graph->splits.items[node->split].time, commands + split_first,
                     i + 1 - split_first);
            split_first = i + 1;
        }
    }
}

void graphs_count_run(struct graphs *graphs, struct command *const *commands, size_t count,
                      bool follows_round, const char *name)
{
    outline_describe(&graphs->outline, commands, count, follows_round);
    if (name)
        graphs->outline.signature =
            XXH3_64bits_withSeed(name, strlen(name), graphs->outline.signature);
    struct entry *entry = entry_for(graphs, commands, count);
    if (!entry) {
        graphs->model->lost[LOSS_MODEL_LIMIT] += count;
    } else if (model_keeps_run(graphs->model, entry->graph->runs_seen++)) {
        entry->graph->runs++;
        entry->graph->name = name;
        uint64_t size = note_shapes(entry, &graphs->outline, commands);
        add_times(entry->graph, commands);
        if (graphs->model->watcher && graphs->model->watcher->run)
            show_to_watcher(graphs->model->watcher, entry->graph, &graphs->outline, commands, size);
    }
    for (size_t i = 0; i < count; i++)
        command_free(commands[i]);
}
