#include "daemon/recovery.h"

#include "daemon/store.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

/* A daemon that shares the folder and is alive holds a lock on the capture. */
static void recover(const char *folder, struct workers *workers)
{
    AUTO_FREE char *pending_path = heap_format("%s/" PENDING_FILE, folder);
    AUTO_CLOSE int pending = open(pending_path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    char name[PATH_MAX] = "";
    if (pending < 0 || read(pending, name, sizeof name - 1) <= 0 || strstr(name, "../"))
        return;
    AUTO_FREE char *capture = heap_format("%s/%.*s", folder, (int)strcspn(name, "\n"), name);
    AUTO_CLOSE int fd = open(capture, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        unlink(pending_path);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
        return;
    log_line("making the dumps that an earlier daemon left undone in %s", folder);
    store_remove_half_written(folder);
    workers_submit(workers, folder, capture, &(struct dump_request){.is_final = true});
}

void recovery_start(const char *output, struct workers *workers)
{
    AUTO(globfree) glob_t found = store_folders(output, ABSENT, ABSENT);
    for (size_t i = 0; i < found.gl_pathc; i++)
        recover(found.gl_pathv[i], workers);
}
