/* Devices and kernels as the daemon knows them: by a number. Equal definitions share a number,
 * however often the program makes the object anew. */
#pragma once

#include "drivers/opencl/handles.h"
#include "drivers/opencl/layer.h"

struct label {
    struct handle handle; /* keyed by a hash of the definition */
    uint32_t number;
    /* Of a device: the best recent bound on host time minus its own, and when that was taken. */
    _Atomic int64_t to_host_ns;
    _Atomic uint64_t to_host_taken_ns;
};

enum { ARGUMENTS_MAX = 256, LABEL_TEXT_MAX = 1024 };

/* All give NULL if memory is short. */
struct label *label_device(cl_device_id handle);
/* `untouched` says that no argument is set yet, so that its local memory is all its own. */
struct label *label_kernel(cl_kernel handle, size_t argument_count, bool untouched);
/* A function that stands for a kernel. */
struct label *label_function(const char *name);
