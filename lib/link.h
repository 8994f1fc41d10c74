/* The socket to the daemon. Only the helper thread uses it. */
#pragma once

#include "schemas/records.h"

/* Gives the calling thread a descriptor table of its own, so that the program cannot see, close or
 * reuse the socket. Where the kernel refuses (before Linux 5.9), the socket lives among the
 * program's descriptors, and its identity is checked before each use. */
void link_isolate(void);

/* Reads the environment. Call it from the program's thread, where that is safe. */
void link_configure(void);

/* Connects and says hello, without waiting. */
int link_open(bool resumed);
/* -EAGAIN if the daemon has not answered within the limit. */
int link_receive_settings(int limit_ms, struct record_settings *settings);
int link_attach(int memfd, uint64_t buffer_bytes);
void link_wake(uint64_t sequence);
/* False if none is waiting. */
bool link_receive_control(struct record_control *control);
bool link_is_alive(void);
void link_close(void);
/* In the child of a fork. */
void link_forget(void);
