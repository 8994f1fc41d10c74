/* The value of each field of schemas/fields.yaml. Every format and `select` read them from here. */
#pragma once

#include "engine/analysis/totals.h"
#include "engine/base/value.h"

/* One object of a capture. `sums` is set for all that belongs to a graph. */
struct subject {
    const struct totals *totals;
    const struct graph_totals *sums;
    enum scope scope;
    size_t index;
    size_t node;      /* The node of an argument, a kernel or a transfer. */
    bool is_of_split; /* It is a kernel of the split that `node` gives. */
};

static inline struct subject subject_of(const struct totals *totals,
                                        const struct graph_totals *sums, enum scope scope,
                                        size_t index)
{
    return (struct subject){.totals = totals, .sums = sums, .scope = scope, .index = index};
}

/* For a node this also gives the fields of `label`, except those that are made for display, such
 * as `tasks` and `sizes`. */
struct value field_value(struct subject subject, enum field field);

/* Puts every field that schemas/fields.yaml gives the subject's kind of object, by its name. */
void fields_put(struct row *row, struct subject subject);
