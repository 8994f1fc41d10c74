/* The types and shapes that a node works on. */
#pragma once

#include "engine/analysis/graph_totals.h"

enum { SIGNATURE_INPUTS_MAX = 3 };

/* Trailing dimensions of 1 are left out, but there is at least one. */
struct signature_operand {
    const char *type; /* NULL if there is no such operand. */
    const uint64_t *dimensions;
    size_t rank;
};

/* It points into the shapes that it was taken from. */
struct op_signature {
    uint64_t work_items; /* A kernel that has work sizes has no operands here. */
    struct work_size work_size;
    size_t input_count;
    struct signature_operand inputs[SIGNATURE_INPUTS_MAX], result;
};

struct signature_operand signature_operand_of(const struct graph *graph,
                                              const struct shapes *shapes, size_t operand);
struct op_signature op_signature_of(const struct graph *graph, const struct shapes *shapes,
                                    size_t node);

/* In the run that the graph is shown with. */
static inline struct op_signature op_signature_shown(const struct graph_totals *sums, size_t node)
{
    return op_signature_of(sums->graph, sums->shapes, node);
}

/* Makes it point into the arena instead. */
void op_signature_detach(struct op_signature *signature, struct arena *arena);

/* Equal for equal signatures of one capture. */
uint64_t op_signature_hash(const struct op_signature *signature);
/* Builds differ in the inputs that they give an op, so only those that both have count. */
bool op_signature_same_types(const struct op_signature *a, const struct op_signature *b);
bool op_signature_same_shapes(const struct op_signature *a, const struct op_signature *b);
