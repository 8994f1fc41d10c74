/* Puts dumps into files. Each is written aside and renamed into place, so none is ever half there.
 * These functions log their failures. */
#pragma once

#include "daemon/formats/formats.h"

int dump_to_file(const struct dump_job *job, const char *path);

/* Writes one entry of a profile into the folder, for `only_graph` or else for the graphs that it
 * asks for. Each file's name goes to `names` on a line. */
int dump_to_folder(const struct model *model, const struct profile_dump *dump,
                   const struct graph *only_graph, const char *folder, FILE *names);

/* The same for all entries. One that fails does not keep the others from being written. */
int dump_all_to_folder(const struct model *model, const struct profile *profile,
                       const struct graph *only_graph, const char *folder, FILE *names);
