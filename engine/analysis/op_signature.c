#include "engine/analysis/op_signature.h"

#include "engine/base/hash_table.h"

struct signature_operand signature_operand_of(const struct graph *graph,
                                              const struct shapes *shapes, size_t operand)
{
    static const uint64_t one = 1;
    const uint64_t *dimensions = shapes_dimensions(shapes, operand);
    return (struct signature_operand){
        .type = graph->operands.items[operand].type,
        .dimensions = dimensions ? dimensions : &one,
        .rank =
            dimensions ? rank_without_ones(dimensions, shapes->extents.items[operand].rank, 1) : 1};
}

struct op_signature op_signature_of(const struct graph *graph, const struct shapes *shapes,
                                    size_t index)
{
    const struct node *node = &graph->nodes.items[index];
    struct op_signature signature = {.work_items = shapes_work_items(shapes, index)};
    if (signature.work_items) {
        signature.work_size = *shapes_work_size(shapes, index);
        return signature;
    }
    EACH_ITEM (input, node->inputs)
        if (signature.input_count < SIGNATURE_INPUTS_MAX && graph->operands.items[*input].type)
            signature.inputs[signature.input_count++] = signature_operand_of(graph, shapes, *input);
    if (node->outputs.count)
        signature.result = signature_operand_of(graph, shapes, node->outputs.items[0]);
    return signature;
}

static void detach(struct signature_operand *operand, struct arena *arena)
{
    operand->dimensions =
        arena_copy(arena, operand->dimensions, operand->rank * sizeof *operand->dimensions);
}

void op_signature_detach(struct op_signature *signature, struct arena *arena)
{
    for (size_t i = 0; i < signature->input_count; i++)
        detach(&signature->inputs[i], arena);
    detach(&signature->result, arena);
}

/* Equal types have one address. */
static uint64_t hash_operand(uint64_t hash, const struct signature_operand *operand)
{
    return XXH3_64bits_withSeed(operand->dimensions, operand->rank * sizeof *operand->dimensions,
                                hash_step(hash, (uintptr_t)operand->type));
}

uint64_t op_signature_hash(const struct op_signature *signature)
{
    uint64_t hash =
        signature->work_items ? XXH3_64bits(&signature->work_size, sizeof signature->work_size) : 0;
    for (size_t i = 0; i < signature->input_count; i++)
        hash = hash_operand(hash, &signature->inputs[i]);
    return signature->result.rank ? hash_operand(hash + 1, &signature->result) : hash;
}

static bool same_type(const struct signature_operand *a, const struct signature_operand *b)
{
    return a->type && b->type ? strcmp(a->type, b->type) == 0 : a->type == b->type;
}

static bool same_shape(const struct signature_operand *a, const struct signature_operand *b)
{
    return a->rank == b->rank &&
           (!a->rank || memcmp(a->dimensions, b->dimensions, a->rank * sizeof *a->dimensions) == 0);
}

bool op_signature_same_types(const struct op_signature *a, const struct op_signature *b)
{
    bool same = same_type(&a->result, &b->result);
    for (size_t i = 0; i < a->input_count && i < b->input_count; i++)
        same &= same_type(&a->inputs[i], &b->inputs[i]);
    return same;
}

bool op_signature_same_shapes(const struct op_signature *a, const struct op_signature *b)
{
    bool same = memcmp(&a->work_size, &b->work_size, sizeof a->work_size) == 0 &&
                same_shape(&a->result, &b->result);
    for (size_t i = 0; i < a->input_count && i < b->input_count; i++)
        same &= same_shape(&a->inputs[i], &b->inputs[i]);
    return same;
}
