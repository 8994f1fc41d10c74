/* Runs a command under the preload and a private daemon, for `run` and `doctor`. */
#pragma once

#include "cli/run/outcome.h"

struct launch {
    const char *profile, *output;
    char **argv;
    /* Writes what is printed about each process. */
    outcome_describer describe;
    FILE *report;
    size_t lines_max; /* For all processes together; 0 for any number. */

    int wait_status;
    bool captured; /* some process got a capture */
};

/* Returns 0 once the command has ended and the report is printed; or else an exit status, after
 * saying why the command did not start. */
int launch_run(struct launch *launch);

/* The library beside this program, in an installation or a build tree; or NULL, after saying so.
 * The caller frees it. */
char *launch_find_library(void);
