/* How many CPUs the program's computing threads may use.
 *
 * One thread's affinity does not tell, since OpenMP and ggml can pin each thread to a CPU of its
 * own. So every thread that computes adds its own. An operator can change both limits, so the masks
 * are gathered anew in each period, and those of the last two periods count. */
#pragma once

#include <stdint.h>

/* Begins a period, and reads the control groups' limits if runs have asked for them. It is for
 * lib/session.c, under its lock. */
void cpus_refresh(void);

/* Both keep errno, and make a system call only at a thread's first call in a period. */
void cpus_note_caller(void);
void cpus_note_worker(void);

/* ABSENT if it is not known. */
uint64_t cpus_allowed(void);
/* In thousandths of a CPU; ABSENT if there is no limit. */
uint64_t cpus_quota(void);
