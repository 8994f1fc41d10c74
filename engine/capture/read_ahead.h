/* Reads, checks and unpacks a capture's next blocks on a thread of its own, during the replay of
 * the earlier ones. */
#pragma once

#include "engine/capture/file_set.h"

struct read_ahead;

/* The set must not be used until the second call. */
struct read_ahead *read_ahead_new(struct file_set *files);
void read_ahead_free(struct read_ahead *ahead);

/* As file_set_next() and file_set_progress(). It must not be called again after the end or an
 * error. */
int read_ahead_next(struct read_ahead *ahead, struct capture_block *block, double *progress);
