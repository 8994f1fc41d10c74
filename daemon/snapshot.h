/* Writes out what a flight recorder holds: snapshot-N.gtap, and its dumps in snapshot-N/. */
#pragma once

#include "daemon/recording.h"

/* Returns the number, or a negative errno. */
int snapshot_take(struct recording *recording, const char *reason);
/* The same into a descriptor, which stays the caller's. */
int snapshot_write(const struct recording *recording, const char *reason, int fd);

void snapshot_if_triggered(struct recording *recording);
void snapshot_at_end(struct recording *recording, enum ending cause);
