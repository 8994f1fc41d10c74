/* The summary's part on OpenCL calls: builds, waits, failures, and what was never released. */
#pragma once

#include "engine/model/model.h"

/* In brief, only what went wrong. */
void calls_write(FILE *out, const struct model *model, bool in_full);
