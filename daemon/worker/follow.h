/* The follower: a worker that replays one capture as it grows. The metrics, the history, the flight
 * recorder with its triggers, and `top` are sinks of that replay. */
#pragma once

#include "daemon/options.h"
#include "daemon/process.h"

/* No message on the link to the daemon is longer. */
enum { FOLLOW_MESSAGE_BYTES = 8192 };

/* What earlier workers of the same capture have done. */
struct follow_start {
    const char *folder;      /* NULL for a flight recorder that has written nothing yet. */
    uint64_t counted_blocks; /* Of the first file. They are replayed, but not counted again. */
    uint64_t snapshots;
};

/* Takes the files from the daemon's `link`, and returns after the last or when the daemon has gone.
 * The process is to end then. Of the process's profile it needs only the text. */
void follow_run(int link, const struct service_options *options, struct process process,
                struct follow_start start);
