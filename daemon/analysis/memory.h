/* How much memory a graph's passing values need at once. Constants and state are left out. Views
 * and results that are computed in place share their memory, and count once. */
#pragma once

#include "daemon/model/model.h"

/* In the run that the graph shows. */
uint64_t memory_peak_bytes(const struct graph *graph);
