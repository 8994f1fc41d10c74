/* The record of a program's build. */
#pragma once

#include "drivers/opencl/layer.h"

#include <stdint.h>

/* `program` is NULL if there is none to ask. */
void build_log_publish(const char *call, cl_program program, cl_int code, uint64_t time_ns);
