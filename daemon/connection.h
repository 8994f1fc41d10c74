/* One client: a host with its greeting and its session, or the CLI with one request. Whatever it
 * sends can end only itself. */
#pragma once

#include "daemon/session.h"

#include <systemd/sd-event.h>

/* An order for a process that is not attached now. */
struct kept_order {
    uint64_t pid, asker_uid, given_ns;
    struct capture_order order;
};

/* What the connections of a daemon share. */
struct clients {
    const struct service_options *options;
    struct workers *workers;
    struct connection *all;
    int wake_fd;      /* An eventfd that asks the loop for drains. */
    size_t answerers; /* The workers that are answering requests. */
    LIST_OF(struct kept_order) kept_orders;
    uint64_t last_refused_uid, last_mismatch_ns; /* so that a flood is logged once */
};

struct connection {
    struct connection *prev, *next;
    struct clients *clients;
    int fd; /* Negative once a host has attached. */
    sd_event_source *source;
    enum { AWAITS_HELLO, AWAITS_ATTACH, ATTACHED } state;
    uint64_t memory_bytes; /* that it may make the daemon hold */
    uint64_t silent_ticks;
    struct session session; /* its process's ids are set from the start */
};

/* Takes over `fd`. NULL if its user has too many. */
struct connection *connection_new(struct clients *clients, int fd);
/* Ends its session, and frees it. */
void connection_end(struct connection *connection, enum ending cause);

/* These return ENDING_UNKNOWN while the connection goes on, and else why it is over. */
enum ending connection_receive(struct connection *connection);
enum ending connection_tick(struct connection *connection);
enum ending connection_drain(struct connection *connection, size_t bytes);

static inline bool connection_is_live(const struct connection *connection)
{
    return connection->session.memory && !connection->session.is_gone;
}
