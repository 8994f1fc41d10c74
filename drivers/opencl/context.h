/* Contexts and samplers. */
#pragma once

#include "drivers/opencl/layer.h"

#include <stdint.h>

/* The number of the context's device, if it has exactly one; else ABSENT. */
uint64_t context_only_device(cl_context handle);
