/* Kernel objects and the memory that their arguments name. OpenCL forbids setting one kernel's
 * arguments from two threads, so they need no lock. */
#pragma once

#include "drivers/opencl/label.h"
#include "drivers/opencl/memory.h"

struct kernel {
    struct handle handle;
    struct signature *signature;
    ARRAY_OF(struct range) arguments;
};

/* For a handle that the runtime has just accepted. NULL if memory is short. */
struct kernel *kernel_of(cl_kernel handle);
