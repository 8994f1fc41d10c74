#include "engine/analysis/field_values.h"

enum { JSON_VERSION = 1 };

struct value value_of_time(const struct timed *time, enum field field)
{
    if (!time->runs)
        return NO_VALUE;
    if (field == FIELD_TIME_NS || field == FIELD_TIMED_RUNS)
        return value_number(field == FIELD_TIME_NS ? time->time_ns : time->runs);
    return field == FIELD_MEAN_NS ? value_number(time->time_ns / time->runs) : NO_VALUE;
}

static struct value of_capture(const struct totals *totals, enum field field)
{
    const struct model *model = totals->model;
    switch (field) {
    case FIELD_VERSION:
        return value_number(JSON_VERSION);
    case FIELD_COMPLETE:
        return value_flag(model_is_complete(model));
    case FIELD_LOST:
        return value_number(totals_lost(totals));
    case FIELD_ENDING:
        return value_word(ending_names, model->ending);
    case FIELD_REASON:
        return value_text(model->ending_reason);
    case FIELD_DELETED_NS:
        return value_if(model->lacks_start && model->is_whole_set,
                        value_number(model->before_start.time_ns));
    case FIELD_PID:
        return value_number(model->pid);
    case FIELD_STARTED:
        return value_text(model->started);
    case FIELD_PROGRAM:
        return value_text(model->program);
    case FIELD_ARGV:
        return value_text(model->argv);
    default:
        return NO_VALUE;
    }
}

static struct value of_device(const struct totals *totals, size_t index, enum field field)
{
    const struct device *device = &totals->model->devices.items[index];
    switch (field) {
    case FIELD_NAME:
        return value_text(device->name);
    case FIELD_KIND:
        return value_word(device_kind_names, device->kind);
    case FIELD_DESCRIPTION:
        return value_text(device->description);
    case FIELD_PEAK_BYTES:
        return value_number(absent_if_zero(totals->devices.items[index].peak_bytes));
    default:
        return NO_VALUE;
    }
}

static struct value of_buffer(const struct totals *totals, size_t index, enum field field)
{
    const struct buffer *buffer = totals->buffers.items[index].buffer;
    switch (field) {
    case FIELD_DEVICE:
        return value_device(totals, buffer->device);
    case FIELD_NAME:
        return value_if(*buffer->name, value_text(buffer->name));
    case FIELD_BYTES:
        return value_number(buffer->bytes);
    case FIELD_USE:
        return value_word(buffer_use_names, totals->buffers.items[index].use);
    case FIELD_KIND:
        return value_word(memory_kind_names, buffer->kind);
    case FIELD_CREATED_NS:
        return value_number(buffer->created_ns);
    case FIELD_RELEASED_NS:
        return value_number(buffer->released_ns);
    default:
        return NO_VALUE;
    }
}

static struct value of_graph(const struct graph_totals *sums, enum field field)
{
    const struct graph *graph = sums->graph;
    switch (field) {
    case FIELD_RUNTIME:
        return value_text(graph->runtime);
    case FIELD_NAME:
        return value_text(graph->name);
    case FIELD_TOPOLOGY:
        return value_text(graph->topology);
    case FIELD_BATCH:
        return value_word(batch_names, graph->batch);
    case FIELD_MODEL:
        return value_text(graph->model);
    case FIELD_PHASE:
        return value_text(graph->phase);
    case FIELD_RUNS:
        return value_number(sums->runs);
    case FIELD_RUNS_SEEN:
        return value_number(sums->runs_seen);
    case FIELD_DISTURBED:
        return value_only_if_true(sums->checked_runs);
    default:
        return value_of_time(&sums->time, field);
    }
}

static struct value of_split(struct subject subject, enum field field)
{
    const struct split_totals *split = &subject.sums->splits[subject.index];
    if (field == FIELD_DEVICE)
        return value_device(subject.totals,
                            subject.sums->graph->splits.items[subject.index].device);
    if (field == FIELD_WAIT_NS)
        return value_if(split->time.runs || split->wait_ns, value_number(split->wait_ns));
    return value_of_time(&split->time, field);
}

struct value value_of_operand(const struct graph_totals *sums, size_t index, enum field field)
{
    static const char *const roles[] = {"temporary", "input", "output",
                                        "constant",  "state", "omitted"};
    const struct operand *operand = &sums->graph->operands.items[index];
    const struct operand_totals *own = &sums->operands[index];
    const struct extent *extent = graph_extent(sums, index);
    switch (field) {
    case FIELD_NAME:
        return value_text(operand->name);
    case FIELD_TYPE:
        return value_text(operand->type);
    case FIELD_SHAPE:
        return value_if(extent->rank,
                        value_numbers(shapes_dimensions(sums->shapes, index), extent->rank));
    case FIELD_SHAPE_MIN:
        return value_if(extent->rank && own->least, value_numbers(own->least, extent->rank));
    case FIELD_STRIDES:
        return value_if(extent->stride_count,
                        value_numbers(shapes_strides(sums->shapes, index),
                                      least_of(extent->rank, extent->stride_count)));
    case FIELD_BYTES:
        return value_number(extent->bytes);
    case FIELD_NUMBER:
        return value_number(index < sums->graph->operand_numbers.count
                                ? sums->graph->operand_numbers.items[index]
                                : ABSENT);
    case FIELD_ROLE:
        return value_text(roles[own->role]);
    case FIELD_WRITTEN_BY:
        return value_text(extent->written_by);
    case FIELD_VALUE:
        return value_literal(operand->value);
    case FIELD_SUBGRAPH:
        return operand->subgraph ? value_number(operand->subgraph->id) : NO_VALUE;
    case FIELD_BUFFER:
        return extent->buffer ? value_reference(own->buffer, extent->buffer->name) : NO_VALUE;
    case FIELD_BUFFER_BYTES:
        return extent->buffer ? value_number(extent->buffer->bytes) : NO_VALUE;
    case FIELD_OFFSET:
        return value_if(extent->buffer, value_number(extent->offset));
    default:
        return NO_VALUE;
    }
}

struct value value_of_site(const struct site *site, enum field field)
{
    return !site ? NO_VALUE : value_text(field == FIELD_SITE ? site->name : site->stack);
}

static struct value of_call(const struct call *call, enum field field)
{
    switch (field) {
    case FIELD_CALL:
        return value_text(call->call);
    case FIELD_ERROR:
        return value_text(call->error);
    case FIELD_COUNT:
        return value_number(call->count);
    case FIELD_TIME_NS:
        return value_number(call->time_ns);
    case FIELD_NAME:
        return value_text(call->kernels);
    case FIELD_LOG:
        return value_text(call->log);
    case FIELD_KERNEL:
        return value_text(call->kernels);
    case FIELD_PROGRAM:
        return value_number(call->program);
    case FIELD_SITE:
    case FIELD_STACK:
        return value_of_site(call->site, field);
    case FIELD_GLOBAL_SIZE:
    case FIELD_LOCAL_SIZE:
        return value_of_work_size(call->work_size.dimensions ? &call->work_size : NULL, field);
    default:
        return NO_VALUE;
    }
}

static struct value of_leak(const struct leak *leak, enum field field)
{
    if (field == FIELD_KIND)
        return value_word(object_kind_names, leak->kind);
    if (field == FIELD_SITE || field == FIELD_STACK)
        return value_of_site(leak->site, field);
    return field == FIELD_COUNT   ? value_number(leak->count)
           : field == FIELD_BYTES ? value_number(leak->bytes)
                                  : NO_VALUE;
}

static struct value of_subject(struct subject subject, enum field field)
{
    const struct totals *totals = subject.totals;
    if (field == FIELD_ID || field == FIELD_INDEX)
        return value_number(subject.index);
    switch (subject.scope) {
    case SCOPE_DEVICE:
        return of_device(totals, subject.index, field);
    case SCOPE_BUFFER:
        return of_buffer(totals, subject.index, field);
    case SCOPE_GRAPH:
        return of_graph(subject.sums, field);
    case SCOPE_SPLIT:
        return of_split(subject, field);
    case SCOPE_NODE:
    case SCOPE_ARGUMENT:
    case SCOPE_KERNEL:
    case SCOPE_TRANSFER:
        return value_of_node(subject, field);
    case SCOPE_BUILD:
        return of_call(&totals->api.builds.items[subject.index], field);
    case SCOPE_FAILURE:
        return of_call(&totals->api.failures.items[subject.index].call, field);
    case SCOPE_WAIT:
        return of_call(&totals->api.waits.items[subject.index], field);
    case SCOPE_LEAK:
        return of_leak(&totals->api.leaks.items[subject.index], field);
    case SCOPE_OPERAND:
        return value_of_operand(subject.sums, subject.index, field);
    default:
        return of_capture(totals, field);
    }
}

struct value field_value(struct subject subject, enum field field)
{
    struct value value = of_subject(subject, field);
    value.unit = field_schemas[field].unit;
    return value;
}

void fields_put(struct row *row, struct subject subject)
{
    for (enum field field = 0; field < FIELD_TOTAL; field++)
        if (field_schemas[field].scopes & 1U << subject.scope)
            row_put(row, field_schemas[field].name, field_value(subject, field));
}
