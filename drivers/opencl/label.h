/* Devices and kernels as the daemon knows them: by a number, defined once in each epoch. Equal
 * definitions share a number, however often the program makes the object anew. */
#pragma once

#include "drivers/opencl/handles.h"
#include "drivers/opencl/layer.h"
#include "lib/stage.h"

struct label {
    struct handle handle; /* keyed by a hash of the definition */
    uint64_t number;
    _Atomic uint32_t epoch; /* in which it was last published */
    struct stage definition;
};

struct device {
    struct label label;
    /* The best recent bound on host time minus device time, and when it was taken. */
    _Atomic int64_t to_host_ns;
    _Atomic uint64_t to_host_taken_ns;
};

enum { ARGUMENTS_MAX = 256 };

struct signature {
    struct label label;
    uint8_t access[ARGUMENTS_MAX]; /* enum access; unknown for what is no memory */
};

/* Both give NULL if memory is short. */
struct device *label_device(cl_device_id handle);
struct signature *label_kernel(cl_kernel handle, size_t argument_count);

bool label_publish(struct label *label, uint32_t epoch);

static inline bool label_ensure(struct label *label, uint32_t epoch)
{
    /* Pairs with the store in label_publish(): the definition precedes the caller's record. */
    return atomic_load_explicit(&label->epoch, memory_order_acquire) == epoch ||
           label_publish(label, epoch);
}
