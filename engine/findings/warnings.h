/* What a capture lacks, in the words that every answer and dump uses. */
#pragma once

#include "engine/analysis/totals.h"
#include "engine/base/value.h"

/* One sentence for each thing. */
struct texts warnings_of(const struct totals *totals);
