/* Where a daemon's files lie. Each process has a folder PROGRAM-PID, with ".N" added if that is
 * taken. Those of other users than the daemon's lie in a folder user-UID. */
#pragma once

#include "daemon/options.h"

#include <glob.h>

/* Lists the files of its folder that the daemon wrote, one on a line: only those are ever deleted.
 * It is kept only under a limit on size or age. */
#define LEDGER_FILE ".written"
/* Holds the name of the capture whose dumps are still to be made. */
#define PENDING_FILE ".pending"

/* Sets `*folder`, which the caller frees. */
int store_make_folder(const struct service_options *options, const char *program, uint64_t pid,
                      uint64_t uid, char **folder);

/* A new file to append to. Returns its descriptor. */
int store_create(const struct service_options *options, const char *folder, const char *name);
/* Adds names, each with a newline, if the folder has a ledger. */
void store_note_written(const char *folder, const char *prefix, const char *names);

/* The process folders of a user, or with ABSENT of all; likewise of one process. The caller calls
 * globfree(). */
glob_t store_folders(const char *output, uint64_t uid, uint64_t pid);
/* The folder that holds a user's process folders. The caller frees it. */
char *store_home(const char *output, uint64_t uid);

struct stored_files {
    struct stored_file {
        char *path;
        uint64_t bytes, modified_ns;
    } * items;
    size_t count, capacity;
};

/* Appends the regular files below a folder, in the order of their names. Hidden ones are left out.
 */
void store_list(const char *folder, struct stored_files *files);
void stored_files_fini(struct stored_files *files);

/* A dump has such a name until it is whole. */
bool store_is_half_written(const char *path);
void store_remove_half_written(const char *folder);
void store_clear_pending(const char *folder);
/* Whether any file that the daemon wrote there has been deleted. */
bool store_has_lost_files(const char *folder);
