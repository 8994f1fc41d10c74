/* Makes a run of some commands, and defines its graph at the first run of that outline. */
#include "engine/import/opencl/kernels.h"
#include "engine/import/opencl/outline.h"
#include "engine/import/opencl/stages.h"

enum { KNOWN_SHAPES = 64 };

struct graphs {
    struct import *import;
    struct outline outline;
    struct graph_entry *latest;
    /* The shapes of recent graphs' last runs, which the next run mostly has too. */
    struct known_shapes {
        uint64_t graph_id;
        struct shapes *shapes;
    } known[KNOWN_SHAPES];
};

struct graphs *graphs_new(struct import *import)
{
    struct graphs *graphs = heap_new(1, sizeof *graphs);
    graphs->import = import;
    return graphs;
}

void graphs_finish(struct graphs *graphs)
{
    for (size_t i = 0; i < KNOWN_SHAPES; i++)
        shapes_release(graphs->known[i].shapes);
    graph_entry_release(graphs->latest);
    outline_fini(&graphs->outline);
    free(graphs);
}

struct node_draft {
    struct numbers inputs, outputs, may_write, after;
    LIST_OF(struct parameter) parameters;
};

static void add_edge(struct graph *graph, struct node_draft *draft,
                     const struct opencl_command *command, const struct outline_edge *edge)
{
    if (edge->kind == EDGE_ORDERING) {
        LIST_APPEND(draft->after, edge->operand);
        return;
    }
    struct operand *operand = &graph->operands.items[edge->operand];
    const struct use *use = &command->uses.items[edge->use];
    if (!operand->name && command->kernel && use->argument < command->kernel->parameters.count)
        operand->name = command->kernel->parameters.items[use->argument].name;
    if (use->argument < draft->parameters.count)
        draft->parameters.items[use->argument].operand = edge->operand;
    if (edge->kind == EDGE_INPUT) {
        LIST_APPEND(draft->inputs, edge->operand);
        operand->role = operand->producer == ABSENT ? ROLE_INPUT : ROLE_TEMPORARY;
        return;
    }
    LIST_APPEND(draft->outputs, edge->operand);
    if (!use_writes_for_certain(use))
        LIST_APPEND(draft->may_write, edge->operand);
    operand->producer = edge->node;
    operand->role = ROLE_OUTPUT;
}

static struct index_list take_list(struct graph *graph, struct numbers *list)
{
    struct index_list copy = graph_copy_list(graph, list->items, list->count);
    free(list->items);
    return copy;
}

/* Takes the node's edges, which start at `*next_edge`. */
static void add_node(struct graph *graph, const struct opencl_command *command,
                     const struct outline *outline, size_t *next_edge)
{
    struct node_draft draft = {0};
    for (size_t i = 0; command->kernel && i < command->kernel->parameters.count &&
                       i < command_argument_count(command);
         i++)
        LIST_APPEND(draft.parameters,
                    (struct parameter){.name = command->kernel->parameters.items[i].name,
                                       .type = command->kernel->parameters.items[i].type,
                                       .operand = ABSENT});
    for (; *next_edge < outline->edges.count &&
           outline->edges.items[*next_edge].node == graph->nodes.count;
         ++*next_edge)
        add_edge(graph, &draft, command, &outline->edges.items[*next_edge]);

    struct node node = NODE_BLANK;
    node.kind = command_node_kind(command);
    node.name = node.op = command_op(command);
    node.opaque = command->opaque;
    node.device = command->device;
    node.inputs = take_list(graph, &draft.inputs);
    node.outputs = take_list(graph, &draft.outputs);
    node.may_write = take_list(graph, &draft.may_write);
    node.after = take_list(graph, &draft.after);
    node.parameters.count = draft.parameters.count;
    node.parameters.items = arena_copy(&graph->arena, draft.parameters.items,
                                       draft.parameters.count * sizeof(struct parameter));
    free(draft.parameters.items);
    graph_append_node(graph, node);
}

static struct graph *build(const struct outline *outline, struct opencl_command *const *commands,
                           size_t count, const char *name)
{
    struct graph *graph = graph_new(&runtime_opencl);
    struct operand operand = OPERAND_BLANK;
    operand.type = "u8";
    graph->name = name;
    graph->shapes = shapes_new(outline->operands.count);
    for (size_t i = 0; i < outline->operands.count; i++)
        LIST_APPEND(graph->operands, operand);
    for (size_t i = 0, next_edge = 0; i < count; i++)
        add_node(graph, commands[i], outline, &next_edge);
    return graph;
}

static bool are_shapes_of(const struct shapes *shapes, const struct outline *outline,
                          struct opencl_command *const *commands)
{
    for (size_t i = 0; i < outline->operands.count; i++) {
        const struct outline_operand *operand = &outline->operands.items[i];
        const struct extent *extent = &shapes->extents.items[i];
        if (extent->bytes != operand->use->bytes || extent->offset != operand->use->offset ||
            extent->buffer != operand->use->allocation->buffer ||
            extent->written_by != operand->written_by || extent->is_carried != operand->carried)
            return false;
    }
    for (size_t i = 0; i < shapes->work_sizes.count; i++)
        if (memcmp(&shapes->work_sizes.items[i], &commands[i]->work_size,
                   sizeof(struct work_size)) != 0)
            return false;
    return true;
}

static void set_shapes(struct shapes *shapes, const struct outline *outline,
                       struct opencl_command *const *commands, size_t count)
{
    EACH_ITEM (buffer, shapes->buffers)
        buffer_release(*buffer);
    shapes->buffers.count = shapes->work_sizes.count = shapes->size = 0;
    for (size_t i = 0; i < outline->operands.count; i++) {
        const struct outline_operand *operand = &outline->operands.items[i];
        struct extent *extent = &shapes->extents.items[i];
        shapes_set(shapes, i, &operand->use->bytes, 1, NULL, 0);
        shapes->size += extent->bytes = operand->use->bytes;
        extent->offset = operand->use->offset;
        extent->written_by = operand->written_by;
        extent->is_carried = operand->carried;
        extent->buffer = buffer_keep(operand->use->allocation->buffer);
        LIST_APPEND(shapes->buffers, extent->buffer);
    }
    for (size_t i = 0; i < count; i++) {
        const struct work_size *size = &commands[i]->work_size;
        LIST_APPEND(shapes->work_sizes, *size);
        shapes->size += numbers_product(size->global, size->dimensions);
    }
}

static const struct shapes *shapes_for(struct graphs *graphs, const struct graph *graph,
                                       struct opencl_command *const *commands)
{
    struct known_shapes *known = &graphs->known[graph->id % KNOWN_SHAPES];
    if (!known->shapes || known->graph_id != graph->id ||
        known->shapes->extents.count != graph->operands.count ||
        known->shapes->work_sizes.count != graph->nodes.count) {
        shapes_release(known->shapes);
        *known = (struct known_shapes){.graph_id = graph->id,
                                       .shapes = shapes_new(graph->operands.count)};
    } else if (are_shapes_of(known->shapes, &graphs->outline, commands)) {
        return known->shapes;
    }
    set_shapes(shapes_edit(&known->shapes), &graphs->outline, commands, graph->nodes.count);
    return known->shapes;
}

/* From the first start to the last end. One device's own clock is exact, so the host's is used only
 * between devices. */
static struct interval span_of(struct opencl_command *const *commands, size_t count,
                               bool one_device)
{
    uint64_t first_ns = UINT64_MAX, last_ns = 0;
    const int64_t *to_host = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct timeline_entry *entry = &commands[i]->on_device;
        if (entry->time_ns == ABSENT || !(one_device || commands[i]->aligned))
            continue;
        uint64_t start_ns = entry->start_ns + (one_device ? 0 : (uint64_t)commands[i]->to_host_ns);
        to_host = to_host || !commands[i]->aligned ? to_host : &commands[i]->to_host_ns;
        first_ns = least_of(first_ns, start_ns);
        last_ns = greatest_of(last_ns, start_ns + entry->time_ns);
    }
    if (first_ns > last_ns)
        return INTERVAL_ABSENT;
    return (struct interval){
        .start_ns = !to_host ? ABSENT : first_ns + (one_device ? (uint64_t)*to_host : 0),
        .time_ns = last_ns - first_ns};
}

static void fill_run(struct run *run, struct opencl_command *const *commands)
{
    const struct graph *graph = run->graph;
    run->thread = commands[0]->thread;
    run->work = run->commands.count = graph->nodes.count;
    LIST_RESERVE(run->commands, graph->nodes.count);
    for (size_t index = 0; index < graph->splits.count; index++) {
        const struct split *split = &graph->splits.items[index];
        struct split_run *own = &run->splits[index];
        own->at = graph->splits.count == 1 ? run->at
                                           : span_of(commands + split->first, split->count, true);
        own->wait_ns = 0;
        for (size_t i = split->first; i < split->first + split->count; i++) {
            struct command *kept = &run->commands.items[i];
            command_for_run(commands[i], i, kept);
            if (commands[i]->kernel)
                kernel_add_arguments(run, kept, commands[i]);
            run->nodes[i].at = kept->at;
            run->nodes[i].copied_bytes = kept->bytes;
            run->nodes[i].timing = kept->at.time_ns == ABSENT ? TIMING_NONE : TIMING_DEVICE;
            own->wait_ns += kept->blocked_ns;
        }
    }
}

/* Most runs are of the graph of the run before. */
static struct graph_entry *hold_latest(struct graphs *graphs, uint64_t key)
{
    if (!graphs->latest || graphs->latest->key != key) {
        graph_entry_release(graphs->latest);
        graphs->latest = graph_store_hold(&graphs->import->model->graphs, key);
    }
    return graphs->latest;
}

void graphs_add_run(struct graphs *graphs, struct opencl_command *const *commands, size_t count,
                    bool follows_round, const char *name)
{
    struct import *import = graphs->import;
    struct outline *outline = &graphs->outline;
    outline_describe(outline, commands, count, follows_round);
    struct graph_entry *entry =
        hold_latest(graphs, name ? hash_text(outline->signature, name) : outline->signature);
    if (!entry->graph)
        graph_store_define(entry, build(outline, commands, count, name));
    const struct graph *graph = entry->graph;
    /* Only a forged collision of hashes differs in size. */
    if (!graph || graph->traits != &runtime_opencl || graph->nodes.count != count ||
        graph->operands.count != outline->operands.count) {
        import_lose(import, LOSS_MODEL_LIMIT, count);
    } else {
        struct interval at = span_of(commands, count, graph->splits.count == 1);
        if (import_admits_run(import, entry, at.start_ns)) {
            struct run *run =
                run_assembler_begin(import->assembler, entry, shapes_for(graphs, graph, commands));
            run->at = at;
            fill_run(run, commands);
            run_assembler_add(import->assembler, run, 0, (struct run_parts){0});
        }
    }
    for (size_t i = 0; i < count; i++)
        command_free(commands[i]);
}
