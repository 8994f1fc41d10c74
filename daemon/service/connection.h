/* One host: its greeting, its rings and its recording. Whatever it sends can end only itself. */
#pragma once

#include "daemon/service/recording.h"
#include "daemon/service/service.h"

#include <systemd/sd-event.h>

struct connection {
    struct connection *prev, *next;
    const struct service_options *options;
    void *owner;
    int fd;
    sd_event_source *source;
    enum { AWAITS_HELLO, AWAITS_RINGS, ATTACHED } state;
    struct ring_reader rings;
    struct recording recording;
};

/* Takes over `fd`. */
struct connection *connection_new(const struct service_options *options, int fd);
void connection_free(struct connection *connection);

/* These two return ENDING_UNKNOWN while the connection goes on, and else why it is over. */
enum ending connection_receive(struct connection *connection);
enum ending connection_drain(struct connection *connection);

/* Drains what the host had published, also if it has died, and ends the capture. */
void connection_end(struct connection *connection, enum ending cause);
