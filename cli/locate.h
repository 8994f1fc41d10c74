/* Finds the capture that an argument means. */
#pragma once

/* A file is itself. A folder stands for the one capture in it, or in the folders just below it.
 * Returns NULL after saying why there is not exactly one. The caller frees the path. */
char *locate_capture(const char *argument);
