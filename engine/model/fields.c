#include "engine/model/value.h"

enum { JSON_VERSION = 1 };

struct value value_of_time(const struct timed *time, enum field field)
{
    if (!time->runs)
        return NOTHING;
    if (field == FIELD_TIME_NS || field == FIELD_TIMED_RUNS)
        return number(field == FIELD_TIME_NS ? time->time_ns : time->runs);
    return field == FIELD_MEAN_NS ? number(time->time_ns / time->runs) : NOTHING;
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
    case FIELD_ENDING:
        return word(ending_names, model->ending);
    case FIELD_REASON:
        return text(model->ending_reason);
    case FIELD_PID:
        return number(model->pid);
    case FIELD_PROGRAM:
        return text(model->program);
    case FIELD_ARGV:
        return text(model->argv);
    default:
        return NOTHING;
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
    case FIELD_PEAK_BYTES:
        return device->peak_bytes ? number(device->peak_bytes) : NOTHING;
    default:
        return NOTHING;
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
    case FIELD_KIND:
        return word(memory_kind_names, buffer->kind);
    case FIELD_CREATED_NS:
        return number(buffer->created_ns);
    case FIELD_RELEASED_NS:
        return number(buffer->released_ns);
    default:
        return NOTHING;
    }
}

static struct value of_graph(const struct graph *graph, enum field field)
{
    switch (field) {
    case FIELD_RUNTIME:
        return text(graph->runtime);
    case FIELD_NAME:
        return text(graph->name);
    case FIELD_TOPOLOGY:
        return text(graph->topology);
    case FIELD_BATCH:
        return word(batch_names, graph->batch);
    case FIELD_RUNS:
        return number(graph->runs);
    case FIELD_RUNS_SEEN:
        return number(graph->runs_seen);
    case FIELD_DISTURBED:
        return only_if_true(graph->checked_runs);
    default:
        return value_of_time(&graph->time, field);
    }
}

static struct value of_split(const struct model *model, const struct split *split, enum field field)
{
    if (field == FIELD_DEVICE)
        return device_reference(model, split->device);
    if (field == FIELD_WAIT_NS)
        return split->time.runs || split->wait_ns ? number(split->wait_ns) : NOTHING;
    return value_of_time(&split->time, field);
}

struct value value_of_operand(const struct model *model, const struct operand *operand,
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
    case FIELD_WRITTEN_BY:
        return text(operand->written_by);
    case FIELD_VALUE:
        return text(operand->value);
    case FIELD_SUBGRAPH:
        return number(operand->subgraph);
    case FIELD_BUFFER:
        return buffer ? reference(operand->buffer, buffer->name) : NOTHING;
    case FIELD_BUFFER_BYTES:
        return buffer ? number(buffer->bytes) : NOTHING;
    case FIELD_OFFSET:
        return buffer ? number(operand->offset) : NOTHING;
    default:
        return NOTHING;
    }
}

static struct value of_call(const struct call *call, enum field field)
{
    switch (field) {
    case FIELD_CALL:
        return text(call->call);
    case FIELD_ERROR:
        return text(call->error);
    case FIELD_COUNT:
        return number(call->count);
    case FIELD_TIME_NS:
        return number(call->time_ns);
    case FIELD_NAME:
        return text(call->kernels);
    case FIELD_LOG:
        return text(call->log);
    default:
        return NOTHING;
    }
}

static struct value of_leak(const struct leak *leak, enum field field)
{
    if (field == FIELD_KIND)
        return word(object_kind_names, leak->kind);
    return field == FIELD_COUNT   ? number(leak->count)
           : field == FIELD_BYTES ? number(leak->bytes)
                                  : NOTHING;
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
    case SCOPE_ARGUMENT:
    case SCOPE_KERNEL:
    case SCOPE_TRANSFER:
        return value_of_node(subject, field);
    case SCOPE_BUILD:
        return of_call(&model->builds.items[subject.index], field);
    case SCOPE_FAILURE:
        return of_call(&model->failures.items[subject.index], field);
    case SCOPE_WAIT:
        return of_call(&model->waits.items[subject.index], field);
    case SCOPE_LEAK:
        return of_leak(&model->leaks.items[subject.index], field);
    case SCOPE_OPERAND:
        return value_of_operand(model, &graph->operands.items[subject.index], field);
    default:
        return of_capture(model, field);
    }
}
