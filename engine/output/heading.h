/* The lines that open the dump of one graph, in any format. */
#pragma once

#include "engine/analysis/selection.h"
#include "engine/base/escape.h"
#include "engine/output/formats.h"

/* Names the graph, and says what `select` left out and what the capture lacks. Each line goes
 * between `before` and `after`. */
void heading_write(FILE *out, const struct dump_job *job, const struct selected *selected,
                   enum escape escape, const char *before, const char *after);
