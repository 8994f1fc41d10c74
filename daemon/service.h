/* The daemon's loop. It only accepts, validates and appends; workers make the dumps. */
#pragma once

#include "daemon/options.h"

/* Call it before the socket exists, so that an early signal waits for the loop. */
void service_block_signals(void);

/* Serves until SIGTERM or SIGINT. Then it ends every capture and waits for their dumps. SIGHUP
 * reloads. */
int service_run(const struct service_options *options);
