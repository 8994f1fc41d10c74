#include "engine/analysis/weights.h"

#include "engine/analysis/flow.h"
#include "engine/base/scope.h"

enum { LAYERS_MAX = 4096, ON_CPU = 1, ON_DEVICE = 2 };

/* A model's own layers can begin elsewhere than the graph's repeats do, so a number in the weight's
 * name comes first. */
static uint64_t layer_of(const char *name, const struct node *reader)
{
    const char *number = name ? strpbrk(name, "0123456789") : NULL;
    return number && number > name && number[-1] == '.' ? strtoull(number, NULL, 10)
                                                        : reader->layer;
}

bool weights_are_kept_on_cpu(const struct model *model, const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    AUTO_FREE uint64_t *sources = flow_sources(graph);
    AUTO_FREE uint8_t *places = heap_new(LAYERS_MAX, sizeof *places);
    EACH_ITEM (node, graph->nodes) {
        EACH_ITEM (input, node->inputs) {
            const struct operand *operand = &graph->operands.items[sources[*input]];
            const struct buffer *buffer = graph_extent(sums, sources[*input])->buffer;
            /* Experts that are uploaded in part have a copy with no source. */
            bool is_uploaded =
                operand->producer != ABSENT && graph->nodes.items[operand->producer].inserted;
            if (!node_is_work(node) || !buffer || (operand->role != ROLE_CONSTANT && !is_uploaded))
                continue;
            const char *name =
                is_uploaded && operand->name ? strchr(operand->name, '#') : operand->name;
            uint64_t layer = layer_of(name, node);
            if (layer < LAYERS_MAX)
                places[layer] |= !is_uploaded && model_is_offload_device(model, buffer->device)
                                     ? ON_DEVICE
                                     : ON_CPU;
        }
    }
    size_t divided = 0, left_behind = 0;
    for (size_t i = 0; i < LAYERS_MAX; i++) {
        divided += places[i] == (ON_CPU | ON_DEVICE);
        left_behind += places[i] == ON_CPU;
    }
    return divided > left_behind;
}
