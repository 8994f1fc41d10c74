/* A daemon for one command, on a socket in a folder that only the command can find. It stops when
 * we tell it to or die, and the terminal's signals do not reach it. */
#pragma once

#include "daemon/catalog.h"
#include "schemas/unseen_log.h"

#include <sys/types.h>
#include <sys/un.h>

/* A name in its folder that is removed with it, for a link to the library. */
#define PRIVATE_LIBRARY_LINK "libgraphtap.so"

struct private_daemon {
    pid_t pid;
    int lifeline;
    char *outer_folder, *folder;
    const struct unseen_log *unseen; /* NULL if it could not be made. It outlasts the daemon. */
    struct sockaddr_un address;
};

/* The socket accepts as soon as this returns. */
int private_daemon_start(struct private_daemon *daemon, struct catalog *catalog, const char *output,
                         int outcome_fd);

/* Waits until the dumps are written. False if the daemon had died. */
bool private_daemon_stop(struct private_daemon *daemon);
