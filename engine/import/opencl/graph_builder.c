/* Defines the graph of an outline. */
#include "engine/import/opencl/kernels.h"
#include "engine/import/opencl/outline.h"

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
    node.site = command->site;
    node.program = command->kernel ? command->kernel->program : ABSENT;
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

struct graph *outline_build_graph(const struct outline *outline,
                                  struct opencl_command *const *commands, size_t count,
                                  const char *name)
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
