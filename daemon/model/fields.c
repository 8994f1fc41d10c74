#include "daemon/model/fields.h"

enum { JSON_VERSION = 1 };

static const struct value nothing;

static struct value number(uint64_t value)
{
    return (struct value){.present = value != ABSENT, .number = value};
}

static struct value text(const char *value)
{
    return (struct value){.present = value != NULL, .text = value};
}

/* The first word of each enum means that it is not known. */
static struct value word(const char *const *names, unsigned value)
{
    return value ? text(names[value]) : nothing;
}

static struct value list(const uint64_t *items, size_t count, bool present)
{
    return (struct value){.present = present, .list = items, .count = count};
}

static struct value reference(uint64_t id, const char *name)
{
    return (struct value){.present = true, .number = id, .text = name ? name : "unnamed"};
}

static struct value device_reference(const struct model *model, uint64_t id)
{
    return id == ABSENT ? nothing : reference(id, model->devices.items[id].name);
}

static struct value of_time(const struct timed *time, enum field field)
{
    if (!time->runs)
        return nothing;
    if (field == FIELD_TIME_NS || field == FIELD_TIMED_RUNS)
        return number(field == FIELD_TIME_NS ? time->time_ns : time->runs);
    return field == FIELD_MEAN_NS ? number(time->time_ns / time->runs) : nothing;
}

static struct value of_capture(const struct model *model, enum field field)
{
    switch (field) {
    case FIELD_VERSION:
        return number(JSON_VERSION);
    case FIELD_COMPLETE:
        return number(model_is_complete(model));
    case FIELD_LOST:
        return number(model_lost(model));
    case FIELD_PID:
        return number(model->pid);
    case FIELD_PROGRAM:
        return text(model->program);
    default:
        return nothing;
    }
}

static struct value of_device(const struct device *device, enum field field)
{
    switch (field) {
    case FIELD_NAME:
        return text(device->name);
    case FIELD_KIND:
        return word(device_kind_names, device->kind);
    case FIELD_DESCRIPTION:
        return text(device->description);
    default:
        return nothing;
    }
}

static struct value of_buffer(const struct model *model, const struct buffer *buffer,
                              enum field field)
{
    switch (field) {
    case FIELD_DEVICE:
        return device_reference(model, buffer->device);
    case FIELD_NAME:
        return text(buffer->name);
    case FIELD_BYTES:
        return number(buffer->bytes);
    case FIELD_USE:
        return word(buffer_use_names, buffer->use);
    default:
        return nothing;
    }
}

static struct value of_graph(const struct graph *graph, enum field field)
{
    switch (field) {
    case FIELD_RUNTIME:
        return text(graph->runtime);
    case FIELD_TOPOLOGY:
        return text(graph->topology);
    case FIELD_BATCH:
        return word(batch_names, graph->batch);
    case FIELD_RUNS:
        return number(graph->runs);
    case FIELD_RUNS_SEEN:
        return number(graph->runs_seen);
    default:
        return of_time(&graph->time, field);
    }
}

static struct value of_split(const struct model *model, const struct split *split, enum field field)
{
    if (field == FIELD_DEVICE)
        return device_reference(model, split->device);
    if (field == FIELD_WAIT_NS)
        return split->time.runs || split->wait_ns ? number(split->wait_ns) : nothing;
    return of_time(&split->time, field);
}

static struct value of_operand(const struct model *model, const struct operand *operand,
                               enum field field)
{
    static const char *const roles[] = {"temporary", "input", "output",
                                        "constant",  "state", "omitted"};
    const struct buffer *buffer =
        operand->buffer == ABSENT ? NULL : &model->buffers.items[operand->buffer];
    switch (field) {
    case FIELD_NAME:
        return text(operand->name);
    case FIELD_TYPE:
        return text(operand->type);
    case FIELD_SHAPE:
        return list(operand->shape, operand->dimensions, operand->dimensions);
    case FIELD_SHAPE_MIN:
        return list(operand->shape_min, operand->dimensions,
                    operand->dimensions && operand->varied);
    case FIELD_STRIDES:
        return list(operand->strides, operand->dimensions, operand->has_strides);
    case FIELD_BYTES:
        return number(operand->bytes);
    case FIELD_ROLE:
        return text(roles[operand->role]);
    case FIELD_BUFFER:
        return buffer ? reference(operand->buffer, buffer->name) : nothing;
    case FIELD_BUFFER_BYTES:
        return buffer ? number(buffer->bytes) : nothing;
    case FIELD_OFFSET:
        return buffer ? number(operand->offset) : nothing;
    default:
        return nothing;
    }
}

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
                   : nothing;
    case FIELD_WORK_GROUPS:
        return has_local_size(node) ? number(work_groups(node)) : nothing;
    case FIELD_GLOBAL_SIZE:
        return list(node->global_size, node->work_dimensions, node->work_dimensions);
    case FIELD_LOCAL_SIZE:
        return list(node->local_size, node->work_dimensions, has_local_size(node));
    default:
        return of_time(&node->time, field);
    }
}

static struct value of_node(const struct model *model, const struct graph *graph,
                            const struct node *node, enum field field)
{
    static const char *const kinds[] = {"compute", "view", "copy"};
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
            return nothing;
        return (struct value){true, .percent = 100.0 * (double)node->time.time_ns /
                                               (double)graph->time.time_ns};
    default:
        break;
    }
    if (!(field_schemas[field].scopes & 1U << SCOPE_OPERAND) && field != FIELD_BUFFER_BYTES)
        return of_node_work(node, field);
    const struct operand *result = node_result(graph, node);
    return result ? of_operand(model, result, field) : nothing;
}

struct value field_value(struct subject subject, enum field field)
{
    const struct model *model = subject.model;
    const struct graph *graph = subject.graph;
    if (field == FIELD_ID || field == FIELD_INDEX)
        return number(subject.index);
    switch (subject.scope) {
    case SCOPE_DEVICE:
        return of_device(&model->devices.items[subject.index], field);
    case SCOPE_BUFFER:
        return of_buffer(model, &model->buffers.items[subject.index], field);
    case SCOPE_GRAPH:
        return of_graph(graph, field);
    case SCOPE_SPLIT:
        return of_split(model, &graph->splits.items[subject.index], field);
    case SCOPE_NODE:
        return of_node(model, graph, &graph->nodes.items[subject.index], field);
    case SCOPE_OPERAND:
        return of_operand(model, &graph->operands.items[subject.index], field);
    default:
        return of_capture(model, field);
    }
}
