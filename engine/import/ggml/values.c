/* Keeps the first NaN and the first infinity that a check of the values has found. */
#include "engine/import/ggml/family.h"

#include <math.h>

enum { INPUTS_MAX = 64 };

static float float_or_nan(uint64_t bits)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return bits == ABSENT ? NAN : value;
}

static struct value_range range_of(const struct row_ggml_values_tensors *row, uint64_t operand)
{
    return (struct value_range){operand,
                                row->elements,
                                row->nans,
                                row->infinities,
                                row->negative_infinities,
                                float_or_nan(row->min),
                                float_or_nan(row->max)};
}

void values_take(struct model *model, const struct family *family, struct record_ggml_values record)
{
    const struct ggml_graph *entry = family->graphs[family->run.batch];
    struct row_ggml_values_tensors row;
    if (!entry || family->pieces_missing || record.run_start_ns != family->run.start_ns ||
        record.node >= family->claimed.nodes ||
        !row_ggml_values_tensors_next(&record.tensors, &row))
        return;
    struct bad_value *bad = row.nans ? &model->first_nan : &model->first_infinity;
    if (bad->runs++)
        return;
    const struct node *node = &entry->graph->nodes.items[record.node];
    bad->graph = entry->graph;
    bad->node = record.node;
    bad->run = entry->graph->runs_seen - 1;
    bad->start_ns = record.run_start_ns;
    bad->result = range_of(&row, node->outputs.items[0]);
    while (bad->inputs.count < INPUTS_MAX && row_ggml_values_tensors_next(&record.tensors, &row))
        if (row.input < node->inputs.count)
            LIST_APPEND(bad->inputs, range_of(&row, node->inputs.items[row.input]));
}
