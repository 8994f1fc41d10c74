/* The commands of one queue whose times have not been read yet.
 *
 * They are polled in the program's own calls, because callbacks come late or never. A callback only
 * covers for a program that submits work and does not wait for it. The lock only ever guards a
 * copy: no call into the runtime is made under it, and a thread that finds another harvesting does
 * not wait. */
#pragma once

#include "lib/device/times.h"
#include "lib/grow.h"
#include "lib/lock.h"

enum {
    BACKLOG_MAX = 1 << 16, /* further commands are recorded without a time until some finish */
    CLOCK_SAMPLE_EVERY = 128,
};

/* It starts as all zeroes but for its API. */
struct backlog {
    const struct device_api *api;
    struct lock lock;
    ARRAY_OF(struct pending) fresh; /* under the lock */
    size_t fresh_limit;             /* likewise: so many can be added with no more ado */
    atomic_bool has_any, is_full;

    atomic_bool harvesting; /* its owner owns the rest */
    ARRAY_OF(struct pending) held;
    size_t held_first;
    atomic_size_t held_count, sweep_at;
    struct times times;

    atomic_bool is_watched; /* A callback is due. */
    atomic_bool is_owed;    /* Someone has wanted a harvest while another was going on. */
};

static inline bool backlog_has_room(const struct backlog *backlog)
{
    return !atomic_load_explicit(&backlog->is_full, memory_order_relaxed);
}

/* Called with the lock, which it gives up. */
void backlog_add_slowly(struct backlog *backlog, struct pending pending);

/* Takes over the event. Harvests when enough have gathered. Keeps errno. */
static inline void backlog_add(struct backlog *backlog, struct pending pending)
{
    lock_take(&backlog->lock);
    if (UNLIKELY(backlog->fresh.count >= backlog->fresh_limit)) {
        backlog_add_slowly(backlog, pending);
        return;
    }
    backlog->fresh.items[backlog->fresh.count++] = pending;
    lock_release(&backlog->lock);
}

/* Publishes the times of finished commands. A sweep looks at all; otherwise it stops at the first
 * that is unfinished. */
void backlog_harvest(struct backlog *backlog, bool sweep);

/* Harvests, and has that done again when the last command that is left ends. */
void backlog_watch(struct backlog *backlog);
void backlog_on_ended(struct backlog *backlog);
/* For any other callback. It keeps errno. */
void backlog_harvest_in_callback(struct backlog *backlog);
/* At exit: callbacks do nothing from now on. */
void backlog_stop_watching(void);

/* In the child of a fork, where the events are the parent's. */
void backlog_forget(struct backlog *backlog);
