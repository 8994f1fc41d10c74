/* The JSON that the page's scripts read. page/types.d.ts describes it. */
#pragma once

#include "engine/findings/diff_answer.h"
#include "engine/output/formats.h"
#include "engine/output/render/json_writer.h"

void html_write_data(FILE *out, const struct dump_job *job);

/* Its parts that have files of their own. */
void html_write_periods(struct json *json, const struct analysis *analysis);
void html_write_changes(struct json *json, const struct diff *diff,
                        const struct graph_totals *sums);
