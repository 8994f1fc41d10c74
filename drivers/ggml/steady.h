/* Tells that a run's graph is the one of the run before, without reading its tensors: that reading
 * costs more than all the hooks.
 *
 * A scheduler's graph stays as it was allocated until the scheduler is reset or allocates again.
 * This holds only where those calls have been seen to reach our hooks. A program can still change
 * an allocated tensor by hand, so each working node's op, type, sizes, first inputs and name are
 * summed: on the CPU as it starts, when they are in the cache anyway. For the rest, such as a
 * leaf's name, every few runs are read all the same, and the first such change ends the shortcut
 * for good. */
#pragma once

#include "drivers/ggml/run.h"

/* A scheduler is being reset or freed, or is allocating a graph. */
void steady_note_change(void);

/* What a recorder knows of its last run. */
struct steady {
    uint64_t key;
    unsigned runs_unread;
};

enum steadiness { STEADY_NOT, STEADY_TO_BE_CHECKED, STEADY_TRUSTED };

enum steadiness steady_judge(struct steady *steady, const struct run *run);
/* A run that was to be checked differed from the one before. */
void steady_distrust(void);
