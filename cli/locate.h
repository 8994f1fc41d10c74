/* Finds the capture that an argument means. */
#pragma once

#include "engine/analysis/analysis.h"

/* A file is read alone. A folder stands for all files of the one capture in it, or in the folders
 * just below it. Returns NULL after saying why there is not exactly one, or why it cannot be read.
 */
struct analysis *locate_and_open(const char *argument);
