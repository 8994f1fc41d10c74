#include "engine/analysis/selection.h"

#include "engine/analysis/fields.h"
#include "engine/base/quantity.h"
#include "engine/base/scope.h"

#include <fnmatch.h>
#include <inttypes.h>

/* "288,1" */
static char *list_text(const struct value *value)
{
    char *text;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    for (size_t i = 0; i < value->count; i++)
        fprintf(out, "%s%" PRIu64, i ? "," : "", value->items[i]);
    fclose(out);
    return text;
}

/* Names can hold brackets, so a pattern also matches itself. Only `name` minds the letter case. */
static bool text_matches(enum field field, const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 ||
           fnmatch(pattern, text, field == FIELD_NAME ? 0 : FNM_CASEFOLD) == 0;
}

static bool value_matches(enum field field, const struct value *value, const char *pattern)
{
    const struct field_schema *schema = &field_schemas[field];
    if (schema->type == TYPE_NUMBER) {
        struct bounds bounds;
        return bounds_parse(pattern, schema->unit, &bounds) &&
               bounds_contain(&bounds,
                              schema->unit == UNIT_PERCENT ? value->real : (double)value->number);
    }
    if (schema->type == TYPE_LIST) {
        AUTO_FREE char *text = list_text(value);
        return text_matches(field, pattern, text);
    }
    if (schema->type == TYPE_FLAG)
        return text_matches(field, pattern, "true");
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, value->number);
    return text_matches(field, pattern, value->text) ||
           (schema->type != TYPE_TEXT && strcmp(pattern, id) == 0);
}

static bool passes(struct subject node, const struct condition *condition)
{
    struct value value = field_value(node, condition->field);
    EACH_ITEM (pattern, condition->patterns)
        if (value_exists(value) && value_matches(condition->field, &value, *pattern))
            return true;
    return false;
}

/* One step further along the edges. A view hands the step on in the direction that it came. */
static bool widen(const struct graph *graph, bool *kept)
{
    AUTO_FREE bool *is_made = heap_new(graph->operands.count, sizeof(bool)),
                   *is_read = heap_new(graph->operands.count, sizeof(bool));
    AUTO_FREE bool *joins = heap_new(graph->nodes.count, sizeof *joins);
    for (size_t turn = 0; turn < 2 * graph->order.count; turn++) {
        bool forward = turn < graph->order.count;
        size_t index = graph->order.items[forward ? turn : 2 * graph->order.count - 1 - turn];
        const struct node *node = &graph->nodes.items[index];
        bool *reached = forward ? is_made : is_read, touches = false;
        EACH_ITEM (operand, *(forward ? &node->inputs : &node->outputs))
            touches |= reached[*operand];
        joins[index] |= touches;
        EACH_ITEM (operand, *(forward ? &node->outputs : &node->inputs))
            reached[*operand] |= kept[index] || (touches && node->kind == NODE_VIEW);
    }
    bool grew = false;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        grew |= joins[i] && !kept[i];
        kept[i] |= joins[i];
    }
    return grew;
}

struct selected select_nodes(const struct totals *totals, const struct graph_totals *sums,
                             const struct profile_dump *dump)
{
    const struct graph *graph = sums->graph;
    struct selected selected = {.nodes = heap_new(graph->nodes.count, sizeof(bool)),
                                .operands = heap_new(graph->operands.count, sizeof(bool))};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        selected.nodes[i] = true;
        for (size_t k = 0; dump && k < dump->select.count && selected.nodes[i]; k++)
            selected.nodes[i] =
                passes(subject_of(totals, sums, SCOPE_NODE, i), &dump->select.items[k]);
    }
    for (uint64_t step = 0; dump && step < dump->neighbours && widen(graph, selected.nodes); step++)
        continue;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        selected.count += selected.nodes[i];
        EACH_ITEM (input, graph->nodes.items[i].inputs)
            selected.operands[*input] |= selected.nodes[i];
        EACH_ITEM (output, graph->nodes.items[i].outputs)
            selected.operands[*output] |= selected.nodes[i];
    }
    return selected;
}

static int compare_ranks(const void *left, const void *right, void *ranks)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right, *rank = ranks;
    return rank[a] != rank[b] ? order_of(rank[b], rank[a]) : order_of(a, b);
}

struct numbers selected_in_order(const struct selected *selected, const struct graph_totals *sums,
                                 enum order order)
{
    const struct graph *graph = sums->graph;
    struct numbers nodes = {0};
    AUTO_FREE uint64_t *ranks = heap_new(graph->nodes.count, sizeof *ranks);
    EACH_ITEM (index, graph->order) {
        uint64_t result = node_result(&graph->nodes.items[*index]);
        if (selected->nodes[*index])
            LIST_APPEND(nodes, *index);
        if (order == ORDER_TIME)
            ranks[*index] = sums->nodes[*index].time.time_ns;
        if (order == ORDER_BYTES && result != ABSENT)
            ranks[*index] = graph_extent(sums, result)->bytes + 1;
    }
    if (order != ORDER_EXECUTION && nodes.count)
        qsort_r(nodes.items, nodes.count, sizeof *nodes.items, compare_ranks, ranks);
    return nodes;
}

void selected_fini(struct selected *selected)
{
    free(selected->nodes);
    free(selected->operands);
}
