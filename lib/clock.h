/* Time in the host. Hot paths read ticks, which are cheaper than the monotonic clock, and convert
 * them by the two clocks' ratio over the same stretch; so parts never add up to more than it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Set by clock_init() if the kernel trusts the processor's counter across all cores. */
extern atomic_bool clock_has_counter;

/* Call before the first clock_ticks(). */
void clock_init(void);

static inline uint64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The same clock as of the kernel's last tick. Reading it never takes a system call. */
static inline uint64_t clock_coarse_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_ticks(void)
{
#ifdef __x86_64__
    if (atomic_load_explicit(&clock_has_counter, memory_order_relaxed))
        return __builtin_ia32_rdtsc();
#endif
    return clock_now_ns();
}

struct clock_mark {
    uint64_t ns, ticks;
};

static inline struct clock_mark clock_mark_now(void)
{
    uint64_t ns = clock_now_ns();
    return (struct clock_mark){ns, clock_ticks()};
}

/* Reads the clocks in the other order, so that the ticks since `start` lie within `*elapsed_ns`.
 * Returns nanoseconds for each tick. */
static inline double clock_scale_since(struct clock_mark start, uint64_t *elapsed_ns)
{
    uint64_t ticks = clock_ticks() - start.ticks;
    *elapsed_ns = clock_now_ns() - start.ns;
    return ticks ? (double)*elapsed_ns / (double)ticks : 0;
}
