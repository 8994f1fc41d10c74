#include "daemon/worker/retention.h"

#include "daemon/store.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <libgen.h>
#include <sys/stat.h>
#include <time.h>

static char *first_line_of(const char *folder, const char *name)
{
    AUTO_FREE char *path = heap_format("%s/%s", folder, name);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    char *line = NULL;
    if (file && getline(&line, &(size_t){0}, file) > 0)
        return line;
    free(line);
    return NULL;
}

/* Returns the bytes of those that must stay. */
static uint64_t list_written(const char *folder, struct stored_files *files)
{
    AUTO_FREE char *ledger_path = heap_format("%s/" LEDGER_FILE, folder),
                   *pending = first_line_of(folder, PENDING_FILE), *line = NULL;
    AUTO_FCLOSE FILE *ledger = fopen(ledger_path, "re");
    uint64_t kept_bytes = 0;
    for (size_t room = 0; ledger && getline(&line, &room, ledger) > 0;) {
        char *path = heap_format("%s/%.*s", folder, (int)strcspn(line, "\n"), line);
        struct stat status;
        bool exists = !strstr(line, "../") && lstat(path, &status) == 0 && S_ISREG(status.st_mode);
        bool stays = pending && strcmp(line, pending) == 0;
        kept_bytes += exists && stays ? (uint64_t)status.st_size : 0;
        if (exists && !stays)
            LIST_APPEND(*files, (struct stored_file){path, (uint64_t)status.st_size,
                                                     (uint64_t)status.st_mtim.tv_sec * 1000000000 +
                                                         (uint64_t)status.st_mtim.tv_nsec});
        else
            free(path);
    }
    return kept_bytes;
}

static int compare_ages(const void *left, const void *right)
{
    const struct stored_file *a = left, *b = right;
    return a->modified_ns != b->modified_ns ? order_of(a->modified_ns, b->modified_ns)
                                            : strverscmp(a->path, b->path);
}

/* The folder goes with its last file. Whatever someone else has put there keeps it. */
static void tidy(const char *folder)
{
    AUTO(stored_files_fini) struct stored_files files = {0};
    AUTO_FREE char *ledger = heap_format("%s/" LEDGER_FILE, folder),
                   *pending = first_line_of(folder, PENDING_FILE);
    list_written(folder, &files);
    if (!files.count && !pending && unlink(ledger) == 0)
        rmdir(folder);
}

static void sweep_user(char *const *folders, size_t count, struct limits limits)
{
    AUTO(stored_files_fini) struct stored_files files = {0};
    uint64_t bytes = 0, now_ns = (uint64_t)time(NULL) * 1000000000, deleted = 0;
    for (size_t i = 0; i < count; i++)
        bytes += list_written(folders[i], &files);
    EACH_ITEM (file, files)
        bytes += file->bytes;
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, compare_ages);
    EACH_ITEM (file, files) {
        if (!(limits.disk_bytes && bytes > limits.disk_bytes) &&
            !(limits.age_ns && file->modified_ns + limits.age_ns < now_ns))
            break;
        bytes -= file->bytes;
        deleted += unlink(file->path) == 0;
        rmdir(
            dirname(file->path)); /* that of a snapshot's dumps; a process's still has its ledger */
    }
    for (size_t i = 0; deleted && i < count; i++)
        tidy(folders[i]);
}

static size_t home_length(const char *folder)
{
    return (size_t)(strrchr(folder, '/') - folder);
}

/* The folders of one user come one after the other. */
void retention_sweep(const char *output, struct limits limits)
{
    AUTO(globfree) glob_t found = store_folders(output, ABSENT, ABSENT);
    char **folders = found.gl_pathv;
    for (size_t first = 0, end = 0; first < found.gl_pathc; first = end) {
        size_t length = home_length(folders[first]);
        while (end < found.gl_pathc && home_length(folders[end]) == length &&
               strncmp(folders[end], folders[first], length) == 0)
            end++;
        sweep_user(folders + first, end - first, limits);
    }
}
