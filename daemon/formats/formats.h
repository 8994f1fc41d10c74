/* The dumps that are made from a model. Each format and style is one file and one row of the table.
 */
#pragma once

#include "daemon/model/model.h"

struct dump_job {
    const struct model *model;
    const struct profile_dump *dump;
    const struct graph *graph; /* for a format that holds one */
};

void dot_write(FILE *out, const struct dump_job *job);
void ssa_write(FILE *out, const struct dump_job *job);
void table_write(FILE *out, const struct dump_job *job);
void json_write(FILE *out, const struct dump_job *job);
void summary_write(FILE *out, const struct dump_job *job);

/* The summary at a length that suits a terminal. */
void summary_write_brief(FILE *out, const struct model *model);

struct dump_writer {
    enum format format;
    int style; /* negative for any */
    bool by_graph;
    void (*write)(FILE *out, const struct dump_job *job);
};

/* NULL for the binary format, which is the capture itself. */
const struct dump_writer *dump_writer_for(const struct profile_dump *dump);
