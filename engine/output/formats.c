#include "engine/output/formats.h"

static const struct dump_writer writers[] = {
    {FORMAT_SUMMARY, -1, summary_write},
    {FORMAT_JSON, -1, json_write},
    {FORMAT_DOT, STYLE_PLACEMENT, placement_write},
    {FORMAT_DOT, STYLE_OPERANDS, operands_write},
    {FORMAT_TEXT, STYLE_SSA, ssa_write},
    {FORMAT_TEXT, STYLE_TABLE, table_write},
    {FORMAT_SVG, -1, svg_write},
    {FORMAT_CSV, -1, csv_write},
    {FORMAT_TRACE, -1, trace_write},
    {FORMAT_GGML, -1, ggml_file_write},
    {FORMAT_HTML, -1, html_write},
};

const struct dump_writer *dump_writer_for(const struct profile_dump *dump)
{
    for (const struct dump_writer *writer = writers; writer < writers + COUNT_OF(writers); writer++)
        if (writer->format == dump->format &&
            (writer->style < 0 || writer->style == (int)dump->style))
            return writer;
    return NULL;
}
