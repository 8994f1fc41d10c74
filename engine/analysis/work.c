#include "engine/analysis/work.h"

#include "engine/analysis/flow.h"

static struct operand_size size_of(const struct graph *graph, uint64_t index,
                                   const struct operand_size *sizes)
{
    const struct operand *operand = &graph->operands.items[index];
    if (sizes && operand->role != ROLE_OMITTED)
        return sizes[index];
    struct operand_size size = {{1, 1, 1, 1}, operand->dimensions ? operand->bytes : ABSENT};
    memcpy(size.shape, operand->shape, operand->dimensions * sizeof *size.shape);
    return size;
}

static struct form_operand operand_form(const struct graph *graph, uint64_t index,
                                        const struct operand_size *sizes)
{
    struct operand_size size = size_of(graph, index, sizes);
    struct form_operand form = {graph->operands.items[index].type};
    memcpy(form.shape, size.shape, sizeof form.shape);
    return form;
}

struct form form_of(const struct graph *graph, const struct node *node,
                    const struct operand_size *sizes, uint64_t work_items)
{
    struct form form = {work_items};
    if (work_items)
        return form;
    EACH_ITEM (input, node->inputs)
        if (form.input_count < FORM_INPUTS_MAX && graph->operands.items[*input].type)
            form.inputs[form.input_count++] = operand_form(graph, *input, sizes);
    if (node->outputs.count)
        form.result = operand_form(graph, node->outputs.items[0], sizes);
    return form;
}

struct form form_shown(const struct graph *graph, size_t index)
{
    const struct node *node = &graph->nodes.items[index];
    return form_of(graph, node, NULL,
                   node->work_dimensions ? numbers_product(node->global_size, node->work_dimensions)
                                         : 0);
}

static bool same_type(const struct form_operand *a, const struct form_operand *b)
{
    return a->type && b->type ? strcmp(a->type, b->type) == 0 : a->type == b->type;
}

/* Builds differ in the inputs that they give an op, so only those that both have count. */
bool form_same_types(const struct form *a, const struct form *b)
{
    bool same = same_type(&a->result, &b->result);
    for (size_t i = 0; i < a->input_count && i < b->input_count; i++)
        same &= same_type(&a->inputs[i], &b->inputs[i]);
    return same;
}

bool form_same_shapes(const struct form *a, const struct form *b)
{
    bool same = a->work_items == b->work_items &&
                memcmp(a->result.shape, b->result.shape, sizeof a->result.shape) == 0;
    for (size_t i = 0; i < a->input_count && i < b->input_count; i++)
        same &= memcmp(a->inputs[i].shape, b->inputs[i].shape, sizeof a->result.shape) == 0;
    return same;
}

static double elements_of(struct operand_size size)
{
    return (double)numbers_product(size.shape, SHAPE_DIMENSIONS);
}

/* A view's bytes span its gaps too, so they count only for types that come in blocks. */
static double bytes_of(const struct graph *graph, uint64_t index, const struct operand_size *sizes)
{
    const char *type = graph->operands.items[index].type;
    struct operand_size size = size_of(graph, index, sizes);
    if (!type || size.bytes == ABSENT)
        return 0;
    bool is_wide = strcmp(type, "f32") == 0 || strcmp(type, "i32") == 0;
    bool is_half = strcmp(type, "f16") == 0 || strcmp(type, "bf16") == 0;
    double packed = elements_of(size) * (is_wide ? 4 : 2);
    return (is_wide || is_half) && packed < (double)size.bytes ? packed : (double)size.bytes;
}

/* Others read only some rows, skip what a mask hides, or are a program's own. */
static bool touches_all(const char *op)
{
    static const char *const ops[] = {
        "MUL_MAT",  "ADD",        "SUB",      "MUL",        "DIV",     "SCALE",    "SQR",
        "SQRT",     "NORM",       "RMS_NORM", "GROUP_NORM", "L2_NORM", "SOFT_MAX", "ROPE",
        "CONT",     "DUP",        "CONCAT",   "RELU",       "GELU",    "SILU",     "TANH",
        "SIGMOID",  "EXP",        "GELU_ERF", "SWIGLU",     "GEGLU",   "REGLU",    "CLAMP",
        "SUM_ROWS", "GELU_QUICK", "IM2COL",   "CPY"};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (strcmp(op, ops[i]) == 0)
            return true;
    return false;
}

/* Mapping need not move anything, and a copy with no source moves only a part. */
static double moved_bytes(const struct graph *graph, const struct node *node,
                          const struct operand_size *sizes)
{
    if ((node->inserted && !node->inputs.count) || strstr(node->op, "map") ||
        strstr(node->op, "migrate") || node->outputs.count > 1 ||
        (!node->outputs.count && node->inputs.count != 1))
        return 0;
    return bytes_of(graph, node->outputs.count ? node->outputs.items[0] : node->inputs.items[0],
                    sizes);
}

struct work work_of(const struct graph *graph, const struct node *node,
                    const struct operand_size *sizes)
{
    struct work work = {0};
    if (node->kind == NODE_COPY)
        return (struct work){moved_bytes(graph, node, sizes)};
    if (strcmp(graph->runtime, "ggml") != 0 || !node->inputs.count)
        return work;
    struct operand_size first = size_of(graph, node->inputs.items[0], sizes),
                        result = size_of(graph, node->outputs.items[0], sizes);
    if (first.bytes == ABSENT || result.bytes == ABSENT)
        return work;
    if (flow_is_op(node, "MUL_MAT") || flow_is_op(node, "MUL_MAT_ID"))
        work.flops = 2 * (double)first.shape[0] * elements_of(result);
    if (!touches_all(node->op) || elements_of(result) == 0)
        return work;
    work.bytes = bytes_of(graph, node->outputs.items[0], sizes);
    /* A copy's second input is its result, and IM2COL takes only the shape of its first. */
    for (size_t i = flow_is_op(node, "IM2COL");
         i < (flow_is_op(node, "CPY") ? 1 : node->inputs.count); i++)
        work.bytes += bytes_of(graph, node->inputs.items[i], sizes);
    return work;
}
