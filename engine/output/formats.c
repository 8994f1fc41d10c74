#include "engine/output/formats.h"

static const struct dump_writer writers[] = {
    {FORMAT_SUMMARY, -1, summary_write, .needs = NEEDS_FINDINGS},
    {FORMAT_JSON, -1, json_write},
    {FORMAT_DOT, STYLE_PLACEMENT, placement_write},
    {FORMAT_DOT, STYLE_OPERANDS, operands_write},
    {FORMAT_TEXT, STYLE_FOLDED, folded_write},
    {FORMAT_TEXT, STYLE_SSA, ssa_write},
    {FORMAT_TEXT, STYLE_TABLE, table_write},
    {FORMAT_SVG, -1, svg_write},
    {FORMAT_CSV, -1, csv_write},
    {FORMAT_RUNS, -1, runs_write, .sink_new = runs_sink_new},
    {FORMAT_TRACE, -1, trace_write, .sink_new = trace_sink_new},
    {FORMAT_PERFETTO, -1, trace_write, .sink_new = trace_sink_new},
    {FORMAT_PPROF, -1, pprof_write},
    {FORMAT_MODEL_EXPLORER, -1, model_explorer_write},
    {FORMAT_GGML, -1, ggml_file_write},
    {FORMAT_HTML, -1, html_write, .needs = NEEDS_PAGE},
};

const struct dump_writer *dump_writer_for(const struct profile_dump *dump)
{
    for (const struct dump_writer *writer = writers; writer < writers + COUNT_OF(writers); writer++)
        if (writer->format == dump->format &&
            (writer->style < 0 || writer->style == (int)dump->style))
            return writer;
    return NULL;
}

void dump_prepare(struct analysis *analysis, const struct profile_dump *dump)
{
    const struct dump_writer *writer = dump_writer_for(dump);
    if (writer)
        analysis_need(analysis, writer->needs);
    if (writer && writer->sink_new)
        analysis_add_sink(analysis, dump, writer->sink_new(analysis->model, dump));
}
