/* The file that ggml's graph export wrote. The host has composed it (drivers/ggml/contents.c). */
#include "engine/base/log.h"
#include "engine/output/formats.h"

#include <string.h>

int ggml_file_write(FILE *out, const struct dump_job *job)
{
    const struct graph *graph = job->graph;
    if (graph->contents) {
        fwrite(graph->contents, 1, graph->contents_bytes, out);
        return 0;
    }
    const char *reason = "it is taken while the program runs, so the profile must list the format";
    if (strcmp(graph->runtime, "ggml") != 0)
        reason = "only ggml's graphs can have one";
    else if (job->model->profile && profile_find_dump(job->model->profile, FORMAT_GGML))
        reason = "its contents were not captured, as the summary's notes explain, or are in the "
                 "file of a graph with the same ops";
    log_line("graph %zu has no ggml file: %s", graph->id, reason);
    return DUMP_REFUSED;
}
