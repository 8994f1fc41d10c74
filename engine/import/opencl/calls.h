/* What the program's OpenCL calls did besides enqueueing. */
#pragma once

#include "engine/model/model.h"

void calls_take_build(struct model *model, const struct record_opencl_build *record);
void calls_take_failure(struct model *model, const struct record_opencl_failure *record);
void calls_take_alive(struct model *model, struct record_opencl_alive record);
/* Returns the call's name. */
const char *calls_add_blocked(struct model *model, enum wait_kind kind, uint64_t time_ns);
