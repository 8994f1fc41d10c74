#include "drivers/litert/subgraph.h"

#include "drivers/litert/names.h"
#include "drivers/litert/xnnpack.h"
#include "lib/graph/model_name.h"

#include <stdio.h>

enum { WRITTEN = 1, READ = 2 };

static void subgraph_free(struct recorded_graph *graph)
{
    struct subgraph *subgraph = (struct subgraph *)graph;
    for (size_t i = 0; i < subgraph->kernel_names.count; i++)
        free(subgraph->kernel_names.items[i].name);
    free(subgraph->kernel_names.items);
    free(subgraph->steps);
    free(subgraph->operands);
    free(subgraph->tensors.items);
    free(subgraph->leaves.items);
    free(subgraph);
}

static int operators_in(const struct step *step)
{
    return step->partition ? step->partition->nodes->count : 1;
}

static size_t operator_of(const struct step *step, int place)
{
    return step->partition ? (size_t)step->partition->nodes->items[place] : step->index;
}

static bool is_constant(const struct tensor *tensor)
{
    return tensor->memory == MEMORY_OF_MODEL;
}

uint64_t subgraph_hash_edge(const struct context *context, const struct partition *partition)
{
    uint64_t hash = 1;
    for (int i = 0; i < partition->inputs->count + partition->outputs->count; i++) {
        int tensor = i < partition->inputs->count
                         ? partition->inputs->items[i]
                         : partition->outputs->items[i - partition->inputs->count];
        const struct tensor *own =
            (size_t)tensor < context->tensor_count ? &context->tensors[tensor] : NULL;
        for (int k = 0; own && !is_constant(own) && own->dimensions && k < own->dimensions->count;
             k++)
            hash = (hash + (uint64_t)own->dimensions->items[k]) * 0x9e3779b97f4a7c15U;
    }
    return hash;
}

static bool mark_tensors(struct subgraph *subgraph, const struct int_array *tensors, int mark)
{
    for (int i = 0; tensors && i < tensors->count; i++) {
        if (tensors->items[i] >= (int)subgraph->tensor_count)
            return false;
        if (tensors->items[i] >= 0)
            subgraph->operands[tensors->items[i]] |= mark;
    }
    return tensors;
}

static bool read_step(struct subgraph *subgraph, size_t place)
{
    const struct plan *plan = &subgraph->plan;
    struct step *step = &subgraph->steps[place];
    if ((step->index = plan_node_of_step(plan, place)) >= plan->node_count)
        return false;
    step->node = plan_node(plan, step->index);
    step->partition = plan_partition(plan, step->index);
    if (step->partition)
        xnnpack_recall_partition(plan->context, step);
    for (int i = 0; i < operators_in(step); i++)
        if (operator_of(step, i) >= plan->node_count ||
            !mark_tensors(subgraph, plan_node(plan, operator_of(step, i))->inputs, READ) ||
            !mark_tensors(subgraph, plan_node(plan, operator_of(step, i))->outputs, WRITTEN))
            return false;
    return true;
}

/* Replaces the marks by the operands' numbers. */
static bool number_operands(struct subgraph *subgraph)
{
    const void *weights = NULL;
    for (int i = 0; i < (int)subgraph->tensor_count; i++) {
        const struct tensor *tensor = &subgraph->plan.context->tensors[i];
        int marks = subgraph->operands[i];
        subgraph->operands[i] = marks ? (int)subgraph->tensors.count : -1;
        if ((marks && !ARRAY_PUSH(subgraph->tensors, i)) ||
            (marks == READ && !is_constant(tensor) && !ARRAY_PUSH(subgraph->leaves, i)))
            return false;
        weights = !weights && is_constant(tensor) ? tensor->data : weights;
    }
    subgraph->graph.model = weights ? model_name_of_mapping(weights) : NULL;
    subgraph->graph.operand_count = subgraph->tensors.count;
    return true;
}

struct subgraph *subgraph_new(const struct plan *plan)
{
    struct subgraph *subgraph = calloc(1, sizeof *subgraph);
    if (!subgraph)
        return NULL;
    subgraph->graph.runtime = &subgraph_runtime;
    subgraph->graph.step_count = plan->step_count;
    subgraph->graph.extra_bytes = plan->step_count * sizeof(uint64_t); /* The last edge of each. */
    subgraph->plan = *plan;
    subgraph->tensor_count = plan->context->tensor_count;
    subgraph->steps = calloc(plan->step_count + 1, sizeof *subgraph->steps);
    subgraph->operands = calloc(subgraph->tensor_count + 1, sizeof *subgraph->operands);
    bool is_whole = subgraph->steps && subgraph->operands;
    for (size_t i = 0; is_whole && i < plan->step_count; i++)
        is_whole = read_step(subgraph, i);
    if (!is_whole || !number_operands(subgraph)) {
        subgraph_free(&subgraph->graph);
        return NULL;
    }
    recorded_graph_init(&subgraph->graph);
    return subgraph;
}

/* A run that was given up can outlive it, and must not take other nodes for its own. */
void subgraph_release(struct subgraph *subgraph)
{
    for (size_t i = 0; subgraph && i < subgraph->plan.step_count; i++)
        subgraph->steps[i].node = NULL;
    recorded_graph_release(subgraph ? &subgraph->graph : NULL);
}

bool subgraph_has_plan(const struct subgraph *subgraph, const struct plan *plan)
{
    if (subgraph->plan.nodes != plan->nodes || subgraph->plan.step_count != plan->step_count)
        return false;
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct step *step = &subgraph->steps[i];
        if (step->index != plan_node_of_step(plan, i) ||
            step->partition != plan_partition(plan, step->index) ||
            (step->is_hooked && !symbols_is_ours(plan_registration(plan, step->index)->invoke)))
            return false;
    }
    return true;
}

static inline void read_tensor(struct recording *run, int index)
{
    const struct subgraph *subgraph = subgraph_of_run(run);
    if (index < 0 || subgraph->operands[index] < 0)
        return;
    const struct tensor *tensor = &subgraph->plan.context->tensors[index];
    if (tensor->dimensions)
        recording_set_shape(run, (size_t)subgraph->operands[index], tensor->dimensions->items,
                            sizeof(int), (size_t)tensor->dimensions->count, tensor->bytes);
}

/* A delegate that follows a change of shape itself leaves the tensors within it as the model's file
 * has them. */
static void read_inner_tensors(struct recording *run, const struct step *step)
{
    const struct subgraph *subgraph = subgraph_of_run(run);
    uint64_t edge = subgraph_hash_edge(subgraph->plan.context, step->partition),
             *last_edge = (uint64_t *)run->extra + (step - subgraph->steps);
    if (edge == *last_edge)
        return;
    *last_edge = edge;
    for (int i = 0; i < operators_in(step); i++) {
        const struct int_array *outputs = plan_node(&subgraph->plan, operator_of(step, i))->outputs;
        for (int k = 0; k < outputs->count; k++) {
            if (edge == step->first_edge && !step->has_stale_shapes)
                read_tensor(run, outputs->items[k]);
            else if (outputs->items[k] >= 0)
                recording_set_shape(run, (size_t)subgraph->operands[outputs->items[k]], NULL,
                                    sizeof(int), 0, ABSENT);
        }
    }
}

void subgraph_read_shapes(struct recording *run, size_t place)
{
    const struct subgraph *subgraph = subgraph_of_run(run);
    const struct step *step = &subgraph->steps[place];
    for (size_t i = 0; place == subgraph->first_hooked && i < subgraph->leaves.count; i++)
        read_tensor(run, subgraph->leaves.items[i]);
    if (step->partition)
        read_inner_tensors(run, step);
    for (int i = 0; i < step->node->outputs->count; i++)
        read_tensor(run, step->node->outputs->items[i]);
}

static bool is_leaf(const struct subgraph *subgraph, int tensor)
{
    for (size_t i = 0; i < subgraph->leaves.count; i++)
        if (subgraph->leaves.items[i] == tensor)
            return true;
    return false;
}

static bool describe_operand(struct recording *run, struct description *description, size_t operand)
{
    const struct subgraph *subgraph = subgraph_of_run(run);
    int index = subgraph->tensors.items[operand];
    const struct tensor *tensor = &subgraph->plan.context->tensors[index];
    if (run->shapes[operand].operand < 0)
        read_tensor(run, index);
    enum graphtap_role role = is_constant(tensor)                       ? GRAPHTAP_CONSTANT
                              : tensor->is_variable                     ? GRAPHTAP_STATE
                              : is_leaf(subgraph, index)                ? GRAPHTAP_INPUT
                              : plan_has_output(&subgraph->plan, index) ? GRAPHTAP_OUTPUT
                                                                        : GRAPHTAP_TEMPORARY;
    return recording_add_operand(run, description, operand,
                                 (struct described_operand){.name = tensor->name,
                                                            .type = names_of_type(tensor->type),
                                                            .role = role,
                                                            .number = (uint64_t)index});
}

/* A node has no name, and goes by that of its first result, as in LiteRT's own profile. */
static bool describe_operator(struct recording *run, struct description *description, size_t place,
                              size_t index)
{
    const struct subgraph *subgraph = subgraph_of_run(run);
    const struct step *step = &subgraph->steps[place];
    const struct node *own = plan_node(&subgraph->plan, index);
    const struct registration *registration = plan_registration(&subgraph->plan, index);
    const char *delegate = plan_registration(&subgraph->plan, step->index)->custom_name;
    int *operands =
        calloc((size_t)own->inputs->count + (size_t)own->outputs->count + 1, sizeof *operands);
    if (!operands)
        return false;
    char unknown[sizeof "OPERATOR_-2147483648"];
    snprintf(unknown, sizeof unknown, "OPERATOR_%d", registration->code);
    const char *op = registration->code == OPERATOR_CUSTOM && registration->custom_name
                         ? registration->custom_name
                         : names_of_operator(registration->code);
    struct described_node node = {.op = op ? op : unknown,
                                  .device = !step->partition ? "CPU"
                                            : delegate       ? delegate
                                                             : "delegate",
                                  .inputs = operands,
                                  .outputs = operands + own->inputs->count,
                                  .number = index};
    for (int i = 0; i < own->inputs->count; i++)
        operands[node.input_count++] = own->inputs->items[i] < 0
                                           ? GRAPHTAP_OMITTED
                                           : subgraph->operands[own->inputs->items[i]];
    for (int i = 0; i < own->outputs->count; i++) {
        if (own->outputs->items[i] < 0)
            continue;
        node.name = node.output_count
                        ? node.name
                        : subgraph->plan.context->tensors[own->outputs->items[i]].name;
        operands[node.input_count + node.output_count++] =
            subgraph->operands[own->outputs->items[i]];
    }
    bool is_added = recording_add_node(run, description, place, !step->partition, node);
    free(operands);
    return is_added;
}

static bool describe(struct recording *run, struct description *description)
{
    const struct subgraph *subgraph = subgraph_of_run(run);
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < subgraph->tensors.count; i++)
        is_whole = describe_operand(run, description, i);
    for (size_t place = 0, kernel = 0; is_whole && place < subgraph->plan.step_count; place++) {
        for (int i = 0; is_whole && i < operators_in(&subgraph->steps[place]); i++)
            is_whole =
                describe_operator(run, description, place, operator_of(&subgraph->steps[place], i));
        for (; kernel < subgraph->kernel_names.count &&
               subgraph->kernel_names.items[kernel].step == place;
             kernel++)
            is_whole &=
                description_add_kernel(description, subgraph->kernel_names.items[kernel].name) >= 0;
    }
    return is_whole;
}

const struct recorded_runtime subgraph_runtime = {
    .runtime = RUNTIME_LITERT, .name = "litert", .describe = describe, .free = subgraph_free};
