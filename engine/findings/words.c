#include "engine/findings/words.h"

#include "engine/base/units.h"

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
    if (node->name && strcmp(node->name, node->op) != 0)
        append(&words, " %.120s", node->name);
    append(&words, " (node %" PRIu64 ")", index);
    return words;
}

struct words words_for_kernel(const char *name, uint64_t program)
{
    struct words words = {""};
    append(&words, "%.280s", name);
    if (program != ABSENT)
        append(&words, " (program %" PRIu64 ")", program);
    return words;
}

struct words words_for_site(const struct site *site)
{
    struct words words = {""};
    if (site)
        append(&words, " in %.120s", site->name);
    return words;
}

struct words words_for_work_size(const struct work_size *size)
{
    struct words words = {""};
    for (size_t i = 0; i < size->dimensions; i++)
        append(&words, "%s%" PRIu64, i ? "x" : "", size->global[i]);
    append(&words, " work-item%s", numbers_product(size->global, size->dimensions) == 1 ? "" : "s");
    for (size_t i = 0; i < size->dimensions && size->local[i] != ABSENT; i++)
        append(&words, "%s%" PRIu64, i ? "x" : " in groups of ", size->local[i]);
    return words;
}

struct words words_for_graph(const struct graph *graph)
{
    struct words words = {""};
    append(&words, "%.120s graph %zu", graph->name ? graph->name : graph->phase, graph->id);
    return words;
}

struct words words_for_rate(const struct phase *phase)
{
    struct words words = {""};
    bool has_tokens = phase->tokens && phase->tokens_ns;
    double rate = has_tokens ? 1e9 * (double)phase->tokens / (double)phase->tokens_ns
                             : 1e9 * (double)phase->runs.count / (double)phase->runs.sum;
    append(&words, "%.*f %s/s",
           rate < 10     ? 2
           : rate < 1000 ? 1
                         : 0,
           rate, has_tokens ? "tokens" : "runs");
    return words;
}

static void append_shape(struct words *words, const struct signature_operand *operand)
{
    for (size_t i = 0; i < operand->rank; i++)
        append(words, "%c%" PRIu64, i ? 'x' : ' ', operand->dimensions[i]);
}

static struct words words_for(const struct op_signature *signature, bool with_shapes)
{
    struct words words = {""};
    for (size_t i = 0; i <= signature->input_count; i++) {
        bool is_input = i < signature->input_count;
        const struct signature_operand *operand =
            is_input ? &signature->inputs[i] : &signature->result;
        if (!operand->type)
            continue;
        append(&words, "%s%s", !i ? "" : is_input ? ", " : " -> ", operand->type);
        if (with_shapes)
            append_shape(&words, operand);
    }
    return words;
}

struct words words_for_types(const struct op_signature *signature)
{
    return words_for(signature, false);
}

struct words words_for_signature(const struct op_signature *signature)
{
    struct words words = words_for(signature, true);
    if (signature->work_items)
        append(&words, "%s", words_for_work_size(&signature->work_size).text);
    return words;
}

/* Of their inputs, the first whose shapes differ; else their results. */
struct words words_for_refused_size(const struct model *model, const struct fallback_cost *cost)
{
    struct op_signature refused = op_signature_shown(cost->sums, cost->node),
                        accepted = op_signature_shown(cost->accepted, cost->accepted_node);
    size_t i = 0, count = least_of(refused.input_count, accepted.input_count);
    while (i < count && refused.inputs[i].rank == accepted.inputs[i].rank &&
           (!refused.inputs[i].rank ||
            memcmp(refused.inputs[i].dimensions, accepted.inputs[i].dimensions,
                   refused.inputs[i].rank * sizeof(uint64_t)) == 0))
        i++;
    struct words words = {""};
    append(&words, "its %s is", i < count ? "input" : "result");
    append_shape(&words, i < count ? &refused.inputs[i] : &refused.result);
    append(&words, ", where");
    append_shape(&words, i < count ? &accepted.inputs[i] : &accepted.result);
    append(&words, " of the same types ran on %.120s", words_for_device(model, cost->device));
    return words;
}

static const char *name_of(const struct operand *operand)
{
    return operand->name ? operand->name : "unnamed";
}

struct words words_for_tensor(const struct graph_totals *sums, const struct alive *alive)
{
    struct signature_operand operand =
        signature_operand_of(sums->graph, sums->shapes, alive->operand);
    struct words words = {""};
    append(&words, "%.120s (", name_of(&sums->graph->operands.items[alive->operand]));
    if (operand.type && graph_extent(sums, alive->operand)->rank) {
        append(&words, "%s", operand.type);
        append_shape(&words, &operand);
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

struct words words_for_cpus(const struct pool *pool)
{
    struct words words = {""};
    append(&words, "%s", show_count(pool->usable_cpus, "usable CPU").text);
    if (pool->usable_cpus < pool->use.cpus)
        append(&words, " (a quota of %g)", (double)pool->use.cpu_quota / 1000);
    return words;
}

struct words words_for_upload(const struct upload *upload)
{
    const struct extent *target =
        graph_extent(upload->sums, node_result(&upload->sums->graph->nodes.items[upload->node]));
    const char *name = target->buffer && *target->buffer->name ? target->buffer->name : NULL;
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
