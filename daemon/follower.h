/* The daemon's end of a follower: the worker that replays one capture as it grows, for the metrics,
 * the flight recorder and `top`. The daemon never waits for it, and starts another if it crashes.
 */
#pragma once

#include "daemon/process.h"
#include "daemon/workers.h"

/* `folder` is NULL for a flight recorder. `file_bytes` is the size at which the capture rotates, or
 * 0. */
struct follower *follower_new(const struct service_options *options, struct workers *workers,
                              const struct process *process, const char *folder,
                              uint64_t file_bytes);
/* No more will come. It frees itself when the worker has finished, and then has the capture's final
 * dumps made, unless `capture` is NULL. */
void follower_end(struct follower *follower, const char *capture);

/* The capture's next file; those before it are complete. The descriptor stays the caller's. If the
 * worker falls far behind, files are dropped from its queue, and it counts their runs as lost. */
void follower_add_file(struct follower *follower, int fd);
/* More has been appended. `follower` can be NULL. */
void follower_wake(const struct follower *follower, uint64_t at_ns);
/* The worker answers on the asker's socket, once it has read up to that time. */
int follower_pass_request(const struct follower *follower, enum verb verb, uint64_t at_ns,
                          int asker_fd);

/* The capture's folder. A flight recorder has none before its first snapshot. */
const char *follower_folder(const struct follower *follower);
