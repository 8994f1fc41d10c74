#include "daemon/formats/formats.h"

static const struct dump_writer writers[] = {
    {FORMAT_SUMMARY, -1, false, summary_write},     {FORMAT_JSON, -1, false, json_write},
    {FORMAT_DOT, STYLE_PLACEMENT, true, dot_write}, {FORMAT_TEXT, STYLE_SSA, true, ssa_write},
    {FORMAT_TEXT, STYLE_TABLE, true, table_write},
};

const struct dump_writer *dump_writer_for(const struct profile_dump *dump)
{
    for (const struct dump_writer *writer = writers; writer < writers + COUNT_OF(writers); writer++)
        if (writer->format == dump->format &&
            (writer->style < 0 || writer->style == (int)dump->style))
            return writer;
    return NULL;
}
