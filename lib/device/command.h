/* What a device API's driver gives lib/device: commands, numbered across all APIs, and a way to
 * read their times later. */
#pragma once

#include "lib/device/clock.h"
#include "lib/host.h"

#include <stdbool.h>
#include <stddef.h>

/* A command whose times have not been read. */
struct pending {
    void *event; /* The API's handle for them. */
    struct device_clock *clock;
    uint64_t sequence;
    uint64_t called_ns; /* The host's time just before the call; 0 unless it was sampled. */
    uint32_t epoch, queue;
};

/* On the device's clock. Each is 0 if it is not known. */
struct stamps {
    uint64_t queued, submitted, start, end;
};

struct backlog;

struct device_api {
    /* Reads commands up to the first that has not ended, releases their events, and returns how
     * many. */
    size_t (*read_stamps)(const struct pending *pending, size_t count, struct stamps *stamps);
    void (*retain)(void *event);
    void (*release)(void *event);
    /* Has backlog_on_ended() called when the command ends, perhaps at once. False if it cannot. */
    bool (*call_back)(void *event, struct backlog *backlog);
};

extern _Atomic uint64_t command_sequence;
/* The number of this thread's last command, plus one. */
extern THREAD_LOCAL uint64_t command_last;

static inline uint64_t command_take_sequence(void)
{
    return (command_last =
                atomic_fetch_add_explicit(&command_sequence, 1, memory_order_relaxed) + 1) -
           1;
}
