/* What `graphtap top` gets: a file of top_totals and top_node records. */
#pragma once

#include "engine/analysis/totals.h"

/* The totals must have ended. */
void top_answer_send(int asker_fd, const struct totals *totals, uint64_t follower, bool is_behind);
