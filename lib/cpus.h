/* How many CPUs the program's computing threads may use.
 *
 * One thread's affinity does not tell, since OpenMP and ggml can pin each thread to a CPU of its
 * own. So every thread that computes adds its own, once. */
#pragma once

#include <stdint.h>

/* Reads the control groups' limits. It is for lib/session.c, under its lock. */
void cpus_read_quota(void);

/* Both keep errno, and make a system call only at a thread's first call. */
void cpus_note_caller(void);
void cpus_note_worker(void);

/* ABSENT if it is not known. */
uint64_t cpus_allowed(void);
/* In thousandths of a CPU; ABSENT if there is no limit. */
uint64_t cpus_quota(void);
