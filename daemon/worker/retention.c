#include "daemon/worker/retention.h"

#include "daemon/store.h"
#include "engine/base/clocks.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/capture/history.h"

#include <fnmatch.h>
#include <libgen.h>
#include <sys/stat.h>

enum {
    FILES_MIN = 8,             /* So that a deletion takes only a small part of a capture. */
    WRITERS_SHARE_DIVISOR = 4, /* The files that are being written share this part of the limit. */
    FILE_BYTES_MIN = 64 << 10,
    BLOCK_BYTES = 4096,
};

enum rank { RANK_PLAIN, RANK_EVIDENCE, RANK_HISTORY };

struct deletable {
    char *path;
    const char *folder;
    enum rank rank;
    uint64_t bytes, modified_ns;
    bool is_deleted;
};

struct inventory {
    LIST_OF(struct deletable) files;
    struct numbers growing_bytes; /* The sizes of the files that are being written. */
    uint64_t bytes;               /* Of all, also those that must stay. */
};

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

uint64_t retention_file_bytes(uint64_t disk_bytes, uint64_t writers)
{
    return disk_bytes
               ? greatest_of(disk_bytes / greatest_of(WRITERS_SHARE_DIVISOR * writers, FILES_MIN),
                             FILE_BYTES_MIN)
               : ABSENT;
}

static enum rank rank_of(const char *name)
{
    if (strcmp(name, HISTORY_FILE) == 0)
        return RANK_HISTORY;
    return fnmatch("snapshot-[0-9]*", name, 0) == 0 || strstr(name, "summary") ? RANK_EVIDENCE
                                                                               : RANK_PLAIN;
}

/* Each file takes whole blocks, which matters when there are very many small ones. */
static uint64_t bytes_of(const struct stat *status)
{
    return ((uint64_t)status->st_size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

static void list_written(const char *folder, struct inventory *inventory)
{
    AUTO_FREE char *ledger_path = heap_format("%s/" LEDGER_FILE, folder),
                   *pending = first_line_of(folder, PENDING_FILE), *line = NULL;
    AUTO_FCLOSE FILE *ledger = fopen(ledger_path, "re");
    for (size_t room = 0; ledger && getline(&line, &room, ledger) > 0;) {
        bool is_pending = pending && strcmp(line, pending) == 0;
        line[strcspn(line, "\n")] = '\0';
        AUTO_FREE char *path = heap_format("%s/%s", folder, line);
        struct stat status;
        if (strstr(line, "../") || lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
            continue;
        enum rank rank = rank_of(line);
        inventory->bytes += bytes_of(&status);
        if (is_pending)
            LIST_APPEND(inventory->growing_bytes, bytes_of(&status));
        else if (!pending || rank != RANK_HISTORY)
            LIST_APPEND(
                inventory->files,
                (struct deletable){.path = heap_text(path),
                                   .folder = folder,
                                   .rank = rank,
                                   .bytes = bytes_of(&status),
                                   .modified_ns = (uint64_t)status.st_mtim.tv_sec * SECOND_NS +
                                                  (uint64_t)status.st_mtim.tv_nsec});
    }
}

static void inventory_fini(struct inventory *inventory)
{
    EACH_ITEM (file, inventory->files)
        free(file->path);
    free(inventory->files.items);
    free(inventory->growing_bytes.items);
}

static int compare_deletable(const void *left, const void *right)
{
    const struct deletable *a = left, *b = right;
    if (a->rank != b->rank)
        return order_of(a->rank, b->rank);
    return a->modified_ns != b->modified_ns ? order_of(a->modified_ns, b->modified_ns)
                                            : strverscmp(a->path, b->path);
}

/* The folder goes with its last file. Whatever someone else has put there keeps it. */
static void tidy(const char *folder)
{
    AUTO(inventory_fini) struct inventory left = {0};
    AUTO_FREE char *ledger = heap_format("%s/" LEDGER_FILE, folder),
                   *pending = first_line_of(folder, PENDING_FILE);
    list_written(folder, &left);
    if (!left.files.count && !pending && unlink(ledger) == 0)
        rmdir(folder);
}

/* No sweep may come before the files that are being written are full, so that room is made now. */
static uint64_t room_to_grow(const struct inventory *inventory, uint64_t disk_bytes)
{
    uint64_t room = 0,
             full = least_of(retention_file_bytes(disk_bytes, inventory->growing_bytes.count),
                             RETENTION_FILE_BYTES);
    EACH_ITEM (bytes, inventory->growing_bytes)
        room += excess_of(full, *bytes);
    return least_of(room, disk_bytes / WRITERS_SHARE_DIVISOR);
}

static void sweep_user(char *const *folders, size_t count, struct limits limits)
{
    AUTO(inventory_fini) struct inventory inventory = {0};
    uint64_t now_ns = clock_read_ns(CLOCK_REALTIME);
    for (size_t i = 0; i < count; i++)
        list_written(folders[i], &inventory);
    uint64_t room = room_to_grow(&inventory, limits.disk_bytes);
    LIST_SORT(inventory.files, compare_deletable);
    EACH_ITEM (file, inventory.files) {
        bool is_old = limits.age_ns && excess_of(now_ns, file->modified_ns) > limits.age_ns;
        if (!is_old && !(limits.disk_bytes && inventory.bytes + room > limits.disk_bytes))
            continue;
        inventory.bytes -= file->bytes;
        file->is_deleted = unlink(file->path) == 0;
        if (file->is_deleted)
            log_line("deleted %s (%s) to keep within %s", file->path, show_bytes(file->bytes).text,
                     is_old ? "--max-age" : "--user-disk");
        rmdir(
            dirname(file->path)); /* that of a snapshot's dumps; a process's still has its ledger */
    }
    EACH_ITEM (file, inventory.files)
        if (file->is_deleted && (file == inventory.files.items || !file[-1].is_deleted ||
                                 file[-1].folder != file->folder))
            tidy(file->folder);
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
