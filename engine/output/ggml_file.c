/* The file that ggml's graph export wrote. The host has composed it (drivers/ggml/contents.c). */
#include "engine/base/log.h"
#include "engine/output/formats.h"

int ggml_file_write(FILE *out, const struct dump_job *job)
{
    const struct graph *graph = job->sums->graph;
    const struct profile *profile = job->totals->model->profile;
    if (job->sums->file.data) {
        fwrite(job->sums->file.data, 1, job->sums->file.size, out);
        return 0;
    }
    const char *reason = "it is taken while the program runs, so the profile must list the format";
    if (!graph->traits->has_graph_files)
        reason = "only ggml's graphs can have one";
    else if (profile && profile_find_dump(profile, FORMAT_GGML))
        reason = "its contents were not captured, as the summary's notes explain, or are in the "
                 "file of a graph with the same ops";
    log_line("graph %zu has no ggml file: %s", graph->id, reason);
    return DUMP_REFUSED;
}
