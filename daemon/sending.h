/* The answer to `graphtap get`: each of a process's files, as a descriptor. It runs in a worker. */
#pragma once

#include "daemon/recording.h"

struct sending {
    int asker_fd;
    const char *output;
    uint64_t uid, pid;            /* The first is ABSENT for root, who sees all users. */
    const struct recording *live; /* NULL unless a capture of the process is being written. */
    int live_fd;                  /* Its latest file, as of the request. */
};

void sending_run(const struct sending *sending);
