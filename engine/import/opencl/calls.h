/* What the program's OpenCL calls did besides enqueueing, as events. */
#pragma once

#include "engine/import/opencl/command.h"

void calls_take_build(struct import *import, const struct record_opencl_build *record,
                      const struct site *site);
/* `kernel` and `site` can be NULL. */
void calls_take_failure(struct import *import, const struct record_opencl_failure *record,
                        const struct kernel *kernel, const struct site *site);
void calls_take_counts(struct import *import, const struct record_opencl_calls *record);
void calls_take_wait(struct import *import, enum wait_kind kind, uint64_t thread,
                     struct interval at);
