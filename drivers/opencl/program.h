/* Programs: their builds, and the argument information that tells what a kernel only reads. */
#pragma once

#include "drivers/opencl/label.h"

/* Equal for equal sources and options, from 0; ABSENT before its build, or if it is not known. */
uint64_t program_number(cl_program handle);

enum own_options {
    OWN_OPTIONS_HAVE_INFO,
    OWN_OPTIONS_NULL,
    OWN_OPTIONS_EMPTY,
    OWN_OPTIONS_SOME,
    OWN_OPTIONS_COUNT
};

/* What the program itself gave, if we have asked for the argument information. */
enum own_options program_own_options(cl_program handle);

/* What was learnt about a kernel of this name since the program's last build, so that a library
 * which makes its kernels anew for each launch does not pay for the questions again. */
struct label *program_recall(cl_program handle, const char *kernel_name);
void program_remember(cl_program handle, const char *kernel_name, struct label *label);
