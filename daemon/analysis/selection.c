#include "daemon/analysis/selection.h"

#include "daemon/model/fields.h"
#include "daemon/profile/quantity.h"
#include "daemon/scope.h"

#include <fnmatch.h>
#include <inttypes.h>

/* "288,1" */
static char *list_text(const struct value *value)
{
    char *text;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    for (size_t i = 0; i < value->count; i++)
        fprintf(out, "%s%" PRIu64, i ? "," : "", value->list[i]);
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
               bounds_contain(&bounds, schema->unit == UNIT_PERCENT ? value->percent
                                                                    : (double)value->number);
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
        if (value.present && value_matches(condition->field, &value, *pattern))
            return true;
    return false;
}

struct selected select_nodes(const struct model *model, const struct graph *graph,
                             const struct selection *selection)
{
    struct selected selected = {heap_new(graph->nodes.count, sizeof(bool)),
                                heap_new(graph->operands.count, sizeof(bool)), 0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        bool kept = true;
        EACH_ITEM (condition, *selection)
            kept = kept && passes((struct subject){model, graph, SCOPE_NODE, i}, condition);
        selected.nodes[i] = kept;
        selected.count += kept;
        EACH_ITEM (input, graph->nodes.items[i].inputs)
            selected.operands[*input] |= kept;
        EACH_ITEM (output, graph->nodes.items[i].outputs)
            selected.operands[*output] |= kept;
    }
    return selected;
}

void selected_fini(struct selected *selected)
{
    free(selected->nodes);
    free(selected->operands);
}
