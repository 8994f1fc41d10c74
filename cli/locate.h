/* Finds the capture that an argument means. */
#pragma once

#include "engine/analysis/analysis.h"

/* A file is read alone. A folder stands for all files of the one capture in it, or in the folders
 * just below it. A number that names no file is a process under the service, of whose captures the
 * filter's window chooses one. Returns NULL after saying why there is not exactly one, or why it
 * cannot be read.
 */
struct analysis *locate_and_open(const char *argument, const struct filter *filter);
