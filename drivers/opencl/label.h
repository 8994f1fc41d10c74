/* Devices and kernels as the daemon knows them: by a number. Equal definitions share a number,
 * however often the program makes the object anew. */
#pragma once

#include "drivers/opencl/layer.h"
#include "lib/device/clock.h"
#include "lib/device/handles.h"

enum { ARGUMENTS_MAX = 256, LABEL_TEXT_MAX = 1024 };

struct label {
    struct handle handle; /* keyed by a hash of the definition */
    uint32_t number;
    atomic_bool has_launched;
    struct device_clock clock; /* Only a device has one. */
    /* A bit for each argument whose declaration is known, and for each that is declared as memory.
     */
    uint64_t declared_arguments[ARGUMENTS_MAX / 64], memory_arguments[ARGUMENTS_MAX / 64];
};

/* All give NULL if memory is short. */
struct label *label_device(cl_device_id handle);
/* `untouched` says that no argument is set yet, so that its local memory is all its own. */
struct label *label_kernel(cl_kernel handle, size_t argument_count, bool untouched);
/* A function that stands for a kernel. */
struct label *label_function(const char *name);
