/* The capture of a process that the daemon has served, read through the descriptors that it sends.
 */
#pragma once

#include "engine/analysis/analysis.h"

/* Of several captures, as after a restart of the daemon, it takes the one in which the filter's
 * window begins, or else the latest. NULL with `*failure` set, which the caller frees. */
struct analysis *served_open(uint64_t pid, const struct filter *filter, char **failure);
