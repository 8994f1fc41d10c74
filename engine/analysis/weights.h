/* Where a model's weights are. */
#pragma once

#include "engine/analysis/totals.h"

/* Whether the weights that the CPU holds are mostly of layers that have others on a device. Then
 * the program was told to keep those tensors there, and offloading more layers will not move them.
 */
bool weights_are_kept_on_cpu(const struct model *model, const struct graph_totals *sums);
