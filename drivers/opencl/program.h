/* Programs: their builds, and the argument information that tells what a kernel only reads. */
#pragma once

#include "drivers/opencl/label.h"

/* What was learnt about a kernel of this name since the program's last build, so that a library
 * which makes its kernels anew for each launch does not pay for the questions again. */
struct label *program_recall(cl_program handle, const char *kernel_name);
void program_remember(cl_program handle, const char *kernel_name, struct label *label);
