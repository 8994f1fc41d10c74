#include "engine/output/heading.h"

#include "engine/findings/warnings.h"
#include "engine/output/phrase.h"

void heading_write(FILE *out, const struct dump_job *job, const struct selected *selected,
                   enum escape escape, const char *before, const char *after)
{
    AUTO(texts_fini) struct texts lines = {0}, warnings = warnings_of(job->totals);
    LIST_APPEND(lines, phrase_graph(job->totals->model, job->sums));
    if (job->totals->model->started)
        TEXTS_ADD(&lines, "the process started at %s", job->totals->model->started);
    if (selected->count < job->sums->graph->nodes.count)
        TEXTS_ADD(&lines, "the profile selects %zu of these nodes", selected->count);
    EACH_ITEM (warning, warnings)
        LIST_APPEND(lines, heap_text(*warning));
    EACH_ITEM (line, lines) {
        fputs(before, out);
        escape_write(out, *line, escape);
        fputs(after, out);
    }
}
