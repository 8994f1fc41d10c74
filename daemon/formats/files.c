#include "daemon/formats/files.h"

#include "daemon/analysis/ranking.h"
#include "daemon/capture/reader.h"
#include "daemon/folder.h"
#include "daemon/log.h"
#include "daemon/profile/path.h"
#include "daemon/scope.h"

#include <sys/stat.h>

static int write_through(const struct dump_job *job, const char *path, const char *mode)
{
    FILE *out = fopen(path, mode);
    if (!out)
        return -errno;
    dump_writer_for(job->dump)->write(out, job);
    int result = fflush(out) != 0 || ferror(out) ? -errno : 0;
    return fclose(out) != 0 && !result ? -errno : result;
}

static int write_aside(const struct dump_job *job, const char *path)
{
    /* A rename would replace /dev/stdout, a pipe or a link instead of writing to it. */
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_through(job, path, "we");

    AUTO_FREE char *aside = heap_format("%s.%d.part", path, getpid());
    int result = folder_prepare_for(path);
    if (result == 0)
        result = write_through(job, aside, "wxe");
    if (result == 0 && rename(aside, path) < 0)
        result = -errno;
    if (result < 0)
        unlink(aside);
    return result;
}

int dump_to_file(const struct dump_job *job, const char *path)
{
    struct capture_reader *capture;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        capture_reader_new(path, &capture) == 0) {
        capture_reader_free(capture);
        log_line("will not write over the capture %s", path);
        return -EEXIST;
    }
    int result = write_aside(job, path);
    if (result < 0)
        log_line("cannot write %s: %s", path, strerror(-result));
    return result;
}

static int write_named(const struct dump_job *job, const char *folder, FILE *names)
{
    const struct model *model = job->model;
    AUTO_FREE char *name =
        path_expand(job->dump->path, model->program ? model->program : "",
                    model->pid == ABSENT ? 0 : model->pid, job->graph ? job->graph->id : 0);
    AUTO_FREE char *path = heap_format("%s/%s", folder, name);
    int result = dump_to_file(job, path);
    if (result == 0)
        fprintf(names, "%s\n", name);
    return result;
}

int dump_to_folder(const struct model *model, const struct profile_dump *dump,
                   const struct graph *only_graph, const char *folder, FILE *names)
{
    const struct dump_writer *writer = dump_writer_for(dump);
    if (!writer)
        return 0;
    if (!writer->by_graph || only_graph)
        return write_named(&(struct dump_job){model, dump, only_graph}, folder, names);

    int result = 0;
    struct graph_ranking graphs =
        rank_graphs(model, path_names_graph(dump->path) ? dump->graphs : 1);
    for (size_t i = 0; i < graphs.count && result == 0; i++)
        result = write_named(&(struct dump_job){model, dump, graphs.items[i]}, folder, names);
    free(graphs.items);
    return result;
}

int dump_all_to_folder(const struct model *model, const struct profile *profile,
                       const struct graph *only_graph, const char *folder, FILE *names)
{
    int result = 0;
    for (size_t i = 0; i < profile->dumps.count; i++) {
        int written = dump_to_folder(model, profile_dump_at(profile, i), only_graph, folder, names);
        result = result < 0 ? result : written;
    }
    return result;
}
