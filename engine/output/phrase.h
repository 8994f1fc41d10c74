/* Fields and facts in words, the same in every format. Nothing here is escaped yet, and the caller
 * frees each result. */
#pragma once

#include "engine/analysis/fields.h"
#include "engine/analysis/folding.h"

/* A node's or an operand's field as a person reads it; NULL if there is nothing to say. A time that
 * is absent says why. `sizes` puts `between` between its operands. */
char *phrase_field(struct subject subject, enum field field, const char *between);

/* The same without words or units, for tables; NULL if it is absent. */
char *phrase_bare(struct subject subject, enum field field);

/* What joins two fields that read as one, such as a type and a shape; else NULL. */
const char *phrase_glue(enum field first, enum field second);

/* "graph 1 of llama-bench (4711): ggml, single, 222 nodes, 17 runs of 480.1 us" */
char *phrase_graph(const struct model *model, const struct graph_totals *sums);

/* "x9: layers 0-7, 9" */
char *phrase_block(const struct block *block);
