/* One client: a host with its greeting and its session, or the CLI with one request. Whatever it
 * sends can end only itself. */
#pragma once

#include "daemon/session.h"

#include <systemd/sd-event.h>

/* What the connections of a daemon share. */
struct clients {
    const struct service_options *options;
    struct workers *workers;
    struct connection *all;
    uint64_t last_refused_uid; /* so that a flood is logged once */
};

struct connection {
    struct connection *prev, *next;
    struct clients *clients;
    sd_event_source *source;
    enum { AWAITS_HELLO, AWAITS_RINGS, ATTACHED } state;
    uint64_t memory_bytes; /* that it may make the daemon hold */
    uint64_t silent_ticks;
    struct session session; /* its descriptor and its process's ids are set from the start */
};

/* Takes over `fd`. NULL if its user has too many. */
struct connection *connection_new(struct clients *clients, int fd);
/* Ends its session, and frees it. */
void connection_end(struct connection *connection, enum ending cause);

/* These two return ENDING_UNKNOWN while the connection goes on, and else why it is over. */
enum ending connection_receive(struct connection *connection);
enum ending connection_drain(struct connection *connection);
