/* Finishes what a daemon that was killed has left: the dumps of its captures, and half-written
 * files. */
#pragma once

#include "daemon/workers.h"

void recovery_start(const char *output, struct workers *workers);
