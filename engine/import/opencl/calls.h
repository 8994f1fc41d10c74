/* What the program's OpenCL calls did besides enqueueing, as events. */
#pragma once

#include "engine/import/importer.h"

void calls_take_build(struct import *import, const struct record_opencl_build *record);
void calls_take_failure(struct import *import, const struct record_opencl_failure *record);
void calls_take_wait(struct import *import, enum wait_kind kind, uint64_t thread,
                     struct interval at);
