/* The dumps of a capture. Each format and style is one file, and one row of the table in formats.c.
 */
#pragma once

#include "engine/analysis/analysis.h"
#include "engine/analysis/fields.h"

struct dump_job {
    const struct analysis *analysis;
    const struct totals *totals; /* The analysis's. */
    const struct profile_dump *dump;
    const struct graph_totals *sums; /* The one graph to show; or NULL for all. */
    struct diff *diff; /* For a page: NULL, or one of which this is the second capture. */
};

static inline struct subject job_subject(const struct dump_job *job, enum scope scope, size_t index)
{
    return subject_of(job->totals, job->sums, scope, index);
}

/* Each returns 0 or a negative errno; this one after it has logged the reason. The caller checks
 * the stream. */
enum { DUMP_REFUSED = -ECANCELED };
typedef int dump_function(FILE *out, const struct dump_job *job);
dump_function placement_write, operands_write, svg_write, folded_write, ssa_write, table_write,
    json_write, csv_write, runs_write, trace_write, ggml_file_write, summary_write, html_write,
    pprof_write, model_explorer_write;

/* For a format that shows single runs. analysis_sink() finds the result by the dump. */
typedef struct run_sink *dump_sink_function(const struct model *model,
                                            const struct profile_dump *dump);
dump_sink_function runs_sink_new, trace_sink_new;

struct dump_writer {
    enum format format;
    int style; /* It is negative if the row is for any. */
    dump_function *write;
    unsigned needs; /* `enum analysis_need` bits. */
    dump_sink_function *sink_new;
};

/* NULL for the binary format, which is the capture itself. */
const struct dump_writer *dump_writer_for(const struct profile_dump *dump);

/* Gives an analysis that has not run yet the sinks that the dump needs. */
void dump_prepare(struct analysis *analysis, const struct profile_dump *dump);
