/* What a node works on, and how much work follows from that. */
#pragma once

#include "engine/model/model.h"

enum { FORM_INPUTS_MAX = 3 };

/* A node's types and shapes. It has no padding, so that it can be a key. Texts are equal by their
 * addresses only within one model. */
struct form {
    uint64_t work_items; /* of an OpenCL kernel, which has no operands here */
    uint64_t input_count;
    struct form_operand {
        const char *type; /* NULL if there is none */
        uint64_t shape[SHAPE_DIMENSIONS];
    } inputs[FORM_INPUTS_MAX], result;
};

/* With the `sizes` of a run, or NULL for the run that the graph shows. */
struct form form_of(const struct graph *graph, const struct node *node,
                    const struct operand_size *sizes, uint64_t work_items);
struct form form_shown(const struct graph *graph, size_t node);
bool form_same_types(const struct form *a, const struct form *b);
bool form_same_shapes(const struct form *a, const struct form *b);

/* Each is 0 where it does not follow from the shapes. */
struct work {
    double bytes; /* each input read once, and the result written */
    double flops;
};

struct work work_of(const struct graph *graph, const struct node *node,
                    const struct operand_size *sizes);
