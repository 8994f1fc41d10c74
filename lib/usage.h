/* What the kernel has counted for the program: its CPU time, its faults and its switches. */
#pragma once

#include "lib/host.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All are the whole process's, unless the name says otherwise. */
struct usage {
    uint64_t at_ns; /* 0 if it could not be read. */
    uint64_t thread_cpu_ns, cpu_ns, system_ns;
    uint64_t faults, major_faults, sleeps, preemptions;
};

/* It takes two system calls, and keeps errno. They bring the kernel's account up to date, so a
 * thread that has used up its turn is preempted here, and not at the next tick. */
struct usage usage_now(void);

/* The same, where a thread keeps its last reading. One that is very recent serves again, so that a
 * tight loop of short runs pays for one reading a run, and not two. */
struct usage usage_since(const struct usage *last);

/* For how long that thread has waited for a CPU since it began; ABSENT if that is not known. It
 * reads a file. */
uint64_t usage_thread_delay_ns(uint32_t thread);
