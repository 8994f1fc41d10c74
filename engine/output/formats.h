/* The dumps that are made from a model. Each format and style is one file and one row of the table.
 */
#pragma once

#include "engine/model/model.h"

#include <errno.h>

struct dump_job {
    const struct model *model;
    const struct profile_dump *dump;
    const struct graph *graph; /* for a format that holds one */
};

/* Each returns 0 or a negative errno; this one after it has logged the reason. The caller checks
 * the stream. */
enum { DUMP_REFUSED = -ECANCELED };
typedef int dump_function(FILE *out, const struct dump_job *job);
dump_function placement_write, operands_write, svg_write, ssa_write, table_write, json_write,
    csv_write, trace_write, ggml_file_write, summary_write, html_write;

/* The summary at a length that suits a terminal. */
void summary_write_brief(FILE *out, const struct model *model, bool in_colour);

struct dump_writer {
    enum format format;
    int style; /* negative for any */
    dump_function *write;
};

/* NULL for the binary format, which is the capture itself. */
const struct dump_writer *dump_writer_for(const struct profile_dump *dump);
