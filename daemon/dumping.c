#include "daemon/dumping.h"

#include "daemon/store.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/capture/reader.h"
#include "engine/output/delivery.h"

#include <fcntl.h>
#include <sys/stat.h>

/* One worker tells the next how many graphs have been announced by the length of this file. */
#define ANNOUNCED_FILE ".announced"

static int deliver_due(const struct delivery *delivery, const struct occasion *occasion,
                       const char *announced_path)
{
    const struct profile *profile = delivery->model->profile;
    bool announces = false;
    int result = 0;
    for (size_t i = 0; i < profile->dumps.count; i++) {
        int written = occasion->due[i] ? deliver(delivery, profile_dump_at(profile, i)) : 0;
        announces |= occasion->due[i] && profile_dump_at(profile, i)->when == WHEN_NEW_GRAPH;
        result = result < 0 ? result : written;
    }
    AUTO_CLOSE int fd =
        announces ? open(announced_path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666) : -1;
    return fd >= 0 && ftruncate(fd, (off_t)delivery->model->graphs.count) < 0 ? -errno : result;
}

/* A snapshot's dumps are in its process's ledger. */
static void note_written(const char *folder, const struct occasion *occasion, const char *names)
{
    const char *name = strrchr(folder, '/') + 1;
    AUTO_FREE char *parent = heap_format("%.*s", (int)(name - folder - 1), folder),
                   *prefix = heap_format("%s/", name);
    store_note_written(occasion->is_snapshot ? parent : folder, occasion->is_snapshot ? prefix : "",
                       names);
}

int dumping_run(const char *folder, const char *capture, const struct occasion *occasion,
                const struct observer *observer)
{
    AUTO(model_release) struct model *model = NULL;
    int result = model_load(capture, NULL, &model);
    if (result < 0 || !model->profile) {
        AUTO_FREE char *pending_path = heap_format("%s/" PENDING_FILE, folder);
        if (occasion->is_final)
            unlink(pending_path);
        log_line("no dumps from %s: %s", capture,
                 result < 0 ? capture_error_text(result) : "it ends before its profile");
        return result < 0 ? result : -ENODATA;
    }
    AUTO_FREE char *announced_path = heap_format("%s/" ANNOUNCED_FILE, folder);
    struct stat announced = {0};
    stat(announced_path, &announced);

    bool keeps_capture =
        occasion->is_snapshot || profile_find_dump(model->profile, FORMAT_BINARY) != NULL;
    AUTO_FREE char *names = NULL;
    size_t size;
    struct delivery delivery = {model,
                                folder,
                                heap_stream(&names, &size),
                                NULL,
                                !occasion->is_final,
                                (size_t)announced.st_size};
    if (keeps_capture && !occasion->is_snapshot)
        fprintf(delivery.names, "%s\n", capture + strlen(folder) + 1);
    result = occasion->is_final ? deliver_all(&delivery, model->profile)
                                : deliver_due(&delivery, occasion, announced_path);
    fclose(delivery.names);
    note_written(folder, occasion, names);
    if (!occasion->is_final)
        return result;
    AUTO_FREE char *pending_path = heap_format("%s/" PENDING_FILE, folder);
    unlink(announced_path);
    if (result != -ENOSPC) /* else the next daemon tries again */
        unlink(pending_path);
    if (result == 0 && !keeps_capture && unlink(capture) == 0)
        rmdir(folder); /* if all went elsewhere */
    observer->dumped(folder, model, names);
    return result;
}
