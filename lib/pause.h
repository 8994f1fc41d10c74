/* The stretches between a runtime's work, and how much of each the program spent on a CPU. A
 * process has one at a time. All of these keep errno. */
#pragma once

#include "lib/usage.h"

extern atomic_bool pause_is_open;

/* The runtime's work has ended. With `has_pool`, its threads may spin on for a while, which is no
 * work of the program's: so only this thread's time counts, if the next work is this thread's too.
 */
void pause_begin(const struct usage *usage, bool has_pool);
/* The same, where the caller has no reading. In a quick loop, a recent one serves again. */
void pause_begin_now(bool has_pool);

/* Work begins. With NULL, it takes a reading itself if the pause is long enough to be recorded.
 * Returns the time that the program was on a CPU, or ABSENT. */
uint64_t pause_end(const struct usage *usage);

static inline void pause_end_if_open(void)
{
    if (UNLIKELY(atomic_load_explicit(&pause_is_open, memory_order_relaxed)))
        pause_end(NULL);
}

/* In the child of a fork. */
void pause_forget(void);
