#include "engine/output/heading.h"

#include "engine/output/phrase.h"

void heading_write(FILE *out, const struct dump_job *job, const struct selected *selected,
                   enum escape escape, const char *before, const char *after)
{
    struct phrases lines = {0}, warnings = phrase_warnings(job->model);
    LIST_APPEND(lines, phrase_graph(job->model, job->graph));
    if (selected->count < job->graph->nodes.count)
        LIST_APPEND(lines, heap_format("the profile selects %zu of these nodes", selected->count));
    EACH_ITEM (warning, warnings)
        LIST_APPEND(lines, heap_text(*warning));
    EACH_ITEM (line, lines) {
        fputs(before, out);
        escape_write(out, *line, escape);
        fputs(after, out);
    }
    phrases_free(&warnings);
    phrases_free(&lines);
}
