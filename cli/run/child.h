/* Runs the command as it would run without us: with our streams, signal settings and terminal. */
#pragma once

#include <stdbool.h>

/* The file that a shell would run, or NULL with errno set. The caller frees it. */
char *child_find(const char *name);

/* Runs the command and passes signals on to it. Returns its wait status, or a negative errno if it
 * could not be started. `environment` has "NAME=value" entries to add, and ends with NULL. Our
 * standard input is the command's alone afterwards, and so is the output unless we keep it. */
int child_run(const char *path, char **argv, char *const *environment, bool keeps_output);

/* Ends as the command did: by its signal, or else returns its exit status. */
int child_mimic(int wait_status);
