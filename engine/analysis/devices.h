/* Whether each device is kept fed: its idle time, its transfers, and what is uploaded again. */
#pragma once

#include "engine/analysis/totals.h"

struct device_use {
    uint64_t device;
    const struct activity *activity; /* NULL unless it is OpenCL's. */
    uint64_t busy_ns;
    uint64_t idle_ns; /* without an activity, within the runs that use it */
    uint64_t compute_ns, transfer_ns, transfers, transferred_bytes, untimed_splits;
    bool is_bottleneck; /* It shares runs with other devices, and clearly has the most work. */

    /* Gaps after waits that brought no result, and those for the program's own work. Each counts as
     * their median, so that a preempted thread does not look like a habit. */
    struct timed starved, host_work;
};

/* One buffer or weight that is sent to a device in run after run. */
struct upload {
    const struct graph_totals *sums;
    uint64_t node, device;
    uint64_t nodes; /* more than one for a scheduler's copies of weights, which are summed for each
                       device */
    uint64_t count, bytes, time_ns;
    struct upload_sums samples;
    bool is_kept_on_cpu; /* As weights_are_kept_on_cpu() tells. */
    bool is_constant;    /* so it is known to be the same each time */
};

/* Most of its sampled bytes had just been downloaded. */
static inline bool upload_is_round_trip(const struct upload *upload)
{
    return 2 * upload->samples.returns > upload->samples.sampled;
}

struct device_uses {
    LIST_OF(struct device_use) devices; /* Those that are no CPU come first. */
    LIST_OF(struct upload) uploads;     /* the most bytes first */
};

struct device_uses device_uses_of(const struct totals *totals);
void device_uses_fini(struct device_uses *uses);
