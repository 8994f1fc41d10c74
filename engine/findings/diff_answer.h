/* What a diff says, as typed data. */
#pragma once

#include "engine/analysis/diff/diff.h"
#include "engine/base/value.h"

/* Both captures, and the tables `comparisons` and `changes`. The diff must outlive the row. */
struct row diff_answer_of(const struct diff *diff);

/* Whether a large difference does not count, because it could be noise. */
bool diff_leaves_doubt(const struct diff *diff);
