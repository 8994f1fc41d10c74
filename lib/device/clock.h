/* The difference between a device's clock and the host's, for an API that cannot tell it. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* All zeroes is a clock that has not been aligned. */
struct device_clock {
    _Atomic int64_t to_host_ns; /* The best recent bound on the host's time minus the device's. */
    _Atomic uint64_t taken_ns;  /* When that was taken. */
};

/* A command is queued no earlier than it is called, so each sample bounds the difference from
 * below, and the greatest is the best. The clocks drift, so old samples give way. */
static __attribute__((cold, unused)) void device_clock_align(struct device_clock *clock,
                                                             uint64_t called_ns, uint64_t queued_ns)
{
    enum { SAMPLE_LIFE_NS = 100000000 };
    int64_t bound = (int64_t)(called_ns - queued_ns);
    uint64_t taken_ns = atomic_load(&clock->taken_ns);
    if (!taken_ns || called_ns > taken_ns + SAMPLE_LIFE_NS ||
        bound > atomic_load(&clock->to_host_ns)) {
        atomic_store(&clock->to_host_ns, bound);
        atomic_store(&clock->taken_ns, called_ns);
    }
}
