#include "engine/output/report/words.h"

#include "engine/base/units.h"
#include "engine/model/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

__attribute__((format(printf, 2, 3))) static void append(struct words *words, const char *format,
                                                         ...)
{
    size_t length = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + length, sizeof words->text - length, format, arguments);
    va_end(arguments);
}

struct words words_for_node(const struct graph *graph, uint64_t index)
{
    const struct node *node = &graph->nodes.items[index];
    struct words words = {""};
    append(&words, "%.120s", node->op);
    if (node->name && *node->name && strcmp(node->name, node->op) != 0)
        append(&words, " %.120s", node->name);
    append(&words, " (node %" PRIu64 ")", index);
    return words;
}

struct words words_for_graph(const struct graph *graph)
{
    struct words words = {""};
    append(&words, "%.120s graph %zu",
           graph->name && *graph->name ? graph->name : phase_name(graph->runtime, graph->batch),
           graph->id);
    return words;
}

static void append_shape(struct words *words, const uint64_t *shape)
{
    size_t dimensions = shape_dimensions(shape, SHAPE_DIMENSIONS, 1);
    for (size_t i = 0; i < dimensions; i++)
        append(words, "%c%" PRIu64, i ? 'x' : ' ', shape[i]);
}

static struct words words_for(const struct form *form, bool with_shapes)
{
    struct words words = {""};
    for (size_t i = 0; i <= form->input_count; i++) {
        const struct form_operand *operand =
            i < form->input_count ? &form->inputs[i] : &form->result;
        if (!operand->type)
            continue;
        append(&words, "%s%s", !i ? "" : i < form->input_count ? ", " : " -> ", operand->type);
        if (with_shapes)
            append_shape(&words, operand->shape);
    }
    return words;
}

struct words words_for_types(const struct form *form)
{
    return words_for(form, false);
}

struct words words_for_form(const struct form *form)
{
    struct words words = words_for(form, true);
    if (form->work_items)
        append(&words, "%s", show_count(form->work_items, "work-item").text);
    return words;
}

static const char *name_of(const struct operand *operand)
{
    return operand->name && *operand->name ? operand->name : "unnamed";
}

struct words words_for_tensor(const struct graph *graph, const struct alive *alive)
{
    const struct operand *operand = &graph->operands.items[alive->operand];
    uint64_t shape[SHAPE_DIMENSIONS] = {1, 1, 1, 1};
    struct words words = {""};
    memcpy(shape, operand->shape, operand->dimensions * sizeof *shape);
    append(&words, "%.120s (", name_of(operand));
    if (operand->type && operand->dimensions) {
        append(&words, "%s", operand->type);
        append_shape(&words, shape);
        append(&words, ", ");
    }
    append(&words, "%s)", show_bytes(alive->bytes).text);
    return words;
}

struct words words_for_range(const struct graph *graph, const struct value_range *range)
{
    const uint64_t counts[] = {range->nans, range->infinities, range->negative_infinities};
    static const char *const names[] = {"NaN", "+inf", "-inf"};
    struct words words = {""};
    bool has_others = false;
    append(&words, "%.120s:", name_of(&graph->operands.items[range->operand]));
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i])
            append(&words, "%s %" PRIu64 " %s", has_others ? " and" : "", counts[i], names[i]);
        has_others |= counts[i] != 0;
    }
    if (has_others)
        append(&words, " of %" PRIu64, range->elements);
    if (!isnan(range->min))
        append(&words, "%s %.3g to %.3g", has_others ? ", the rest" : "", range->min, range->max);
    else if (!has_others)
        append(&words, " finite");
    return words;
}

struct words words_for_share(double percent)
{
    struct words words = {""};
    if (percent > 0 && percent < 0.01)
        append(&words, "under 0.01%%");
    else
        append(&words, "%.*f%%",
               percent >= 9.95 || percent == 0 ? 0
               : percent >= 0.095              ? 1
                                               : 2,
               percent);
    return words;
}

struct words words_for_cpus(const struct pool *pool)
{
    struct words words = {""};
    append(&words, "%s", show_count(pool->usable_cpus, "usable CPU").text);
    if (pool->usable_cpus < pool->use.cpus)
        append(&words, " (a quota of %g)", (double)pool->use.cpu_quota / 1000);
    return words;
}

struct words words_for_upload(const struct model *model, const struct upload *upload)
{
    const struct operand *target =
        node_result(upload->graph, &upload->graph->nodes.items[upload->node]);
    const char *name = target->buffer == ABSENT ? NULL : model->buffers.items[target->buffer].name;
    struct words words = {""};
    if (upload->is_constant)
        append(&words, "weights");
    else
        append(&words, "%.120s (%s)", name ? name : "a buffer", show_bytes(target->bytes).text);
    return words;
}

const char *words_for_device(const struct model *model, uint64_t device)
{
    return device == ABSENT ? "an unknown device" : model->devices.items[device].name;
}
