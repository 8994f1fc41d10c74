#include "daemon/sending.h"

#include "daemon/reply.h"
#include "daemon/store.h"
#include "engine/base/scope.h"
#include "engine/capture/file_set.h"
#include "engine/capture/history.h"

#include <fcntl.h>
#include <inttypes.h>

/* Such a file holds what was the latest one at the request, or what came after that. */
static bool is_rotated_since(const struct recording *live, const char *path)
{
    AUTO_FREE char *plain = file_set_plain_path(path);
    return plain && strcmp(plain, live->capture) == 0 &&
           strtoull(strrchr(path, '-') + 1, NULL, 10) >= live->file.number;
}

static void list_files(const struct sending *sending, const char *folder,
                       struct stored_files *files)
{
    const struct recording *live = sending->live;
    AUTO(stored_files_fini) struct stored_files all = {0};
    bool is_live = sending->live_fd >= 0 && strcmp(live->folder, folder) == 0;
    store_list(folder, &all);
    EACH_ITEM (file, all)
        if (!store_is_half_written(file->path) &&
            !(is_live &&
              (is_rotated_since(live, file->path) || strcmp(file->path, live->capture) == 0)))
            LIST_APPEND(*files, (struct stored_file){.path = heap_text(file->path)});
    if (is_live)
        LIST_APPEND(*files, (struct stored_file){.path = heap_text(live->capture)});
    if (store_has_lost_files(folder))
        LIST_APPEND(*files, (struct stored_file){.path = heap_format("%s/" HISTORY_FILE, folder)});
}

/* The oldest files are deleted first. So all are opened before any is sent, the latest first, and
 * those that are still there form an unbroken series. Returns how many there were. */
static size_t send_folder(const struct sending *sending, const char *folder)
{
    AUTO(stored_files_fini) struct stored_files files = {0};
    list_files(sending, folder, &files);
    AUTO_FREE int *fds = heap_new(files.count + 1, sizeof *fds);
    size_t sent = 0;
    for (size_t i = files.count; i-- > 0;) {
        const char *path = files.items[i].path;
        fds[i] = sending->live_fd >= 0 && strcmp(path, sending->live->capture) == 0
                     ? dup(sending->live_fd)
                     : open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (fds[i] < 0 && errno != ENOENT)
            reply_send(sending->asker_fd, true, -1, "cannot read %s: %s", basename(path),
                       strerror(errno));
    }
    for (size_t i = 0; i < files.count; i++) {
        if (fds[i] >= 0 && reply_send(sending->asker_fd, false, fds[i], "%s",
                                      files.items[i].path + (basename(folder) - folder)) < 0)
            _exit(0);
        sent += fds[i] >= 0;
        scope_close(&fds[i]);
    }
    return sent;
}

void sending_run(const struct sending *sending)
{
    AUTO(globfree) glob_t folders = store_folders(sending->output, sending->uid, sending->pid);
    size_t sent = 0;
    for (size_t i = 0; i < folders.gl_pathc; i++)
        sent += send_folder(sending, folders.gl_pathv[i]);
    reply_send(sending->asker_fd, !sent, -1,
               "there is no capture of a process %" PRIu64 " of yours%s", sending->pid,
               recording_is_flight(sending->live) ? " yet; `graphtap snapshot` makes one" : "");
}
