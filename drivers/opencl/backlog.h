/* The events of one queue whose times have not been read yet.
 *
 * They are polled, because callbacks come late or never. The lock only ever guards a copy: no call
 * into the runtime is made under it, and a thread that finds another harvesting does not wait. */
#pragma once

#include "drivers/opencl/label.h"

#include <pthread.h>

/* Further commands are recorded without a time until some finish. */
enum { BACKLOG_MAX = 1 << 16 };

struct pending {
    cl_event event;
    struct device *device;
    uint64_t sequence;
    uint64_t called_ns; /* host time just before the enqueue; 0 unless it was sampled */
    uint32_t epoch;
};

/* All zeroes is an empty backlog. */
struct backlog {
    pthread_mutex_t lock;
    ARRAY_OF(struct pending) fresh; /* under the lock */
    atomic_size_t count, sweep_at;

    atomic_bool harvesting; /* its owner owns the rest */
    ARRAY_OF(struct pending) held;
    size_t held_first;
};

/* Takes over the event, unless it returns false. Harvests when enough have gathered. */
bool backlog_add(struct backlog *backlog, const struct pending *pending);

/* Publishes the times of finished commands. A sweep looks at all; otherwise it stops at the first
 * that is unfinished. */
void backlog_harvest(struct backlog *backlog, bool sweep);

/* In the child of a fork, where the events are the parent's. */
void backlog_forget(struct backlog *backlog);
