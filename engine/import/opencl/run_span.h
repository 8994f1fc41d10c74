/* The time of a run of commands: from the first start to the last end, without what interrupted it.
 */
#pragma once

#include "engine/import/opencl/stages.h"

/* Commands can be NULL. Unless `run` is NULL, it is told of the interruptions. */
struct interval run_span_of(struct opencl_command *const *commands, size_t count,
                            enum run_kind kind, struct run *run);
