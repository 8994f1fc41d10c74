/* A logical device, and how its timestamps relate to the host's clock. */
#pragma once

#include "drivers/vulkan/functions.h"
#include "lib/lock.h"

enum { QUEUE_FAMILIES_MAX = 16 };

struct vulkan_device {
    _Atomic(VkDevice) handle; /* NULL while the entry is free. */
    double ns_per_tick;
    /* By queue family: the valid bits of a timestamp; 0 if its commands cannot be timed. */
    uint64_t tick_masks[QUEUE_FAMILIES_MAX];

    struct lock lock; /* It guards the rest. */
    bool can_calibrate;
    uint64_t anchor_ticks, anchor_ns; /* One moment on both clocks; 0 before the first. */
    uint64_t calibrated_ns;
};

/* NULL if it is one too many. */
struct vulkan_device *vulkan_device_find(VkDevice handle);

/* Work between two timestamps, which is known to lie between two times of the host. */
struct stamped_work {
    uint64_t first_ticks, tick_mask, time_ns;
    uint64_t submitted_ns, ended_by_ns;
};

/* When it started, on the host's clock. */
uint64_t vulkan_device_place(struct vulkan_device *device, struct stamped_work work);
