/* What was found in a process, what its capture shows for each device, and how to see more. */
#pragma once

#include "engine/analysis/analysis.h"

/* An outcome_describer. */
void findings_write(FILE *out, const char *folder, const struct analysis *analysis,
                    const char *names);
