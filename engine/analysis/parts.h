/* Divides a transformer into its blocks: attention, feed-forward and output.
 *
 * Names cannot be relied on, so it goes by the structure. A block ends with the addition that
 * joins it to the residual stream. */
#pragma once

#include "engine/analysis/totals.h"

enum part { PART_INPUT, PART_ATTENTION, PART_FEED_FORWARD, PART_OUTPUT, PART_OTHER, PART_COUNT };

extern const char *const part_names[PART_COUNT];

/* The part of each node, which the caller frees; NULL if the graph has no attention. */
uint8_t *parts_find(const struct graph *graph);

/* Each part's time over all runs. False if there are no parts, or some share a split's time. */
bool parts_sum(const struct graph_totals *sums, uint64_t time_ns[PART_COUNT]);
