/* Writes a profile's dumps: for the graphs that each entry asks for, to where it says. These
 * functions log their failures. */
#pragma once

#include "engine/output/formats.h"

struct delivery {
    const struct analysis *analysis; /* It has run, with the sinks of dump_prepare(). */
    const char *folder;
    FILE *names;                           /* gets each file's name on a line */
    const struct graph_totals *only_graph; /* or NULL */
    bool is_early;                         /* the process is still running */
    size_t graphs_announced; /* those before it have had their `when: new-graph` dumps */
};

int deliver(const struct delivery *delivery, const struct profile_dump *dump);
/* One that fails does not keep the others from being written. */
int deliver_all(const struct delivery *delivery, const struct profile *profile);

/* Logs a line if the dump selects no node of the graphs that it shows. */
void warn_of_empty_selection(const struct dump_job *job);
