/* The follower: a worker that replays one capture as it grows. The metrics, the flight recorder
 * with its triggers, and `top` are sinks of that replay. */
#pragma once

#include "daemon/options.h"
#include "daemon/process.h"

/* No message on the link to the daemon is longer. */
enum { FOLLOW_MESSAGE_BYTES = 8192 };

/* Takes the files from the daemon's `link`, and returns after the last or when the daemon has gone.
 * The process is to end then. */
void follow_run(int link, const struct service_options *options, const struct process *process);
