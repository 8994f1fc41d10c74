/* How a daemon tells its owner what happens. Every function is required. */
#pragma once

#include "engine/analysis/analysis.h"

struct observer {
    /* A capture has been created in this folder. */
    void (*opened)(const char *folder, const char *capture);
    /* Its dumps are written; `names` has one file name on each line. Called in a worker process. */
    void (*dumped)(const char *folder, const struct analysis *analysis, const char *names);
    /* A driver has something to say about a process, which may never get a capture. */
    void (*noticed)(const char *program, uint64_t pid, const char *message);
    unsigned needs; /* The `enum analysis_need` bits that `dumped` wants. */
};
