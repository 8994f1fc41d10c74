/* The fields of a node, and of its arguments and kernels. */
#include "engine/analysis/field_values.h"

static struct value value_indices(struct index_list list)
{
    return value_numbers(list.items, list.count);
}

static bool has_local_size(const struct work_size *size)
{
    for (size_t i = 0; i < size->dimensions; i++)
        if (size->local[i] == ABSENT || !size->local[i])
            return false;
    return true;
}

/* Since OpenCL 2.0 the last group of a dimension can be smaller than the others. */
static uint64_t work_groups(const struct work_size *size)
{
    uint64_t groups = 1;
    for (size_t i = 0; i < size->dimensions; i++)
        groups *= size->global[i] / size->local[i] + (size->global[i] % size->local[i] != 0);
    return groups;
}

struct value value_of_work_size(const struct work_size *size, enum field field)
{
    if (!size ||
        ((field == FIELD_WORK_GROUPS || field == FIELD_LOCAL_SIZE) && !has_local_size(size)))
        return NO_VALUE;
    if (field == FIELD_GLOBAL_SIZE || field == FIELD_LOCAL_SIZE)
        return value_numbers(field == FIELD_LOCAL_SIZE ? size->local : size->global,
                             size->dimensions);
    return value_number(field == FIELD_WORK_GROUPS
                            ? work_groups(size)
                            : numbers_product(size->global, size->dimensions));
}

static struct value of_command(const struct node_details *details, uint64_t timed_runs,
                               enum field field)
{
    const struct command *shown = &details->shown;
    switch (field) {
    case FIELD_QUEUE:
        return value_number(shown->queue);
    case FIELD_LOCAL_BYTES:
        return value_number(shown->local_bytes);
    case FIELD_QUEUED_NS:
        return value_number(command_time_before(shown, shown->queue_delay_ns));
    case FIELD_SUBMITTED_NS:
        return value_number(command_time_before(shown, shown->submit_delay_ns));
    case FIELD_START_NS:
        return value_number(shown->at.start_ns);
    case FIELD_END_NS:
        return value_if(shown->at.start_ns != ABSENT,
                        value_number(shown->at.start_ns + shown->at.time_ns));
    case FIELD_LATENCY_NS:
        return value_if(
            details->queue_delay.runs,
            value_number((uint64_t)((long double)details->queue_delay.time_ns * timed_runs /
                                    greatest_of(details->queue_delay.runs, 1))));
    case FIELD_BLOCKED_NS:
        return value_number(absent_if_zero(details->blocked_ns));
    default:
        return NO_VALUE;
    }
}

static struct value of_node_totals(const struct graph_totals *sums, size_t index, enum field field)
{
    const struct node_totals *node = &sums->nodes[index];
    const struct node_details *details = node_details_of(sums, index);
    switch (field) {
    case FIELD_TIMING:
        return value_text(timing_names[node->timing]);
    case FIELD_TIME_NS:
    case FIELD_TIMED_RUNS:
    case FIELD_MEAN_NS:
        return value_of_time(&node->time, field);
    case FIELD_SHARE:
        return value_if(node->time.runs && sums->time.time_ns,
                        value_share(node->time.time_ns, sums->time.time_ns));
    case FIELD_COPIED_BYTES:
        return value_number(node->copied_bytes);
    case FIELD_OVERLAPS:
        return value_only_if_true(node->overlaps);
    case FIELD_FUSED_INTO:
        return value_number(node->fused_into);
    case FIELD_FALLBACK:
        return value_word(fallback_names, shapes_plan(sums->shapes, index).fallback);
    case FIELD_THREADS:
        return value_number(node->threads);
    case FIELD_TASKS_PLANNED:
        return value_number(shapes_plan(sums->shapes, index).tasks);
    case FIELD_THREADS_ACTIVE:
        return value_number(node->threads_active);
    case FIELD_BUSY_NS:
        return value_number(node->busy_ns);
    case FIELD_WAIT_NS:
        return value_number(node->wait_ns);
    case FIELD_THREAD_BUSY_NS:
        return value_if(
            details->thread_busy_ns.count,
            value_numbers(details->thread_busy_ns.items, details->thread_busy_ns.count));
    case FIELD_WORK_ITEMS:
    case FIELD_WORK_GROUPS:
    case FIELD_GLOBAL_SIZE:
    case FIELD_LOCAL_SIZE:
        if (details->local_size_varied && (field == FIELD_LOCAL_SIZE || field == FIELD_WORK_GROUPS))
            return NO_VALUE;
        return value_of_work_size(shapes_work_size(sums->shapes, index), field);
    case FIELD_VARIED:
        return value_only_if_true(details->local_size_varied || details->global_size_varied);
    case FIELD_RUNS:
        return value_if(sums->graph->traits->nodes_are_commands && details->runs < sums->runs,
                        value_number(details->runs));
    default:
        return details->is_command ? of_command(details, sums->nodes[index].time.runs, field)
                                   : NO_VALUE;
    }
}

static struct value of_node(struct subject subject, enum field field)
{
    static const char *const kinds[] = {"compute", "view", "copy", "sync"};
    const struct graph_totals *sums = subject.sums;
    const struct node *node = &sums->graph->nodes.items[subject.index];
    switch (field) {
    case FIELD_KIND:
        return value_text(kinds[node->kind]);
    case FIELD_OP:
        return value_text(node->op);
    case FIELD_NAME:
        return value_text(node->name);
    case FIELD_DEVICE:
        return value_device(subject.totals, node->device);
    case FIELD_NUMBER:
        return value_number(subject.index < sums->graph->node_numbers.count
                                ? sums->graph->node_numbers.items[subject.index]
                                : ABSENT);
    case FIELD_SPLIT:
        return value_number(node->split);
    case FIELD_LAYER:
        return value_number(node->layer);
    case FIELD_PROGRAM:
        return value_number(node->program);
    case FIELD_SITE:
    case FIELD_STACK:
        return value_of_site(node->site, field);
    case FIELD_INPUTS:
        return value_indices(node->inputs);
    case FIELD_OUTPUTS:
        return value_indices(node->outputs);
    case FIELD_MAY_WRITE:
        return value_if(node->may_write.count || shapes_work_size(sums->shapes, subject.index),
                        value_indices(node->may_write));
    case FIELD_AFTER:
        return value_if(node->after.count, value_indices(node->after));
    case FIELD_UNSELECTED:
        return value_only_if_true(node->unselected);
    case FIELD_OPAQUE:
        return value_only_if_true(node->opaque);
    default:
        break;
    }
    if (!(field_schemas[field].scopes & 1U << SCOPE_OPERAND) && field != FIELD_BUFFER_BYTES)
        return of_node_totals(sums, subject.index, field);
    uint64_t result = node_result(node);
    return result == ABSENT ? NO_VALUE : value_of_operand(sums, result, field);
}

static struct value of_argument(const struct parameter *parameter,
                                const struct shown_argument *shown, enum field field)
{
    switch (field) {
    case FIELD_NAME:
        return value_text(parameter->name);
    case FIELD_TYPE:
        return value_text(parameter->type);
    case FIELD_VALUE:
        return value_literal(shown->text.text);
    case FIELD_VARIED:
        return value_only_if_true(shown->varied && shown->argument.kind == ARGUMENT_SCALAR);
    case FIELD_OPERAND:
        return value_number(parameter->operand);
    case FIELD_BYTES:
        return value_if(shown->argument.kind == ARGUMENT_SIZE, value_number(shown->argument.value));
    default:
        return NO_VALUE;
    }
}

static struct value of_launches(const struct totals *totals, const struct launch_sum *sum,
                                enum field field)
{
    switch (field) {
    case FIELD_NAME:
        return value_text(sum->name);
    case FIELD_DEVICE:
        return value_device(totals, sum->device);
    case FIELD_LAUNCHES:
        return value_number(sum->launches);
    case FIELD_TIMED_LAUNCHES:
        return value_number(sum->time.runs);
    case FIELD_COPIED_BYTES:
        return value_number(sum->copied_bytes);
    default:
        return value_of_time(&sum->time, field);
    }
}

struct value value_of_node(struct subject subject, enum field field)
{
    if (subject.scope == SCOPE_NODE)
        return of_node(subject, field);
    if (subject.is_of_split)
        return of_launches(subject.totals,
                           &subject.sums->splits[subject.node].kernels.items[subject.index], field);
    const struct node_details *details = node_details_of(subject.sums, subject.node);
    if (subject.scope == SCOPE_ARGUMENT)
        return of_argument(
            &subject.sums->graph->nodes.items[subject.node].parameters.items[subject.index],
            &details->arguments.items[subject.index], field);
    const struct launch_sums *launches =
        subject.scope == SCOPE_KERNEL ? &details->kernels : &details->transfers;
    return of_launches(subject.totals, &launches->items[subject.index], field);
}
