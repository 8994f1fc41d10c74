/* The tensors of an executor's backends. Unlike the graph's operands, they follow a change of
 * shape. onert exports the names of its virtual functions, so their slots are found by those. */
#pragma once

#include "lib/graph/recording.h"

struct tensor {
    const void *object;  /* NULL if no backend has one. */
    const char *backend; /* Its class's name. */
    int size_slot;
    bool is_constant;
};

/* Fills in those of the operands with these numbers. */
void tensors_find(const void *executor, const uint32_t *numbers, size_t count,
                  struct tensor *tensors);

void tensor_read_shape(const struct tensor *tensor, struct recording *run, size_t operand);
/* NULL if it is not known. */
const char *tensor_type(const struct tensor *tensor);
/* Where it lies in its backend's arena; NULL if it has memory of its own. */
const char *tensor_planned_address(const struct tensor *tensor);
