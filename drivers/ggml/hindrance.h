/* What the system took from a run's CPU threads: time off their CPUs, and time in page faults. */
#pragma once

#include "drivers/ggml/cpu_pass.h"
#include "lib/usage.h"

struct run;

/* Of one run. Each member is ABSENT if it is not known. */
struct hindrance {
    uint64_t descheduled_ns, faults, major_faults, fault_ns;
};

/* What a recorder keeps from run to run. */
struct delays {
    ARRAY_OF(struct thread_delay {
        uint32_t thread;
        uint64_t delay_ns;
    })
    last;            /* By a thread's place in the pool. */
    uint64_t due_ns; /* They are not read again before this. */
};

/* The run has just ended. */
struct hindrance hindrance_of(const struct run *run, const struct usage *end, struct delays *delays,
                              double ns_per_tick);
