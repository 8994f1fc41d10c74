/* Says which of a command's processes may have worked without being captured, and why. */
#pragma once

#include "schemas/unseen_log.h"

#include <stdbool.h>

/* "PROGRAM (PID)" of a process that is still running with this socket in its environment, or NULL.
 * The caller frees it. */
char *unseen_find_straggler(const char *socket_path);

/* `log` and `straggler` can be NULL. Many programs start helpers with an empty environment, so
 * those are named only if nothing was captured. True if it said anything. */
bool unseen_print(const struct unseen_log *log, const char *straggler, bool has_captures);
