#include "daemon/store.h"

#include "engine/base/folder.h"
#include "engine/base/scope.h"
#include "engine/profile/path.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>

char *store_home(const char *output, uint64_t uid)
{
    size_t length = strlen(output);
    while (length > 1 && output[length - 1] == '/')
        length--;
    return uid == geteuid() ? heap_format("%.*s", (int)length, output)
                            : heap_format("%.*s/user-%" PRIu64, (int)length, output, uid);
}

int store_make_folder(const struct service_options *options, const char *program, uint64_t pid,
                      uint64_t uid, char **folder)
{
    AUTO_FREE char *name = path_safe_name(program),
                   *home = store_home(options->output, options->is_private ? geteuid() : uid);
    /* A program of this name would pass for another user's folder. */
    AUTO_FREE char *plain =
        heap_format("%s/%s%s-%" PRIu64, home, name, strcmp(name, "user") == 0 ? "_" : "", pid);
    int result = folder_prepare_for(options->is_private || uid == geteuid() ? plain : home);
    if (result == 0 && mkdir(home, 0700) < 0 && errno != EEXIST)
        result = -errno;
    for (unsigned turn = 0; result == 0; turn++) {
        *folder = turn ? heap_format("%s.%u", plain, turn) : heap_text(plain);
        if (mkdir(*folder, 0700) == 0)
            return 0;
        result = errno == EEXIST ? 0 : -errno;
        free(*folder);
    }
    *folder = NULL;
    return result;
}

static void note(const char *folder, const char *prefix, const char *names, int flags)
{
    AUTO_FREE char *path = heap_format("%s/" LEDGER_FILE, folder), *known = NULL;
    AUTO_CLOSE int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return;
    known = heap_new((size_t)status.st_size + 2, 1);
    known[0] = '\n';
    if (pread(fd, known + 1, (size_t)status.st_size, 0) < 0)
        return;
    for (size_t length; (length = strcspn(names, "\n")) && names[length]; names += length + 1) {
        AUTO_FREE char *line = heap_format("\n%s%.*s\n", prefix, (int)length, names);
        if (!strstr(known, line) && write(fd, line + 1, strlen(line + 1)) < 0)
            return;
    }
}

void store_note_written(const char *folder, const char *prefix, const char *names)
{
    note(folder, prefix, names, 0);
}

int store_create(const struct service_options *options, const char *folder, const char *name)
{
    AUTO_FREE char *path = heap_format("%s/%s", folder, name), *line = heap_format("%s\n", name);
    int result = folder_prepare_for(path);
    int fd = result < 0 ? -1 : open(path, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return result < 0 ? result : -errno;
    if (options_delete_files(options))
        note(folder, "", line, O_CREAT);
    return fd;
}

static void add_matches(glob_t *found, const char *home, const char *below, uint64_t pid)
{
    static const char *const endings[] = {"", ".[0-9]*"};
    AUTO_FREE char *number = pid == ABSENT ? heap_text("[0-9]*") : heap_format("%" PRIu64, pid);
    for (size_t i = 0; i < (pid == ABSENT ? 1 : COUNT_OF(endings)); i++) {
        AUTO_FREE char *rest = heap_format("%s/*-%s%s", below, number, endings[i]);
        AUTO_FREE char *pattern = folder_pattern_below(home, rest);
        glob(pattern, GLOB_ONLYDIR | (found->gl_pathv ? GLOB_APPEND : 0), NULL, found);
    }
}

glob_t store_folders(const char *output, uint64_t uid, uint64_t pid)
{
    glob_t found = {0};
    AUTO_FREE char *home = store_home(output, uid == ABSENT ? geteuid() : uid);
    add_matches(&found, home, "", pid);
    size_t kept = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = basename(found.gl_pathv[i]);
        if (strncmp(name, "user-", strlen("user-")) == 0 &&
            !name[strlen("user-") + strspn(name + strlen("user-"), "0123456789")])
            free(found.gl_pathv[i]);
        else
            found.gl_pathv[kept++] = found.gl_pathv[i];
    }
    if (found.gl_pathv)
        found.gl_pathv[found.gl_pathc = kept] = NULL;
    if (uid == ABSENT)
        add_matches(&found, home, "/user-[0-9]*", pid);
    return found;
}

static int compare_entries(const FTSENT **left, const FTSENT **right)
{
    return strverscmp((*left)->fts_name, (*right)->fts_name);
}

void store_list(const char *folder, struct stored_files *files)
{
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR,
                         compare_entries);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        const struct stat *status = entry->fts_statp;
        if (entry->fts_info == FTS_F && entry->fts_name[0] != '.')
            LIST_APPEND(*files,
                        (struct stored_file){heap_text(entry->fts_path), (uint64_t)status->st_size,
                                             (uint64_t)status->st_mtim.tv_sec * 1000000000 +
                                                 (uint64_t)status->st_mtim.tv_nsec});
    }
    if (walk)
        fts_close(walk);
}

void stored_files_fini(struct stored_files *files)
{
    EACH_ITEM (file, *files)
        free(file->path);
    free(files->items);
}

bool store_is_half_written(const char *path)
{
    return fnmatch("*.[0-9]*.part", path, 0) == 0;
}

void store_remove_half_written(const char *folder)
{
    AUTO(stored_files_fini) struct stored_files files = {0};
    store_list(folder, &files);
    EACH_ITEM (file, files)
        if (store_is_half_written(file->path))
            unlink(file->path);
}

void store_clear_pending(const char *folder)
{
    AUTO_FREE char *path = heap_format("%s/" PENDING_FILE, folder);
    unlink(path);
}

bool store_has_lost_files(const char *folder)
{
    AUTO_FREE char *ledger_path = heap_format("%s/" LEDGER_FILE, folder), *line = NULL;
    AUTO_FCLOSE FILE *ledger = fopen(ledger_path, "re");
    for (size_t room = 0; ledger && getline(&line, &room, ledger) > 0;) {
        AUTO_FREE char *path = heap_format("%s/%.*s", folder, (int)strcspn(line, "\n"), line);
        if (*line != '.' && access(path, F_OK) < 0)
            return true;
    }
    return false;
}
