/* The record of a program's build. */
#pragma once

#include "drivers/opencl/layer.h"
#include "schemas/records.h"

#include <stdint.h>

/* `program` is NULL if there is none to ask. */
void build_log_publish(const char *call, cl_program program, struct record_opencl_build record);
