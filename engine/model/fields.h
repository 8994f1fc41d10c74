/* The value of each field of schemas/fields.yaml. Every format and `select` read them from here. */
#pragma once

#include "engine/model/model.h"

/* The field's schema tells which member counts. A device or a buffer has its id and its name. */
struct value {
    bool present;
    uint64_t number;
    double percent;
    const char *text;
    const uint64_t *list;
    size_t count;
};

/* One object of the model. `graph` is set for all that belongs to one. */
struct subject {
    const struct model *model;
    const struct graph *graph;
    enum scope scope;
    size_t index;
    size_t node; /* of an argument, a kernel or a transfer */
};

/* For a node this also gives the fields of `label`, except those that are made for display, such
 * as `tasks` and `sizes`. */
struct value field_value(struct subject subject, enum field field);

/* The operand that a node's size, type and buffer stand for: its first output, else its first
 * input; or NULL. */
const struct operand *node_result(const struct graph *graph, const struct node *node);
