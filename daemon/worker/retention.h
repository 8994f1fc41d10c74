/* Keeps each user's files within the limits on size and age, by deleting those that the daemon
 * wrote. Captures and dumps go first, the oldest first; then snapshots and summaries; then
 * histories. A capture that is being written, or whose dumps are still to be made, stays. */
#pragma once

#include "daemon/options.h"

/* Where a profile does not say, files are begun anew at this size. */
enum { RETENTION_FILE_BYTES = 64 << 20 };

/* The largest that a file may grow while so many of a user's are being written. */
uint64_t retention_file_bytes(uint64_t disk_bytes, uint64_t writers);

/* Logs each deletion. */
void retention_sweep(const char *output, struct limits limits);
