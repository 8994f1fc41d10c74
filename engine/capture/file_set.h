/* Reads a capture that can have several files as one series of blocks.
 *
 * The latest file has the capture's plain name, such as capture.gtap. Earlier ones have their
 * number before the suffix: capture-1.gtap. Files may be rotated and deleted during the reading. */
#pragma once

#include "engine/capture/reader.h"
#include "schemas/records.h"

struct file_set;

/* The path of an earlier file. The caller frees it. */
char *file_set_numbered_path(const char *plain_path, uint64_t number);
/* The reverse; NULL if the path has no number in that place. */
char *file_set_plain_path(const char *numbered_path);

/* Opens the file, and if `is_whole` also those before it. Errors are capture_reader_open()'s. */
int file_set_open(const char *path, bool is_whole, struct file_set **out);
/* The same for files that are open, the oldest first. The descriptors stay the caller's. */
int file_set_adopt(const int *fds, size_t count, struct file_set **out);
/* Deletes the files of a set that was opened by its path. */
void file_set_remove(const struct file_set *set);
/* Whether a daemon has its lock on the latest file. */
bool file_set_is_being_written(const struct file_set *set);
void file_set_free(struct file_set *set);

/* The YAML of the stored profile; NULL if it is missing. */
const char *file_set_profile(const struct file_set *set);

/* Returns 1 with a block, 0 at the end, or a negative errno. Each file gives a BLOCK_FILE_START
 * before its records, also one of version 1. A block of kind 0 only tells of damage. If the first
 * files are missing, the ids that graphs had in them come first, as a BLOCK_RECORDS. */
int file_set_next(struct file_set *set, struct capture_block *block);

/* The last reading of the clocks, and the capture's start on the monotonic one. False if it has no
 * readings. It looks at only a few blocks of the last file. */
bool file_set_last_clock(struct file_set *set, struct record_clock *clock, uint64_t *start_ns);

/* From 0 to 1. */
double file_set_progress(const struct file_set *set);
