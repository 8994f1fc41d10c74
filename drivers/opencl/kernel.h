/* Kernel objects, with their arguments as a launch's record holds them. OpenCL forbids setting one
 * kernel's arguments from two threads, so they need no lock. */
#pragma once

#include "drivers/opencl/label.h"
#include "lib/grow.h"
#include "lib/host.h"
#include "schemas/wire.h"

struct argument {
    uint8_t tag, value[ARGUMENT_BYTES - 1];
};

/* An argument that is set to a value of the size that it has keeps its tag. */
#define WAY_OF(bytes, is_kept) ((bytes) << 1 | (is_kept))

struct kernel {
    struct handle handle;
    _Atomic(struct label *) label; /* NULL until a daemon has wanted it */
    ARRAY_OF(struct argument) arguments;
    ARRAY_OF(const void *) indirect; /* SVM that it reaches through other pointers */
    /* Its label's number once that has been launched, unless it has `indirect`; else 0. */
    _Atomic uint32_t steady_number;
    uint8_t ways[ARGUMENTS_MAX]; /* For each argument, a WAY_OF() or 0. */
};

extern struct handle_table kernel_table;
/* The one that this thread met last, or a stand-in. Entries are never freed, so it can be asked. */
extern THREAD_LOCAL struct kernel *kernel_recent;

static inline struct kernel *kernel_find(cl_kernel handle)
{
    struct kernel *kernel = kernel_recent;
    if (LIKELY(atomic_load_explicit(&kernel->handle.key, memory_order_acquire) == handle))
        return kernel;
    kernel = handle_find(&kernel_table, handle);
    return kernel ? kernel_recent = kernel : NULL;
}

/* For a handle that the runtime has just accepted. NULL if memory is short. Keeps errno. */
__attribute__((cold)) struct kernel *kernel_adopt(cl_kernel handle);

static inline struct kernel *kernel_of(cl_kernel handle)
{
    struct kernel *kernel = handle_find(&kernel_table, handle);
    return LIKELY(kernel && atomic_load_explicit(&kernel->label, memory_order_relaxed))
               ? kernel
               : kernel_adopt(handle);
}

static inline struct span kernel_arguments(const struct kernel *kernel)
{
    return (struct span){(const uint8_t *)kernel->arguments.items,
                         kernel->arguments.count * ARGUMENT_BYTES};
}

/* An extension has set the argument to something that is not known. */
void kernel_forget_argument(cl_kernel handle, cl_uint index);
