#include "engine/output/files.h"

#include "engine/base/folder.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/capture/reader.h"

#include <fcntl.h>
#include <sys/stat.h>

static int write_through(const struct dump_job *job, const char *path, int flags)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return -errno;
    int result = dump_writer_for(job->dump)->write(out, job);
    result = (fflush(out) != 0 || ferror(out)) && !result ? -errno : result;
    return fclose(out) != 0 && !result ? -errno : result;
}

static int write_aside(const struct dump_job *job, const char *path)
{
    /* A rename would replace /dev/stdout, a pipe or a link instead of writing to it. */
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_through(job, path, O_TRUNC);

    AUTO_FREE char *aside = heap_format("%s.%d.part", path, getpid());
    int result = folder_prepare_for(path);
    if (result == 0)
        result = write_through(job, aside, O_EXCL);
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
        capture_reader_open(path, &capture) == 0) {
        capture_reader_free(capture);
        log_line("will not write over the capture %s", path);
        return -EEXIST;
    }
    int result = write_aside(job, path);
    if (result < 0 && result != DUMP_REFUSED)
        log_line("cannot write %s: %s", path, strerror(-result));
    return result;
}
