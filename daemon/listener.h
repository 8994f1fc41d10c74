/* The daemon's socket. */
#pragma once

#include <sys/un.h>

/* Returns a listening descriptor. A socket that a dead daemon left is replaced; a live one gives
 * -EADDRINUSE, and any other file -EEXIST. */
int listener_open(const struct sockaddr_un *address);
