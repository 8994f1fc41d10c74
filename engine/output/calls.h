/* The summary's part on OpenCL calls: builds, waits, failures, and what was never released. */
#pragma once

#include "engine/analysis/totals.h"

/* In brief, only what went wrong. */
void calls_write(FILE *out, const struct totals *totals, bool in_full);
