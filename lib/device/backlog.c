#include "lib/device/backlog.h"

enum { HARVEST_EVERY = 256 };

static atomic_bool is_exiting;

static void take_fresh(struct backlog *backlog)
{
    size_t left = backlog->held.count - backlog->held_first;
    if (backlog->held_first && backlog->held_first >= left) {
        memmove(backlog->held.items, backlog->held.items + backlog->held_first,
                left * sizeof(struct pending));
        backlog->held.count = left;
        backlog->held_first = 0;
    }
    lock_take(&backlog->lock);
    if (!backlog->held.count) {
        __typeof__(backlog->held) emptied = backlog->held;
        memcpy(&backlog->held, &backlog->fresh, sizeof backlog->held);
        memcpy(&backlog->fresh, &emptied, sizeof backlog->fresh);
    } else if (backlog->fresh.count &&
               ARRAY_RESERVE(backlog->held, backlog->held.count + backlog->fresh.count)) {
        memcpy(backlog->held.items + backlog->held.count, backlog->fresh.items,
               backlog->fresh.count * sizeof(struct pending));
        backlog->held.count += backlog->fresh.count;
        backlog->fresh.count = 0;
    }
    backlog->fresh_limit = 0; /* so the next one that is added sets the flag again */
    atomic_store_explicit(&backlog->has_any, backlog->fresh.count != 0, memory_order_relaxed);
    lock_release(&backlog->lock);
}

static void harvest_owned(struct backlog *backlog, bool sweep)
{
    take_fresh(backlog);
    struct pending *held = backlog->held.items;
    size_t first = backlog->held_first, count = backlog->held.count;
    struct times *times = &backlog->times;
    times_init(times, backlog->api);
    if (first < count)
        first += times_collect(times, held + first, count - first);
    if (sweep && first < count) {
        size_t kept = first + 1;
        for (size_t i = kept; i < count;) {
            i += times_collect(times, held + i, count - i);
            if (i < count)
                held[kept++] = held[i++];
        }
        count = kept;
    }
    times_flush(times);
    backlog->held_first = first;
    backlog->held.count = count;

    /* Sweeping only when the backlog has doubled keeps the cost for each command constant. */
    size_t left = count - first;
    if (sweep || 2 * left < atomic_load(&backlog->sweep_at))
        atomic_store(&backlog->sweep_at, 2 * left);
    atomic_store(&backlog->held_count, left);
    atomic_store(&backlog->is_full, left >= BACKLOG_MAX);
}

/* Only the harvester may touch the events, so it hands out the last one with a reference. */
static bool try_harvest(struct backlog *backlog, bool sweep, void **last_event)
{
    if (atomic_exchange(&backlog->harvesting, true))
        return false;
    harvest_owned(backlog, sweep);
    if (last_event && backlog->held_first < backlog->held.count) {
        *last_event = backlog->held.items[backlog->held.count - 1].event;
        backlog->api->retain(*last_event);
    }
    atomic_store(&backlog->harvesting, false);
    return true;
}

/* A harvest that is going on may have looked too early, so its owner is asked for one more. */
static void harvest(struct backlog *backlog, bool sweep, void **last_event)
{
    if (!atomic_load(&backlog->has_any) && !atomic_load(&backlog->held_count) &&
        !atomic_load(&backlog->harvesting))
        return;
    if (!try_harvest(backlog, sweep, last_event)) {
        atomic_store(&backlog->is_owed, true);
        if (!try_harvest(backlog, sweep, last_event))
            return;
    }
    if (atomic_load(&backlog->is_owed) && atomic_exchange(&backlog->is_owed, false))
        try_harvest(backlog, sweep, NULL);
}

void backlog_harvest(struct backlog *backlog, bool sweep)
{
    harvest(backlog, sweep, NULL);
}

void backlog_watch(struct backlog *backlog)
{
    void *last_event = NULL;
    if (atomic_exchange(&backlog->is_watched, true))
        return;
    harvest(backlog, false, &last_event);
    if (!last_event || !backlog->api->call_back(last_event, backlog))
        atomic_store(&backlog->is_watched, false);
    if (last_event)
        backlog->api->release(last_event);
}

void backlog_on_ended(struct backlog *backlog)
{
    atomic_store(&backlog->is_watched, false);
    if (!atomic_load(&is_exiting))
        KEEPING_ERRNO(backlog_watch(backlog));
}

void backlog_harvest_in_callback(struct backlog *backlog)
{
    if (!atomic_load(&is_exiting))
        KEEPING_ERRNO(backlog_harvest(backlog, true));
}

void backlog_stop_watching(void)
{
    atomic_store(&is_exiting, true);
}

void backlog_add_slowly(struct backlog *backlog, struct pending pending)
{
    int kept_errno = errno;
    size_t count = backlog->fresh.count + 1, all = count + atomic_load(&backlog->held_count);
    bool added = ARRAY_RESERVE(backlog->fresh, count > HARVEST_EVERY ? count : HARVEST_EVERY) &&
                 ARRAY_PUSH(backlog->fresh, pending);
    backlog->fresh_limit = added ? HARVEST_EVERY : 0;
    atomic_store(&backlog->has_any, true);
    if (all >= BACKLOG_MAX)
        atomic_store(&backlog->is_full, true);
    lock_release(&backlog->lock);
    if (!added)
        backlog->api->release(pending.event);
    if (count > HARVEST_EVERY)
        backlog_harvest(backlog, all >= atomic_load(&backlog->sweep_at));
    errno = kept_errno;
}

void backlog_forget(struct backlog *backlog)
{
    /* Another thread may have been growing the arrays, so they are left behind too. */
    const struct device_api *api = backlog->api;
    memset(backlog, 0, sizeof *backlog);
    backlog->api = api;
}
