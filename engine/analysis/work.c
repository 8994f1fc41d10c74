#include "engine/analysis/work.h"

static double elements_of(const struct shapes *shapes, uint64_t operand)
{
    return (double)numbers_product(shapes_dimensions(shapes, operand),
                                   shapes->extents.items[operand].rank);
}

/* A view's bytes span its gaps too, so they count only for types that come in blocks. */
static double bytes_of(const struct graph *graph, const struct shapes *shapes, uint64_t operand)
{
    const char *type = graph->operands.items[operand].type;
    uint64_t bytes = shapes->extents.items[operand].bytes;
    if (!type || bytes == ABSENT)
        return 0;
    bool is_wide = strcmp(type, "f32") == 0 || strcmp(type, "i32") == 0;
    bool is_half = strcmp(type, "f16") == 0 || strcmp(type, "bf16") == 0;
    double packed = elements_of(shapes, operand) * (is_wide ? 4 : 2);
    return (is_wide || is_half) && packed < (double)bytes ? packed : (double)bytes;
}

/* A scheduler's copy with no source moves only a part of its target. */
static double moved_bytes(const struct graph *graph, const struct node *node,
                          const struct shapes *shapes)
{
    if ((node->inserted && !node->inputs.count) || node->traits & OP_MAY_NOT_MOVE ||
        node->outputs.count > 1 || (!node->outputs.count && node->inputs.count != 1))
        return 0;
    return bytes_of(graph, shapes, node_result(node));
}

static double size_of(const struct shapes *shapes, uint64_t operand, size_t dimension)
{
    return dimension < shapes->extents.items[operand].rank
               ? (double)shapes_dimensions(shapes, operand)[dimension]
               : 1;
}

/* Each query meets each key, and each score each value. As without flash attention, that includes
 * what the mask hides. */
static double attention_flops(const struct node *node, const struct shapes *shapes)
{
    enum { QUERIES, KEYS };
    const uint64_t *inputs = node->inputs.items;
    return node->inputs.count <= KEYS ? 0
                                      : 2 * size_of(shapes, inputs[KEYS], 1) *
                                            (elements_of(shapes, inputs[QUERIES]) +
                                             elements_of(shapes, node->outputs.items[0]));
}

/* Several tokens are taken to choose different matrices, as far as there are any. */
static double chosen_part(const struct node *node, const struct shapes *shapes)
{
    enum { MATRICES, CHOICE = 2 };
    double part = node->inputs.count <= CHOICE
                      ? 1
                      : elements_of(shapes, node->inputs.items[CHOICE]) /
                            size_of(shapes, node->inputs.items[MATRICES], 2);
    return part < 1 ? part : 1;
}

/* How many products are summed for each element of the result; 0 if that is not known. */
static double product_length(const struct graph *graph, const struct node *node,
                             const struct shapes *shapes)
{
    uint64_t first = node->inputs.items[0], result = node->outputs.items[0];
    if (node->traits & OP_ROWS_BY_COLUMNS &&
        size_of(shapes, first, 1) != size_of(shapes, result, 1) &&
        size_of(shapes, first, 0) == size_of(shapes, result, 1))
        return size_of(shapes, first, 1);
    if (!(node->traits & (OP_FILTERS | OP_DEPTHWISE)))
        return size_of(shapes, first, 0);
    size_t rank =
        node_is_product(node) ? shapes->extents.items[product_weights(graph, node)].rank : 0;
    double filters = rank ? size_of(shapes, product_weights(graph, node),
                                    node->traits & OP_DEPTHWISE ? 0 : rank - 1)
                          : 0;
    return filters > 0 ? elements_of(shapes, product_weights(graph, node)) / filters : 0;
}

struct work work_of(const struct graph *graph, const struct node *node, const struct shapes *shapes)
{
    struct work work = {0};
    if (node->kind == NODE_COPY)
        return (struct work){.bytes = moved_bytes(graph, node, shapes)};
    if (!graph->traits->has_rates || !node->inputs.count || !node->outputs.count)
        return work;
    uint64_t first = node->inputs.items[0], result = node->outputs.items[0];
    if (!shapes->extents.items[first].rank || !shapes->extents.items[result].rank)
        return work;
    if (node->traits & OP_PRODUCT)
        work.flops = 2 * product_length(graph, node, shapes) * elements_of(shapes, result);
    if (node->traits & OP_ATTENTION && node->traits & OP_TOUCHES_ALL)
        work.flops = attention_flops(node, shapes);
    if (!(node->traits & OP_TOUCHES_ALL) || elements_of(shapes, result) == 0)
        return work;
    work.bytes = bytes_of(graph, shapes, result);
    size_t end = node->traits & OP_READS_ONLY_FIRST ? 1 : node->inputs.count;
    for (size_t i = node->traits & OP_SKIPS_FIRST ? 1 : 0; i < end; i++)
        work.bytes += bytes_of(graph, shapes, node->inputs.items[i]) *
                      (!i && node->traits & OP_CHOOSES ? chosen_part(node, shapes) : 1);
    return work;
}
