/* The daemon's loop. It only accepts, validates and appends; workers make the dumps. */
#pragma once

#include "daemon/service/catalog.h"
#include "daemon/service/observer.h"

struct service_options {
    int listen_fd; /* the service closes it */
    const char *output;
    const struct catalog *catalog;
    bool one_profile; /* every process gets the catalog's first */
    const struct observer *observer;
    int observer_fd; /* stays open in the workers; or negative */
    int stop_fd;     /* the service stops when this hangs up; or negative */
};

/* Call it before the socket exists, so that an early signal waits for the loop. */
void service_block_signals(void);

/* Serves until SIGTERM, SIGINT or SIGHUP. Then it ends every capture and waits for their dumps. */
int service_run(const struct service_options *options);
