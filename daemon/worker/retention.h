/* Keeps each user's files within the limits on size and age, by deleting the oldest that the daemon
 * wrote. A capture that is being written, or whose dumps are still to be made, stays. */
#pragma once

#include "daemon/options.h"

void retention_sweep(const char *output, struct limits limits);
