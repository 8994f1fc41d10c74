/* The fields of a node, and of its arguments and kernels. */
#include "engine/model/value.h"

const struct operand *node_result(const struct graph *graph, const struct node *node)
{
    if (node->outputs.count)
        return &graph->operands.items[node->outputs.items[0]];
    return node->inputs.count ? &graph->operands.items[node->inputs.items[0]] : NULL;
}

static bool has_local_size(const struct node *node)
{
    for (size_t i = 0; i < node->work_dimensions; i++)
        if (node->local_size[i] == ABSENT || !node->local_size[i])
            return false;
    return node->work_dimensions;
}

/* Since OpenCL 2.0 the last group of a dimension can be smaller than the others. */
static uint64_t work_groups(const struct node *node)
{
    uint64_t groups = 1;
    for (size_t i = 0; i < node->work_dimensions; i++)
        groups *= node->global_size[i] / node->local_size[i] +
                  (node->global_size[i] % node->local_size[i] != 0);
    return groups;
}

static struct value of_command(const struct node *node, enum field field)
{
    switch (field) {
    case FIELD_AFTER:
        return list(node->after.items, node->after.count, node->after.count);
    case FIELD_OPAQUE:
        return only_if_true(node->opaque);
    case FIELD_LOCAL_BYTES:
        return number(node->local_bytes);
    case FIELD_QUEUED_NS:
        return number(node->queued_ns);
    case FIELD_SUBMITTED_NS:
        return number(node->submitted_ns);
    case FIELD_START_NS:
        return number(node->start_ns);
    case FIELD_END_NS:
        return number(node->end_ns);
    case FIELD_LATENCY_NS:
        return node->latency.runs ? number(node->latency.time_ns) : NOTHING;
    case FIELD_BLOCKED_NS:
        return node->blocked_ns ? number(node->blocked_ns) : NOTHING;
    default:
        return value_of_time(&node->time, field);
    }
}

static struct value of_node_work(const struct node *node, enum field field)
{
    switch (field) {
    case FIELD_THREADS:
        return number(node->threads);
    case FIELD_TASKS_PLANNED:
        return number(node->tasks_planned);
    case FIELD_THREADS_ACTIVE:
        return number(node->threads_active);
    case FIELD_BUSY_NS:
        return number(node->busy_ns);
    case FIELD_WAIT_NS:
        return number(node->wait_ns);
    case FIELD_THREAD_BUSY_NS:
        return list(node->thread_busy_ns.items, node->thread_busy_ns.count,
                    node->thread_busy_ns.count);
    case FIELD_WORK_ITEMS:
        return node->work_dimensions
                   ? number(numbers_product(node->global_size, node->work_dimensions))
                   : NOTHING;
    case FIELD_WORK_GROUPS:
        return has_local_size(node) ? number(work_groups(node)) : NOTHING;
    case FIELD_GLOBAL_SIZE:
        return list(node->global_size, node->work_dimensions, node->work_dimensions);
    case FIELD_LOCAL_SIZE:
        return list(node->local_size, node->work_dimensions, has_local_size(node));
    default:
        return of_command(node, field);
    }
}

static struct value of_node(const struct model *model, const struct graph *graph,
                            const struct node *node, enum field field)
{
    static const char *const kinds[] = {"compute", "view", "copy", "sync"};
    switch (field) {
    case FIELD_KIND:
        return text(kinds[node->kind]);
    case FIELD_OP:
        return text(node->op);
    case FIELD_NAME:
        return text(node->name);
    case FIELD_DEVICE:
        return device_reference(model, node->device);
    case FIELD_FALLBACK:
        return word(fallback_names, node->fallback);
    case FIELD_SPLIT:
        return number(node->split);
    case FIELD_LAYER:
        return number(node->layer);
    case FIELD_QUEUE:
        return number(node->queue);
    case FIELD_INPUTS:
        return list(node->inputs.items, node->inputs.count, true);
    case FIELD_OUTPUTS:
        return list(node->outputs.items, node->outputs.count, true);
    case FIELD_MAY_WRITE:
        return list(node->may_write.items, node->may_write.count,
                    node->may_write.count || node->work_dimensions);
    case FIELD_TIMING:
        return text(timing_names[node->timing]);
    case FIELD_COPIED_BYTES:
        return number(node->copied_bytes);
    case FIELD_FUSED_INTO:
        return number(node->fused_into);
    case FIELD_SHARE:
        if (!node->time.runs || !graph->time.time_ns)
            return NOTHING;
        return (struct value){true, .percent = 100.0 * (double)node->time.time_ns /
                                               (double)graph->time.time_ns};
    default:
        break;
    }
    if (!(field_schemas[field].scopes & 1U << SCOPE_OPERAND) && field != FIELD_BUFFER_BYTES)
        return of_node_work(node, field);
    const struct operand *result = node_result(graph, node);
    return result ? value_of_operand(model, result, field) : NOTHING;
}

static struct value of_argument(const struct argument *argument, enum field field)
{
    switch (field) {
    case FIELD_NAME:
        return text(argument->name);
    case FIELD_TYPE:
        return text(argument->type);
    case FIELD_VALUE:
        return text(*argument->value ? argument->value : NULL);
    case FIELD_VARIED:
        return only_if_true(argument->varied && *argument->value);
    case FIELD_OPERAND:
        return number(argument->operand);
    case FIELD_BYTES:
        return number(argument->bytes);
    default:
        return NOTHING;
    }
}

static struct value of_launches(const struct model *model, const struct launch_sum *sum,
                                enum field field)
{
    switch (field) {
    case FIELD_NAME:
        return text(sum->name);
    case FIELD_DEVICE:
        return device_reference(model, sum->device);
    case FIELD_LAUNCHES:
        return number(sum->launches);
    case FIELD_TIMED_LAUNCHES:
        return number(sum->time.runs);
    case FIELD_COPIED_BYTES:
        return number(sum->copied_bytes);
    default:
        return value_of_time(&sum->time, field);
    }
}

struct value value_of_node(struct subject subject, enum field field)
{
    const struct node *node =
        &subject.graph->nodes.items[subject.scope == SCOPE_NODE ? subject.index : subject.node];
    switch (subject.scope) {
    case SCOPE_ARGUMENT:
        return of_argument(&node->arguments.items[subject.index], field);
    case SCOPE_KERNEL:
        return of_launches(subject.model, &node->kernels.items[subject.index], field);
    case SCOPE_TRANSFER:
        return of_launches(subject.model, &node->transfers.items[subject.index], field);
    default:
        return of_node(subject.model, subject.graph, node, field);
    }
}
