/* The cells by which answers name a capture, a node, an operand or a device. */
#pragma once

#include "engine/analysis/fields.h"
#include "engine/analysis/op_signature.h"

/* The capture's fields, its `process` and its `warnings`. */
void put_capture(struct row *row, const struct totals *totals);

/* A nested row with the node's index, op, name, device and layer, and its types and shapes. */
void put_node(struct row *row, const char *key, const struct model *model,
              const struct graph_totals *sums, uint64_t node);
/* The signature's dimensions must outlive the row. */
void put_signature(struct row *row, const struct op_signature *signature);
/* NULL gives absent values. */
void put_site(struct row *row, const struct site *site);
void put_operand(struct row *row, const struct totals *totals, const struct graph_totals *sums,
                 uint64_t operand);

static inline void put_device(struct row *row, const char *key, const struct model *model,
                              uint64_t device)
{
    row_put(row, key, value_text(model_device_name(model, device)));
}
