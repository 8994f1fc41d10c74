/* What a diff says, as typed data. */
#pragma once

#include "engine/analysis/diff/diff.h"
#include "engine/base/value.h"

/* `phases` and `differences` cover all of the diffs, `comparisons` and `changes` the first, and
 * `more` the others. The diffs must outlive the row. */
struct row diff_answer_of(const struct diffs *diffs);
