/* How a daemon is set up. */
#pragma once

#include "daemon/catalog.h"
#include "daemon/observer.h"

/* For each user. */
struct limits {
    uint64_t connections, memory_bytes;
    uint64_t disk_bytes, age_ns; /* 0 for no limit */
};

struct service_options {
    int listen_fd;           /* the service closes it */
    const char *socket_path; /* The service removes it as it stops. It can be NULL. */
    const char *output;
    struct catalog *catalog;
    /* It serves one command: every process gets the catalog's first, and users are not kept apart.
     */
    bool is_private;
    const struct observer *observer;
    int observer_fd; /* stays open in the workers; or negative */
    int stop_fd;     /* the service stops when this hangs up; or negative */
    struct limits limits;
    struct metrics *metrics;              /* or NULL */
    int (*load)(struct catalog *catalog); /* reads the profiles again; NULL if they cannot be */
};

static inline bool options_delete_files(const struct service_options *options)
{
    return options->limits.disk_bytes || options->limits.age_ns;
}
