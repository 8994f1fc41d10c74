/* The greeting, which is all that the socket to the daemon is for. The session's lock guards it. */
#pragma once

#include "schemas/records.h"

/* Reads the environment. What it lacks stays as it was when the library was loaded. */
void link_configure(void);

/* Connects and says hello, without waiting. It fills in what it knows of `hello`. */
int link_open(struct record_hello hello);
bool link_is_open(void);
/* Returns the memfd that came with the settings. After -EAGAIN the socket stays open for a later
 * call, among the program's descriptors; its identity is then checked before each use. */
int link_receive_settings(uint64_t limit_ns, struct record_settings *settings);
/* Tells the daemon whether its memory could be mapped. */
void link_attach(int error);
void link_close(void);
