/* An asynchronous split ends when a wait for its backend does. That wait often comes after the run
 * has been published, and maybe on another thread; this is where the two meet. */
#pragma once

#include "drivers/ggml/run.h"

/* Whether the wait's end is the split's end. It is not if the device may have finished long before
 * the program asked, or if other work was ahead. */
enum step_kind wait_kind(const struct split *split, uint64_t wait_start_ns, uint64_t wait_end_ns);

/* Remembers the splits of a published run that are still outstanding. */
void late_wait_expect(const struct run *run, uint32_t family);
/* More work is going to this backend. True if some was still outstanding. */
bool late_wait_cancel(struct backend *backend);
/* Publishes the wait that began at `start_ns` and has just ended, if a split expected it. */
void late_wait_finish(struct backend *backend, uint64_t start_ns);
