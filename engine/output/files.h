/* Puts a dump into a file. It is written aside and renamed into place, so it is never half there.
 */
#pragma once

#include "engine/output/formats.h"

/* Logs its failures. */
int dump_to_file(const struct dump_job *job, const char *path);
