/* A bounded pool of processes that make dumps, so that the daemon's loop never waits for one and a
 * crash costs only that capture's dumps. SIGCHLD must be blocked. */
#pragma once

#include "daemon/dumping.h"
#include "daemon/options.h"

#include <systemd/sd-event.h>

struct workers *workers_new(sd_event *loop, const struct service_options *options);
void workers_free(struct workers *workers);

/* The jobs of one capture run one after the other, and those that wait are merged. */
void workers_submit(struct workers *workers, const char *folder, const char *capture,
                    const struct occasion *occasion);
/* Has the limits on size and age applied, if there are any. That also follows each final job. */
void workers_sweep(struct workers *workers);
bool workers_are_idle(const struct workers *workers);
