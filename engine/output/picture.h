/* What both dot styles draw of a graph: which nodes and operands, and the edges between them. */
#pragma once

#include "engine/analysis/dependencies.h"
#include "engine/analysis/fields.h"
#include "engine/analysis/folding.h"
#include "engine/output/formats.h"

/* Into a node, from the operand if that is drawn, else from the node that makes it. */
struct picture_edge {
    uint64_t operand, node;
    size_t position; /* among the node's inputs */
    bool leads_back; /* to the next repeat, which an earlier node stands for */
};

struct picture {
    FILE *out;
    const struct dump_job *job;
    const char *prefix; /* of its ids */
    struct selected selected;
    struct folding folding;
    struct dependencies dependencies;
    const struct graph *graph;
    const struct graph_totals *sums; /* the folding's */
    bool *operands;                  /* those that are drawn */
    bool operands_in_edges;          /* there were too many to draw the temporary ones */
    bool state_left_out;             /* and still too many */
    LIST_OF(struct picture_edge) edges;
    size_t shapes;
};

void picture_init(struct picture *picture, FILE *out, const struct dump_job *job,
                  const struct graph_totals *sums, const char *prefix);
void picture_fini(struct picture *picture);

static inline struct subject picture_subject(const struct picture *picture, enum scope scope,
                                             size_t index)
{
    return subject_of(picture->job->totals, picture->sums, scope, index);
}

static inline enum role picture_role(const struct picture *picture, size_t operand)
{
    return picture->sums->operands[operand].role;
}

/* The first-line comment, the opening brace, and the attributes that both styles have. */
void picture_open(const struct picture *picture);

/* Each field on a line of a quoted label, or beside the one that it belongs to. `separator` comes
 * before the first. */
void picture_write_fields(const struct picture *picture, struct subject subject,
                          struct field_list fields, const char *separator);
/* A block's cluster, left open. */
void picture_open_block(const struct picture *picture, uint64_t block);
/* The start of an edge's statement, up to its attributes. */
void picture_write_edge_ends(const struct picture *picture, const struct picture_edge *edge);
void picture_write_orderings(const struct picture *picture);
