#include "daemon/worker/dumping.h"

#include "daemon/store.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/capture/file_set.h"
#include "engine/output/delivery.h"

#include <fcntl.h>
#include <sys/stat.h>

/* One worker tells the next how many graphs have been announced by the length of this file. */
#define ANNOUNCED_FILE ".announced"

static int deliver_due(const struct delivery *delivery, const struct dump_request *request,
                       const char *announced_path)
{
    const struct profile *profile = delivery->analysis->model->profile;
    bool announces = false;
    int result = 0;
    for (size_t i = 0; i < profile->dumps.count; i++) {
        int written = request->due[i] ? deliver(delivery, profile_dump_at(profile, i)) : 0;
        announces |= request->due[i] && profile_dump_at(profile, i)->when == WHEN_NEW_GRAPH;
        result = result < 0 ? result : written;
    }
    AUTO_CLOSE int fd =
        announces ? open(announced_path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600) : -1;
    return fd >= 0 && ftruncate(fd, (off_t)delivery->analysis->model->graphs.next_id) < 0 ? -errno
                                                                                          : result;
}

/* A snapshot's dumps are in its process's ledger. */
static void note_written(const char *folder, const struct dump_request *request, const char *names)
{
    const char *name = strrchr(folder, '/') + 1;
    AUTO_FREE char *parent = heap_format("%.*s", (int)(name - folder - 1), folder),
                   *prefix = heap_format("%s/", name);
    store_note_written(request->is_snapshot ? parent : folder, request->is_snapshot ? prefix : "",
                       names);
}

/* One reading serves all the dumps that are due. */
static struct analysis *analyse(const char *capture, const struct dump_request *request,
                                unsigned needs)
{
    struct analysis *analysis = analysis_open(capture, !request->is_snapshot);
    const struct profile *profile = analysis ? analysis->model->profile : NULL;
    if (analysis && !profile)
        log_line("no dumps from %s: it ends before its profile", capture);
    if (profile)
        analysis_need(analysis, needs);
    for (size_t i = 0; profile && i < profile->dumps.count; i++)
        if (request->is_final || request->due[i])
            dump_prepare(analysis, profile_dump_at(profile, i));
    if (profile && analysis_run(analysis, FILTER_NONE, NULL) == 0)
        return analysis;
    analysis_free(analysis);
    return NULL;
}

int dumping_run(const char *folder, const char *capture, const struct dump_request *request,
                const struct observer *observer)
{
    AUTO(analysis_release)
    struct analysis *analysis = analyse(capture, request, request->is_final ? observer->needs : 0);
    if (!analysis) {
        if (request->is_final)
            store_clear_pending(folder);
        return -ENODATA;
    }
    const struct model *model = analysis->model;
    AUTO_FREE char *announced_path = heap_format("%s/" ANNOUNCED_FILE, folder);
    struct stat announced = {0};
    stat(announced_path, &announced);

    bool keeps_capture =
        request->is_snapshot || profile_find_dump(model->profile, FORMAT_BINARY) != NULL;
    AUTO_FREE char *names = NULL;
    size_t size;
    struct delivery delivery = {.analysis = analysis,
                                .folder = folder,
                                .names = heap_stream(&names, &size),
                                .is_early = !request->is_final,
                                .graphs_announced = (size_t)announced.st_size};
    if (keeps_capture && !request->is_snapshot)
        fprintf(delivery.names, "%s\n", capture + strlen(folder) + 1);
    int result = request->is_final ? deliver_all(&delivery, model->profile)
                                   : deliver_due(&delivery, request, announced_path);
    fclose(delivery.names);
    note_written(folder, request, names);
    if (!request->is_final)
        return result;
    unlink(announced_path);
    if (result != -ENOSPC) /* else the next daemon tries again */
        store_clear_pending(folder);
    if (result == 0 && !keeps_capture) {
        file_set_remove(analysis->files);
        rmdir(folder); /* if all went elsewhere */
    }
    observer->dumped(folder, analysis, names);
    return result;
}

char *dumping_snapshot_folder(const char *capture)
{
    return heap_format("%.*s", (int)excess_of(strlen(capture), strlen(".gtap")), capture);
}
